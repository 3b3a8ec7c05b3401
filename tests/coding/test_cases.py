"""Short model-written records, each with the codes that it must get (? for suspected) and must not."""

import csv
from pathlib import Path

import pytest

with (Path(__file__).parent / "cases.tsv").open(encoding="utf-8") as file:
    CASES = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["about"])
def test_case(coder, case):
    text = case["text"].replace("\\n", "\n")
    (result,) = coder.code([text])
    found = {code.icd10 + "?" * (code.status == "suspected") for code in result.codes}
    assert found >= set(case["coded"].split())
    assert not {code.icd10 for code in result.codes} & set(case["not_coded"].split())
    spans = [*result.mentions, *(span for code in result.codes for span in code.evidence)]
    assert all(text[span.begin : span.end] == span.text for span in spans)
