from pathlib import Path

import pytest

from byomei.training.labels import read_labels


def test_export_opens_in_excel_and_reads_back_as_labels(store, byomei, read_csv):
    store({"000123": "【診断】高血圧症、気管支喘息", "=1+1": "高血圧症。"}, {"000123": "@SUM(A1)", "=1+1": "髙①"})
    Path("codes.csv").touch(0o644)
    assert "3 rows" in byomei("export results --out codes.csv")
    assert Path("codes.csv").read_bytes().startswith(b"\xef\xbb\xbfrecord_id,")
    assert Path("codes.csv").stat().st_mode & 0o777 == 0o600
    assert {(row["record_id"], row["admission_id"], row["evidence"]) for row in read_csv("codes.csv")} == {
        ("000123\t", "'@SUM(A1)", "高血圧症"),
        ("000123\t", "'@SUM(A1)", "気管支喘息"),
        ("'=1+1", "髙①", "高血圧症"),
    }
    assert read_labels("codes.csv").codes() == {"000123": {"I10", "J459"}, "=1+1": {"I10"}}


def test_mentions_can_be_exported(store, byomei, read_csv):
    store({"a": "肺炎は認めない。父が胃癌。"})
    byomei("export results --table mentions")
    assert [(row["text"], row["status"]) for row in read_csv("mentions.csv")] == [
        ("肺炎", "negated"),
        ("胃癌", "family"),
    ]


def test_an_empty_table_gives_a_header(store, byomei):
    store({"a": "著変なし。"})
    byomei("export results")
    assert len(Path("codes.csv").read_text().splitlines()) == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("export nowhere", "nowhere is not a folder"),
        ("export results/codes", "has no codes table"),
        ("export results --out results", "cannot write results"),
    ],
)
def test_wrong_paths_get_one_line(store, byomei, line, cause):
    store({"a": "高血圧症。"})
    assert cause in byomei(line, status=1)
    assert not Path("nowhere").exists()


def test_tables_of_a_newer_format_are_refused(store, byomei):
    store({"a": "高血圧症。"}, version=99)
    assert "upgrade byomei" in byomei("export results", status=1)
