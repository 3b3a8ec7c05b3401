"""Turns the coder's notes on a record into its result, with offsets into the text as given."""

from typing import cast

from byomei.catalogue.modifiers import Modifiers
from byomei.coding.findings import AFFIRMED, DOUBTFUL, Diagnosis, Finding, Reading
from byomei.coding.results import Code, CodedRecord, LeftOut, Mention, Span, Status
from byomei.text.normalise import NormalText, key_of, term_key

# A rule's words may reach over a gap, and no table may hold more of a record than it must.
_LONGEST_SUPPORT = 40


def result_of(reading: Reading, modifiers: Modifiers | None, model_id: str) -> CodedRecord:
    normal = reading.normal
    codes = []
    # A finding of a replaced diagnosis is also one of its replacement, whose fate then speaks for it.
    fates: dict[int, LeftOut | None] = {}
    for diagnosis in sorted(reading.diagnoses, key=lambda one: one.left_out != "replaced"):
        if diagnosis.status in DOUBTFUL and not diagnosis.left_out:
            _make_current(diagnosis)
        for finding in diagnosis.findings:
            is_own = finding.entry.icd10 == diagnosis.entry.icd10
            fates[id(finding)] = diagnosis.left_out or (None if is_own else "replaced")
        if not diagnosis.left_out:
            codes.append(_code(normal, diagnosis, modifiers, model_id))
    codes.sort(key=lambda code: (not code.is_principal, -code.probability, code.icd10))
    return CodedRecord(codes, [_mention(normal, finding, fates[id(finding)]) for finding in reading.findings])


def _make_current(diagnosis: Diagnosis) -> None:
    """A disease that the decision codes in spite of its status is one that the patient has."""
    for finding in diagnosis.findings:
        if finding.status == diagnosis.status:
            finding.status = "present"
    diagnosis.status = "present"


def _span(normal: NormalText, begin: int, end: int) -> Span:
    begin, end = normal.given_span(begin, end)
    return Span(begin, end, normal.given[begin:end])


def _mention(normal: NormalText, finding: Finding, fate: LeftOut | None) -> Mention:
    begin, end = normal.given_span(finding.begin, finding.end)
    cue = _span(normal, *finding.cue).text.strip() if finding.cue else None
    entry, status = finding.entry, cast(Status, "hypothetical" if finding.status == "general" else finding.status)
    left_out = fate if status in AFFIRMED else "status"
    return Mention(begin, end, normal.given[begin:end], entry.icd10, entry.name, status, finding.section, cue, left_out)


def _code(normal: NormalText, diagnosis: Diagnosis, modifiers: Modifiers | None, model_id: str) -> Code:
    entry = diagnosis.entry
    findings = [finding for finding in diagnosis.findings if finding.status in AFFIRMED]
    spans = [(finding.begin, finding.end) for finding in findings]
    for begin, end in diagnosis.support:
        end = min(end, begin + _LONGEST_SUPPORT)
        if not any(first <= begin and end <= last for first, last in spans):
            spans.append((begin, end))
    modifier_codes: list[str] = []
    if modifiers:
        written = dict.fromkeys(key_of(normal.text[finding.begin : finding.end]) for finding in findings)
        modifier_codes = modifiers.of(list(written), term_key(entry.name), diagnosis.status == "suspected")
    return Code(
        entry.icd10,
        entry.icd10_secondary,
        entry.name,
        entry.claims_code,
        modifier_codes,
        entry.needs_modifier,
        cast(Status, diagnosis.status),
        diagnosis.probability,
        diagnosis.is_principal,
        [_span(normal, *span) for span in sorted(spans)],
        model_id,
    )
