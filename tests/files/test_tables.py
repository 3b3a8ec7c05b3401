import csv
import gzip
import io
import json

import deltalake
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from byomei.errors import ByomeiError
from byomei.files.columns import Columns
from byomei.files.sources import Source
from byomei.files.tables import MissingColumnError, read_cells, read_lines, read_table, scan_table

WANTED = {"record_id": (), "text": ("本文",)}
ROWS = [
    {"record_id": "000123", "text": '髙血圧、Ⅱ度。①5㎎\r\n"胸痛"あり, 安静;\t経過'},
    {"record_id": "B-2", "text": "肺炎"},
]


def as_csv(rows=ROWS, header=("record_id", "text"), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *(row.values() for row in rows)])
    return text.getvalue()


def scan(content):
    return list(scan_table(Source("in.csv", content=content.encode()), Columns(WANTED)))


FORMS = {
    "utf-8": as_csv().encode(),
    "bom": as_csv().encode("utf-8-sig"),
    "cp932": as_csv().encode("cp932"),
    "utf-16": as_csv(delimiter="\t").encode("utf-16"),
    "utf-16-be": ("\ufeff" + as_csv()).encode("utf-16-be"),
    "lf": as_csv(lineterminator="\n").encode(),
    "cr": as_csv(lineterminator="\r").encode(),
    "semicolons": as_csv(delimiter=";").encode(),
    "blank rows": ("\r\n" + as_csv() + ",\r\n\r\n \r\n").encode(),
    "title": ('退院サマリー, "2024年\r\n\r\n' + as_csv()).encode("cp932"),
    "headers": as_csv(header=(" Record ID", "ＴＥＸＴ　")).encode(),
    "other header": as_csv(header=("record_id", "本文")).encode(),
    "gzip": gzip.compress(as_csv().encode("cp932")),
    "json lines": "\n\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS).encode("utf-8-sig"),
    "json array": json.dumps(ROWS, indent=2).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, form):
    (tmp_path / "in").write_bytes(FORMS[form])
    assert list(read_table(tmp_path / "in", WANTED)) == ROWS


def test_parquet_and_delta_give_the_same_rows(tmp_path):
    pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / "in.parquet")
    deltalake.write_deltalake(tmp_path / "delta", pa.Table.from_pylist(ROWS))
    assert list(read_table(tmp_path / "in.parquet", WANTED)) == list(read_table(tmp_path / "delta", WANTED)) == ROWS


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["表紙"])
    sheet = workbook.create_sheet()
    for row in (["退院サマリー"], [], ["Record_ID", "text"], [123, "肺炎_x000D_\n咳"], [], [7.0]):
        sheet.append(row)
    sheet["A4"].number_format = "000000"
    workbook.save(tmp_path / "in.xlsx")
    assert list(read_table(tmp_path / "in.xlsx", WANTED)) == [
        {"record_id": "000123", "text": "肺炎\r\n咳"},
        {"record_id": "7", "text": ""},
    ]


@given(
    st.lists(st.text('糖尿病ｶﾞあ①a ,;\t"\r\n', min_size=1).map("痛み{}".format), min_size=1, max_size=5),
    st.sampled_from(["utf-8", "utf-8-sig", "cp932", "utf-16"]),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_a_round_trip(texts, encoding, delimiter):
    rows = [{"record_id": f"0{number}", "text": text} for number, text in enumerate(texts)]
    source = Source("in.csv", content=as_csv(rows, delimiter=delimiter).encode(encoding))
    assert [row.values for row in scan_table(source, Columns(WANTED))] == rows


def test_japanese_after_megabytes_of_ascii_is_decoded(tmp_path):
    rows = [{"record_id": str(number), "text": "x" * 1000} for number in range(3000)] + ROWS
    (tmp_path / "in.csv").write_bytes(as_csv(rows).encode("cp932"))
    assert list(read_table(tmp_path / "in.csv", WANTED))[-2:] == ROWS


@pytest.mark.parametrize("term", ["癌", "糖尿病", "高血圧", "肺炎", "ｲﾝｽﾘﾝ注射", "痰がこびりついている"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp932", "utf-16"])
def test_a_file_of_one_word_is_decoded(tmp_path, term, encoding):
    (tmp_path / "terms.txt").write_text(term + "\n", encoding=encoding)
    assert list(read_lines(tmp_path / "terms.txt")) == [term]


@pytest.mark.parametrize("damage", [b"\xff\xfe", b"\xe3\x81", b"\xe9a"])
def test_undecodable_bytes_are_an_error_that_names_the_file(tmp_path, damage):
    (tmp_path / "in.csv").write_bytes("record_id,text\n1,糖尿病\n2,".encode() + damage + b"\n")
    with pytest.raises(ByomeiError, match=r"in\.csv holds bytes that are not valid utf-8"):
        list(read_table(tmp_path / "in.csv", WANTED))


def test_the_encoding_can_be_named(tmp_path):
    (tmp_path / "in.csv").write_bytes(as_csv().encode("utf-16-le"))
    assert list(read_table(tmp_path / "in.csv", WANTED, encoding="utf-16-le")) == ROWS


@pytest.mark.parametrize("encoding", ["gb18030", "big5", "utf-8"])
def test_other_encodings_can_be_offered_for_detection(tmp_path, encoding):
    line = "糖尿病是一种常见的慢性疾病。" if encoding == "gb18030" else "糖尿病是一種常見的慢性疾病。"
    (tmp_path / "zh.txt").write_text(line, encoding=encoding)
    assert list(read_lines(tmp_path / "zh.txt", encoding="gb18030,big5")) == [line]


def test_a_cut_gzip_file_is_an_error(tmp_path):
    (tmp_path / "in.csv.gz").write_bytes(FORMS["gzip"][:-12])
    with pytest.raises(ByomeiError, match="cut short"):
        list(read_table(tmp_path / "in.csv.gz", WANTED))


def test_a_broken_row_costs_no_other_row():
    rows = scan('record_id,text\n1,"開いたまま\n2,肺炎\n3,"咳\n痰"\n4,一,二\n5\n6,喘息\n')
    assert [(row.line, row.values["record_id"], bool(row.problem)) for row in rows] == [
        (2, "1", True),
        (3, "2", False),
        (4, "3", False),
        (6, "4", True),
        (7, "5", True),
        (8, "6", False),
    ]


def test_a_broken_json_line_costs_no_other_line():
    rows = scan('{"record_id": 1, "text": "肺\n{"record_id": 2, "text": "咳"}\n{"text": null}\n')
    assert [(row.values["record_id"], bool(row.problem)) for row in rows] == [("", True), ("2", False), ("", False)]


def test_a_broken_row_is_refused_by_file_and_line_without_its_text(tmp_path):
    (tmp_path / "in.csv").write_text("record_id,text\n1,肺炎\n2,秘密,です\n")
    with pytest.raises(ByomeiError, match=r"in\.csv, line 3: the row has 3 fields where the header has 2$"):
        list(read_table(tmp_path / "in.csv", WANTED))


def test_a_missing_column_lists_a_header_but_never_a_record(tmp_path):
    (tmp_path / "named.csv").write_text("record_id,body\n1,秘密\n")
    (tmp_path / "bare.csv").write_text("1,秘密\n")
    with pytest.raises(MissingColumnError, match=r"no column text or 本文; its columns are record_id, body$"):
        list(read_table(tmp_path / "named.csv", WANTED))
    with pytest.raises(MissingColumnError, match=r"no column text or 本文$"):
        list(read_table(tmp_path / "bare.csv", WANTED))


def test_typed_rows_may_stop_before_an_optional_column(tmp_path):
    (tmp_path / "in.tsv").write_text('record_id\ttext\tnote\n1\t"痛い"と言う\n')
    assert list(read_table(tmp_path / "in.tsv", WANTED, {"note": (), "ward": ()})) == [
        {"record_id": "1", "text": '"痛い"と言う', "note": "", "ward": ""}
    ]


def test_a_headerless_master_gives_its_cells(tmp_path):
    (tmp_path / "b.txt").write_bytes('"0","8830052","肺炎, 右"\r\n\r\n"0","0000999",""\r\n\x1a'.encode("cp932"))
    assert list(read_cells(tmp_path / "b.txt")) == [["0", "8830052", "肺炎, 右"], ["0", "0000999", ""]]


def test_a_term_list_saved_by_a_spreadsheet_gives_its_terms(tmp_path):
    (tmp_path / "terms.csv").write_bytes(b'\xef\xbb\xbfgout ,\r\n\r\n"anemia, aplastic",\r\nfever, rheumatic\r\n')
    assert list(read_lines(tmp_path / "terms.csv")) == ["gout", "anemia, aplastic", "fever, rheumatic"]
