import csv
import dataclasses
import gzip
import io
import json

import deltalake
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F

from byomei.coding.coder import MAX_RECORD_CHARACTERS
from byomei.files.records import read_records
from byomei.files.table_format import text_hash
from byomei.spark.incoming import version_order

TEXT = '髙熱①。Ⅱ度, "安静"; 5㎎\r\n細菌性肺炎と診断した。\r\n心不全は認めない。父が胃癌。'


def delimited(record_id, header=("record_id", "text"), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, (), (record_id, TEXT)])
    return text.getvalue()


def write_every_form(folder):
    """Returns the ids."""
    files = {
        "000123.csv": delimited("000123").encode(),
        "cp932.csv": ("退院サマリー\r\n" + delimited("cp932", header=(" Record_ID", "TEXT "))).encode("cp932"),
        "bom.csv": delimited("bom", delimiter=";").encode("utf-8-sig"),
        "utf16.txt": delimited("utf16", delimiter="\t").encode("utf-16"),
        "gzip.csv.gz": gzip.compress(delimited("gzip").encode()),
        "json.jsonl": json.dumps({"record_id": "json", "text": TEXT}).encode(),
        "note [1].txt": TEXT.encode("cp932"),
    }
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    workbook = openpyxl.Workbook()
    for row in (["record_id", "text"], ["xlsx", TEXT.replace("\r", "_x000D_")]):
        workbook.active.append(row)
    workbook.save(folder / "book.xlsx")
    pq.write_table(pa.table({"Record_Id": [45], "text": [TEXT]}), folder / "rows.parquet")
    deltalake.write_deltalake(folder / "table", pa.table({"record_id": ["delta"], "text": [TEXT]}))
    (folder / ".DS_Store").write_bytes(b"\0\xff")
    return {name.partition(".")[0] for name in files} | {"xlsx", "45", "delta"}


def assert_coded_like(coder, results, ids):
    [expected] = coder.code([TEXT])
    assert {row["record_id"]: row["text_hash"] for row in results.rows("records")} == dict.fromkeys(
        ids, text_hash(TEXT)
    )
    for table, items in (("codes", expected.codes), ("mentions", expected.mentions)):
        assert items
        wanted = [{"record_id": record_id, **dataclasses.asdict(item)} for record_id in ids for item in items]
        stored = results.rows(table, without=["run_id"])
        for row in wanted:
            row.update({"probability": pytest.approx(row["probability"], abs=1e-4)} if table == "codes" else {})
        assert len(stored) == len(wanted)
        assert all(row in stored for row in wanted)


def test_every_form_of_export_gives_the_results_of_the_coder_without_spark(byomei, coder, results_at, tmp_path):
    folder = tmp_path / "受信 箱"
    ids = write_every_form(folder)
    assert dict(read_records([folder])) == dict.fromkeys(ids, TEXT)
    results = results_at(folder / "結果 [1]")
    assert byomei("code", folder, "--out", results.path).status == 0
    assert_coded_like(coder, results, ids)
    assert "10 read: 0 coded, 10 unchanged" in byomei("code", folder, "--out", results.path).output


def test_input_and_output_go_through_hadoops_file_systems(spark, byomei, coder, results, tmp_path):
    ids = write_every_form(tmp_path / "inbox")
    spark.sparkContext._jsc.hadoopConfiguration().set("fs.viewfs.mounttable.ward.link./data", tmp_path.as_uri())
    assert byomei("code", "viewfs://ward/data/inbox", "--out", "viewfs://ward/data/results").status == 0
    assert_coded_like(coder, results, ids)


def test_bad_rows_are_rejected_with_a_reason_and_the_rest_run(byomei, results, tmp_path):
    inbox = tmp_path / "inbox"
    inbox.mkdir()
    lines = ["id,body", ",痛風", "blank,　", "split,痛風,です", 'open,"痛風', "秘密の続き", "good,痛風と診断した。"]
    lines.append("long," + "あ" * (MAX_RECORD_CHARACTERS + 1))
    (inbox / "in.csv").write_text("\n".join(lines), encoding="utf-8")
    (inbox / "empty.txt").touch()
    (inbox / "scan.pdf").touch()
    finished = byomei("code", inbox, "--out", results.path, "--id-column", "id", "--text-column", "body")
    assert finished.status == 3
    assert {name.removeprefix(f"{inbox}/"): row["reason"] for name, row in results.records().items()} == {
        "in.csv, line 2": "no id",
        "blank": "no text",
        "split": "broken row: the row has 3 fields where the header has 2",
        "open": "broken row: a quote is unclosed or not doubled",
        "in.csv, line 6": "broken row: the row has 1 fields where the header has 2",
        "good": None,
        "long": "the text is over the limit of 1,000,000 characters",
        "empty": "no text",
    }
    assert results.codes() == {"good": {"M1009"}}
    assert "scan.pdf" in finished.output
    assert "秘密" not in finished.output + repr(results.contents())


def test_a_long_record_with_no_full_stop_is_coded_whole(night, results):
    # Names all along it, at uneven steps, so that some straddle the edge of any chunk.
    text = "".join("あ" * (150 + step % 97) + "気管支喘息" for step in range(1000))
    assert len(text) > 200_000
    night([("long", text)])
    mentions = results.rows("mentions")
    assert [text[row["begin"] : row["end"]] for row in mentions] == ["気管支喘息"] * 1000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("record_id,text\n1,秘密の糖尿病\n".encode() + b"2,\xff\xfe\n", "in.csv holds bytes that are not valid utf-8"),
        ("record_id,body\n1,秘密\n".encode(), "in.csv, line 1: no column text; its columns are record_id, body"),
        (None, "in.csv: No such file or directory"),
    ],
    ids=["undecodable", "missing column", "missing file"],
)
def test_an_unreadable_file_gets_one_line_and_changes_nothing(byomei, results, tmp_path, content, message):
    if content:
        (tmp_path / "in.csv").write_bytes(content)
    finished = byomei("code", tmp_path / "in.csv", "--out", results.path)
    assert (finished.status, finished.output.count("\n")) == (1, 1)
    assert message in finished.output
    assert "秘密" not in finished.output
    assert not (results.path / "records").exists()


def test_update_times_are_ordered_however_they_are_written(spark):
    rising = ["9", "10", "2024/1/5", "2024-01-05 9:03", "202401050904", "2024年1月5日 10時00分", "20240105100001"]
    rising += ["２０２４／１／６", "2024.1.7", "20240108", "2024-01-10T00:00:00+09:00", "2024/10/1 0:00:00.5"]
    unclear = ["01/02/2024", "12:30", "2024-13-01", "昨日"]
    values = spark.range(1).select(F.explode(F.lit(rising + unclear)).alias("value"))
    order = dict(values.select("value", version_order(F.col("value"))).collect())
    assert [order[value] for value in rising] == sorted({order[value] for value in rising})
    assert [order[value] for value in unclear] == [None] * len(unclear)
