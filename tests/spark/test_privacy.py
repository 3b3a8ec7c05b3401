import ipaddress

import psutil
import pyarrow.parquet as pq

HEADER = ("record_id", "text", "patient_id")
KEEP = ("--keep-column", "patient_id")
ROWS = [
    ("REC-ALPHA", "山田太郎さんをサルコイドーシスと診断した。", "PAT-ONE"),
    ("REC-BETA", "潰瘍性大腸炎と診断した。", "PAT-TWO"),
    ("REC-GAMMA", "来院した。", "PAT-TWO"),
    ("", "番号のない記録", "PAT-TWO"),
    ("REC-DELTA", "痛風と診断した。", "PAT-THREE"),
]


def everything_in(folder):
    """Every byte of every file, with Parquet's compression undone."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    rows = [pq.read_table(path).to_pylist() for path in files if path.suffix == ".parquet"]
    return b"".join(path.read_bytes() for path in files).decode(errors="ignore") + repr(rows) + repr(files)


def test_output_is_private_and_holds_no_text_beyond_the_mentions(night, results):
    finished = night(ROWS, *KEEP, header=HEADER)
    assert "山田" not in finished.output + everything_in(results.path)
    bookkeeping = "".join(map(everything_in, [results.path / "runs", *results.path.glob("*/_delta_log")]))
    assert not [secret for secret in ("サルコイドーシス", "REC-", "PAT-") if secret in bookkeeping]
    assert not [path for path in (results.path, *results.path.rglob("*")) if path.stat().st_mode & 0o077]


def test_output_can_be_shared_on_request(night, results):
    night([], "--shared")
    assert all(path.stat().st_mode & 0o040 for path in (results.path / "codes").rglob("*"))


def test_local_spark_has_no_web_ui_and_listens_on_loopback_only(spark):
    spark.range(1).count()
    assert spark.sparkContext.uiWebUrl is None
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [socket for process in processes for socket in process.net_connections() if socket.status == "LISTEN"]
    assert sockets
    assert all(ipaddress.ip_address(socket.laddr.ip.removeprefix("::ffff:")).is_loopback for socket in sockets)


def test_a_forgotten_record_is_in_no_file_and_does_not_come_back(night, byomei, results):
    night([("REC-ALPHA", "クローン病と診断した。", "PAT-ONE")], *KEEP, header=HEADER)
    night(ROWS, *KEEP, header=HEADER)

    finished = byomei("forget", results.path, "--record-id", "REC-ALPHA", "REC-TYPO")
    assert finished.status == 3
    assert "history was dropped" in finished.output
    assert "not forgotten: record_id REC-TYPO" in finished.output
    finished = byomei("forget", results.path, "--column", "Patient_ID", "--value", "PAT-TWO")
    assert (finished.status, finished.output[:16]) == (0, "Erased 3 records")

    finished = night([*ROWS, ("REC-LATER", "潰瘍性大腸炎の再燃。", "PAT-TWO")], *KEEP, header=HEADER)
    assert (finished.status, results.last_run()["records_forgotten"]) == (0, 5)
    assert results.codes() == {"REC-DELTA": {"M1009"}}
    remains = everything_in(results.path)
    assert "REC-DELTA" in remains
    secrets = ("ALPHA", "BETA", "GAMMA", "LATER", "PAT-ONE", "PAT-TWO", "クローン", "サルコイド", "潰瘍性")
    assert not [secret for secret in secrets if secret in remains]
    assert "ward was not kept" in byomei("forget", results.path, "--column", "ward", "--value", "3").output


def test_forgetting_in_a_folder_without_tables_is_refused(byomei, tmp_path):
    finished = byomei("forget", tmp_path, "--record-id", "1")
    assert finished.status == 1
    assert "holds no tables" in finished.output
