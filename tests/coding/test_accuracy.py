"""The shipped model keeps its figures, on rows that it was not fitted on."""

import runpy
from dataclasses import asdict
from pathlib import Path

import pytest

from byomei import Coder
from byomei.training.keyed_records import read_jsonl

HELD_OUT = Path(__file__).resolve().parents[2] / "corpus" / "held_out.jsonl"


@pytest.fixture(scope="module")
def scorer(shared):
    return runpy.run_path(str(shared / "tools" / "score.py"))


def figures(scorer, coder, path):
    records = read_jsonl(path)
    results = zip(records, coder.code(record["text"] for record in records), strict=True)
    rows = [{"record_id": record["record_id"], **asdict(code)} for record, result in results for code in result.codes]
    return scorer["score_records"](records, rows)


@pytest.mark.parametrize("records", ["dev", "held out"])
def test_records(scorer, shared, coder, records):
    by_genre = figures(scorer, coder, shared / "data/records/dev.jsonl" if records == "dev" else HELD_OUT)
    assert min(genre["f1"] for genre in by_genre.values()) >= 0.85
    found = by_genre["all"]
    assert found["leak"] <= 0.04 and found["codes_per_sure"] <= 1.6 and found["principal"] >= 0.68
    assert found["confident_precision"] >= 0.9 and found["confident_recall"] >= 0.4


def test_records_with_the_claims_master(scorer, shared):
    claims = Coder.load(catalogue=shared / "data/masters/b_20240601.txt")
    assert figures(scorer, claims, shared / "data/records/dev.jsonl")["all"]["f1"] >= 0.87


def test_terms(scorer, shared, coder):
    terms = scorer["read_tsv"](shared / "data/terms/dev.tsv")
    found = zip(terms, coder.lookup((row["term"] for row in terms), limit=1), strict=True)
    best = [{"term": row["term"], "icd10": matches[0].icd10} for row, matches in found if matches]
    assert scorer["score_terms"](terms, best)["accuracy"] >= 0.83
