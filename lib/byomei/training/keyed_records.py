"""Records with answer keys, in the format that corpus/README.md describes."""

import json
from pathlib import Path
from typing import Any

from byomei.training.decision_fitting import Answer

KeyedRecord = dict[str, Any]


def read_jsonl(path: Path) -> list[KeyedRecord]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def corpus_records(corpus: Path, data: Path) -> list[KeyedRecord]:
    """The corpus's training records. Its labels for public records get their text from the public data."""
    public = {record["record_id"]: record for record in read_jsonl(data / "records" / "unlabelled.jsonl")}
    files = [file for file in sorted(corpus.glob("*.jsonl")) if not file.name.startswith("held_out")]
    return [public.get(record["record_id"], {}) | record for file in files for record in read_jsonl(file)]


def answer_of(record: KeyedRecord) -> Answer:
    sure = [item["codes"] for item in record["sure"]]
    principal = {code for codes in sure if codes[0] == record["principal"] for code in codes}
    return Answer({code for codes in sure for code in codes}, set(record["possible"]), principal)
