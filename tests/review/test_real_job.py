"""Every command on tables that the Spark job wrote."""

import json
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def test_the_commands_read_what_the_job_wrote(byomei, read_csv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    records = (EXAMPLES / "records.csv").read_text("utf-8").replace("record_id,admission_id,text", "番号,入院 ID,本文")
    Path("records.csv").write_text(f"{records},A001,番号のない記録\n000111,A001,\n", "cp932", newline="\r\n")
    Path("registered.csv").write_text("入院 ID,ICD10\nA001,J18.9\n", "cp932")
    out = str(tmp_path / "結果 1")
    byomei(
        [
            "code",
            "records.csv",
            "--out",
            out,
            "--id-column",
            "番号",
            "--text-column",
            "本文",
            "--keep-column",
            "入院 ID",
        ],
        3,
    )

    byomei(["export", out])
    assert ("000101\t", "I10", "A001") in [(r["record_id"], r["icd10"], r["入院_ID"]) for r in read_csv("codes.csv")]
    byomei(["export", out, "--table", "records", "--out", "seen.csv"])
    assert [row["outcome"] for row in read_csv("seen.csv")].count("rejected") == 2

    byomei(["evaluate", out, "--labels", "codes.csv", "--out", "scores"])
    assert json.loads(Path("scores/evaluation.json").read_text())["full_code"]["micro"]["f1"] == 1

    printed = byomei(["audit", out, "--registered", "registered.csv", "--by", "入院 ID", "--only-registered"])
    findings = {row["icd10"]: row["finding"] for row in read_csv("audit.csv")}
    assert (findings["J159"], findings["I10"]) == ("less_specific", "missing")
    assert "Rejected records, whose text may support a code: 2" in printed

    printed = byomei(["report", out, "--records", "records.csv"])
    assert "10 of 10 records" in printed
    assert "Without highlights" not in printed
