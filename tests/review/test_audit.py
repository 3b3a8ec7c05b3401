from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byomei.review.audit import is_less_specific

TEXTS = {
    "r1": "【診断】急性前壁心筋梗塞、高血圧症。大動脈解離は否定された。",
    "r2": "高血圧症と気管支喘息で通院中。",
    "r3": "【診断】胃癌",
    "r4": "著変なし。",
}
ADMISSIONS = {"r1": "001", "r2": "001", "r3": "002", "r4": "003"}


@pytest.fixture
def audit(byomei, read_csv):
    def run(registered, options=""):
        Path("registered.csv").write_text(registered)
        printed = byomei(f"audit results --registered registered.csv --by admission_id {options}")
        return {(row["admission_id"].strip(), row["icd10"]): row for row in read_csv("audit.csv")}, printed

    return run


def kinds(findings):
    return {key: row["finding"] for key, row in findings.items()}


def test_each_kind_of_difference_is_told_apart(store, audit):
    store(TEXTS, ADMISSIONS)
    findings, printed = audit("admission_id,icd10\n001,I21.9 J45.9 I71.0\n002,C16.3\n003,E78.5\n999,I10\n")
    assert kinds(findings) == {
        ("001", "I10"): "missing",
        ("001", "I210"): "less_specific",
        ("001", "I710"): "unsupported",
        ("002", "C169"): "more_specific",
        ("003", "E785"): "unsupported",
    }
    assert (findings["001", "I10"]["record_ids"], findings["001", "I10"]["evidence"]) == ("r1 / r2", "高血圧症")
    assert findings["001", "I210"]["registered_icd10"] == "I219"
    assert findings["001", "I710"]["status"] == "negated"
    assert "registered ids with no coded record: 1" in printed
    assert Path("audit.csv").stat().st_mode & 0o777 == 0o600


def test_codes_may_be_registered_by_record(store, audit):
    store(TEXTS, ADMISSIONS)
    assert audit("record_id,icd10\nr1,I210 J459\nr2,I10\nr3,C169\n")[0] == {}


def test_a_group_with_nothing_registered_has_every_code_missing_unless_passed_over(store, audit):
    store(TEXTS, ADMISSIONS)
    registered = "admission_id,icd10\n001,I210 J459 I10\n"
    findings, printed = audit(registered)
    assert kinds(findings) == {("002", "C169"): "missing"}
    assert "no row in the registered file: 2" in printed
    assert audit(registered, "--only-registered")[0] == {}


def test_only_the_most_exact_of_an_admissions_codes_is_listed(store, audit):
    store({"r1": "【診断】胃癌", "r2": "【診断】幽門前庭部癌"}, {"r1": "A", "r2": "A"})
    assert kinds(audit("admission_id,icd10\nA,\n")[0]) == {("A", "C163"): "missing"}


def test_another_complication_of_the_same_disease_is_missing(store, audit):
    store({"r1": "【診断】2型糖尿病性網膜症"}, {"r1": "A"})
    assert kinds(audit("admission_id,icd10\nA,E112\n")[0]) == {("A", "E113"): "missing", ("A", "E112"): "unsupported"}


@pytest.mark.parametrize("registered", ["E11", "E11.9"])
def test_a_point_nine_adds_no_detail_to_the_masters_bare_category(store, audit, registered):
    store({"r1": "【診断】2型糖尿病"}, {"r1": "A"})
    assert audit(f"admission_id,icd10\nA,{registered}\n")[0] == {}


def test_a_column_that_was_not_kept_is_refused_with_the_fix(store, byomei):
    store(TEXTS, ADMISSIONS)
    assert "--keep-column ward" in byomei("audit results --registered records.csv --by ward", status=1)


def test_the_registered_file_is_never_overwritten(store, byomei):
    store(TEXTS, ADMISSIONS)
    Path("mine.csv").write_text("record_id,icd10\nr1,I10\n")
    assert "also an input" in byomei("audit results --registered mine.csv --out ./mine.csv", status=1)


@pytest.mark.parametrize(
    "pair", ["C16 C163", "C169 C163", "S720 S7200", "M0699 M0690", "E149 E112", "E14 E11", "I64 I634"]
)
def test_less_specific_codes(pair):
    assert is_less_specific(*pair.split())


@pytest.mark.parametrize("pair", ["C162 C163", "C169 C189", "E142 E113", "E119 E102", "I64 I10", "C80 C787"])
def test_unrelated_or_sibling_codes(pair):
    assert not is_less_specific(*pair.split())


CODES = st.from_regex(r"(E11|E14|J18|J15|M06)([029][09]?)?", fullmatch=True)


@given(CODES, CODES)
def test_no_two_codes_are_each_less_specific_than_the_other(one, other):
    assert not (is_less_specific(one, other) and is_less_specific(other, one))
