import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byomei import ByomeiError
from byomei.files.spreadsheet import guard_cell, unguard_cell, write_spreadsheet
from byomei.training.labels import read_labels


@pytest.fixture
def labels_of(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_text(text, encoding=encoding)
        return read_labels(tmp_path / "labels.csv")

    return read


@pytest.mark.parametrize(
    "rows",
    [
        "a,E112\na,N083",
        "a,e11.2\n a ,n08.3\na,E112",
        "a,Ｅ１１．２　Ｎ０８．３",
        'a,"E11.2, N08.3"',
        "a,E112;N083;",
        "a,E112、N083",
        "a,E112/N083",
        'a,"E112\nN083"',
        "a,E11.2†N08.3*",
        "a,\"['E112', 'N083']\"",
    ],
)
def test_codes_read_the_same_however_they_are_typed(labels_of, rows):
    assert labels_of(f"record_id,icd10\n{rows}\n").codes() == {"a": {"E112", "N083"}}


def test_the_masters_own_forms_of_code_are_kept(labels_of):
    assert labels_of("record_id,icd10\na,S72.00 M45-9 p071B E11.-\n").codes() == {
        "a": {"S7200", "M45-9", "P071b", "E11"}
    }


def test_an_empty_cell_labels_a_record_as_having_no_codes(labels_of):
    labels = labels_of("退院時病名\nRecord ID;ICD-10\n000123;\n000124;-\n記録2;I10\n", "cp932")
    assert labels.codes() == {"000123": set(), "000124": set(), "記録2": {"I10"}}


def test_json_lines_may_hold_an_array_of_codes(labels_of):
    labels = labels_of('{"record_id": 7, "icd10": ["I10", "E11.9"]}\n{"record_id": 8, "icd10": []}\n')
    assert labels.codes() == {"7": {"I10", "E119"}, "8": set()}


def test_agreement_counts_only_the_coders_of_each_record(labels_of):
    labels = labels_of("record_id,icd10,coder\na,I10 E119 C163,x\na,I10 E119 C169,y\na,I10 C162,z\nb,J189,x\nb,,y\n")
    assert labels.codes("sure") == {"a": {"I10"}, "b": set()}
    assert labels.codes("major") == {"a": {"I10", "E119"}, "b": set()}
    assert labels.codes("possible") == {"a": {"I10", "E119", "C162", "C163", "C169"}, "b": {"J189"}}
    assert labels.codes("sure", characters=3) == {"a": {"I10", "C16"}, "b": set()}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("record_id,icd10\na,I1O\n", "record_id a: the icd10 cell holds I1O"),
        ("record_id,icd10\na,高血圧\n", "record_id a: the icd10 cell holds text"),
        ("record_id,icd10\na,I10\n,E119\n", "codes but no record_id"),
        ("record_id,icd10,coder\na,I10,x\na,E119,\n", "rows with a coder and rows without"),
        ("record_id,icd10\n", "holds no labels"),
        ("record_id,diagnosis\na,I10\n", "no column icd10"),
    ],
)
def test_faulty_labels_are_refused_with_the_cause(labels_of, text, cause):
    with pytest.raises(ByomeiError, match=cause):
        labels_of(text)


def test_a_name_typed_in_two_ways_is_one_coder(labels_of):
    labels = labels_of("record_id,icd10,coder\na,I10,佐藤 花子\na,E119,佐藤　花子\n")
    assert labels.codes("sure") == {"a": {"I10", "E119"}}


def test_files_are_joined_unless_they_contradict_each_other(tmp_path):
    for name, rows in {"first": "a,I10 E119", "more": "a,E119 I10\nb,N10", "revised": "a,I10"}.items():
        (tmp_path / name).write_text(f"record_id,icd10\n{rows}\n")
    assert read_labels(tmp_path / "first", tmp_path / "more").codes() == {"a": {"I10", "E119"}, "b": {"N10"}}
    with pytest.raises(ByomeiError, match="record_id a different codes"):
        read_labels(tmp_path / "first", tmp_path / "revised")


def test_ids_that_lost_their_zeros_are_noticed_even_when_others_match(labels_of):
    with pytest.raises(ByomeiError, match="123 where the records have 000123"):
        labels_of("record_id,icd10\n100123,I10\n123,I10\n").check_ids({"100123", "000123"})


def test_labels_for_other_records_are_refused(labels_of):
    with pytest.raises(ByomeiError, match="no id in"):
        labels_of("record_id,icd10\na,I10\n").check_ids({"b"})


@pytest.mark.parametrize("name", ["000123", "123456789012", "1-2", "3E5", "００７", "R5.1.2", "1.10"])
def test_ids_that_excel_would_convert_are_guarded(name):
    assert guard_cell(name) == f"{name}\t"


@pytest.mark.parametrize("text", ["123", "A-000123", "E119", "2型糖尿病", "2026-04-01", "'quoted'"])
def test_other_cells_are_left_alone(text):
    assert guard_cell(text) == text


@given(st.text("=+-@＝＠'\" \t\r\n,;01Ea病", min_size=1, max_size=6))
def test_no_guarded_cell_is_a_formula_and_each_reads_back(text):
    cell = guard_cell(text)
    assert not cell.startswith(("\t", "\r"))
    assert not cell.lstrip().startswith(tuple("=+-@＝＠"))
    assert unguard_cell(cell) == text.strip()


def test_ids_come_back_from_a_spreadsheet_through_the_labels_reader(tmp_path):
    ids = ["000123", "=1+1", "-5", 'a"b,c', "髙橋①"]
    write_spreadsheet(tmp_path / "out.csv", ["record_id", "icd10"], [[name, "I10"] for name in ids])
    assert list(read_labels(tmp_path / "out.csv").codes()) == ids
    # Japanese Excel saves it again in cp932, with as few quotes as it can.
    with (
        (tmp_path / "out.csv").open(encoding="utf-8-sig") as old,
        (tmp_path / "new.csv").open("w", encoding="cp932") as new,
    ):
        csv.writer(new).writerows(csv.reader(old))
    assert list(read_labels(tmp_path / "new.csv").codes()) == ids
