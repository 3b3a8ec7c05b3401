"""What the record decision knows about each diagnosis. Stored models depend on the order of these features."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from math import log1p
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from byomei.catalogue.icd import is_symptom, is_unspecified
from byomei.coding.diagnoses import standing
from byomei.coding.findings import AFFIRMED, DOUBTFUL, Diagnosis, Finding, Reading
from byomei.text.ngrams import field_buckets

_STATUSES = ("present", "suspected", "negated", "family", "history", "hypothetical", "general")
_SECTIONS = (
    *("diagnosis", "comorbidity", "complaint", "present_illness", "history", "social", "findings", "course"),
    *("plan", "background", "discussion"),
)
_KINDS = ("exact", "abbreviation", "inexact", "joined")
_COLUMNS = {name: number for number, name in enumerate((*_STATUSES, *(f"in {s}" for s in _SECTIONS), *_KINDS))}
# Words in a finding's sentence, before it and after it, that bear on whether it is a diagnosis or the main one.
_SIGNS_BEFORE = (
    r"(?:#|^|\(|no\.?)1[ .):]*$|主(?:病名|診断|傷病)[^,]{0,4}$",
    r"(?:#|^|\()[2-9]?[ .):]*(?<=[#0-9 .):])$",
    r"近医|前医|他院|当初|術前",
    r"以上(?:より|から)|最終|病理|生検|組織",
    r"術後|pod|病日|経過中|入院(?:中|後)",
    r"[0-9]年前|歳時|歳で|年来|以前",
    r"今回|われわれ|我々",
    r"(?:による|に伴う|を伴う)$",
)
_SIGNS_AFTER = (
    r"[1一]\S{0,3}例|を経験|報告する",
    r"入院|搬送|紹介|目的",
    r"(?:施行|切除|手術|開始|投与|処方|内服|継続|導入|点眼|外用|療法|mg)",
    r"^[^,]{0,30}(?:たが|るも|ものの|うも)",
    r"(?:改善|軽快|奏効|効果)(?:せず|しな|な[くかし]|はな|が見られ)",
    r"^(?:\([^)]*\))?(?:による|に伴う|に合併|を背景|が原因)",
    r"否定|なかった|認め[なず]|陰性",
    r"(?:る|い|す|ある)[。\n]?$",
    r"^(?:\([^)]*\))?は",
)
_SIGNS = [re.compile("|".join(f"(?:{sign})()" for sign in signs)) for signs in (_SIGNS_BEFORE, _SIGNS_AFTER)]
# A disease that first appears after these is a complication rather than the reason for the stay.
_LATER = re.compile("術後|pod|病日|day ?[0-9]|経過中|入院中|入院後|日目|翌日|退院前")
_TREATED = re.compile("施行|開始|投与|行った|切除|術[をで後]")
NUMBERS = len(_COLUMNS) + len(_SIGNS_BEFORE) + len(_SIGNS_AFTER) + 43

WORD_BUCKETS = 1 << 15
_MOST_FINDINGS = 6
# A finding is written as one string of fixed fields: text before (4), text after (12), the end of its sentence (8),
# the end of its term (3) and its code (4). A word feature is a field's number and the characters at some places.
_WORDS = [
    *((0, places) for places in [(3,), (2, 3), (1, 2, 3)]),
    *((1, places) for places in [(4,), (4, 5), (4, 5, 6), (4, 5, 6, 7)]),
    *((2, (place, place + 1)) for place in range(4, 15)),
    *((3, (place, place + 1)) for place in range(16, 23)),
    *((4, places) for places in [(26,), (25, 26), (24, 25, 26)]),
    *((5, places) for places in [(27,), (27, 28), (27, 28, 29), (27, 28, 29, 30)]),
]


class Features(NamedTuple):
    # [diagnoses, NUMBERS]; then [findings, words] buckets, and the diagnosis of each of those findings.
    numbers: Tensor
    words: Tensor
    owners: Tensor


class _Record:
    """What a record's diagnoses are measured against."""

    def __init__(self, reading: Reading, diagnoses: list[Diagnosis]) -> None:
        text = reading.normal.text
        self.diseases = [one for one in diagnoses if one.status in AFFIRMED and not is_symptom(one.entry.icd10)]
        self.most_findings = max((len(one.findings) for one in self.diseases), default=1)
        self.categories = Counter(one.entry.icd10[:3] for one in diagnoses)
        self.letters = Counter(one.entry.icd10[0] for one in diagnoses)
        self.is_stay = "退院" in text
        # Offsets, in order.
        self.openings = sorted(one.findings[0].begin for one in self.diseases)
        self.diagnosed = sorted(at for one in diagnoses if (at := _diagnosed_at(text, one.findings)) is not None)
        self.later, self.treated = ([match.start() for match in sign.finditer(text)] for sign in (_LATER, _TREATED))


def features_of(readings: Sequence[Reading]) -> Features:
    """A row for each standing diagnosis, in order."""
    numbers: list[list[float]] = []
    strings: list[str] = []
    owners: list[int] = []
    for reading in readings:
        diagnoses = standing(reading.diagnoses)
        record = _Record(reading, diagnoses)
        for rank, diagnosis in enumerate(diagnoses):
            own = [finding for finding in diagnosis.findings if finding.status in (*AFFIRMED, *DOUBTFUL)]
            strings += [_string(reading, diagnosis, finding) for finding in own[:_MOST_FINDINGS]]
            owners += [len(numbers)] * min(len(own), _MOST_FINDINGS)
            numbers.append(_numbers(reading, record, diagnosis, own, rank))
    return Features(
        torch.from_numpy(np.array(numbers, np.float32).reshape(-1, NUMBERS)),
        torch.from_numpy(field_buckets(strings, _WORDS, WORD_BUCKETS)),
        torch.tensor(owners, dtype=torch.long),
    )


def _string(reading: Reading, diagnosis: Diagnosis, finding: Finding) -> str:
    masked = reading.context.masked
    first, last = reading.context.layout.sentences_span(finding.sentence, finding.sentence)
    before = masked[max(finding.begin - 4, first) : finding.begin]
    after = masked[finding.end : min(finding.end + 12, last)]
    return f"{before:>4}{after:<12}{masked[max(last - 8, first) : last]:>8}{finding.key[-3:]:>3}{diagnosis.entry.icd10}"


def _numbers(reading: Reading, record: _Record, diagnosis: Diagnosis, own: list[Finding], rank: int) -> list[float]:
    counts = [0.0] * len(_COLUMNS)
    for finding in diagnosis.findings:
        counts[_COLUMNS[finding.status]] += 1
    for finding in own:
        counts[_COLUMNS[finding.kind]] = 1
        if (column := _COLUMNS.get(f"in {finding.section}")) is not None:
            counts[column] = 1
    counts[: len(_STATUSES)] = map(log1p, counts[: len(_STATUSES)])
    text, code = reading.normal.text, diagnosis.entry.icd10
    cues = "".join(text[slice(*finding.cue)] for finding in own[:_MOST_FINDINGS] if finding.cue)
    others = len(record.diseases) - (diagnosis.status in AFFIRMED and not is_symptom(code))
    return [
        *counts,
        *_signs(reading, own),
        *(4 * cosine for cosine in diagnosis.topic),
        diagnosis.status == "general",
        *_order(text, record, diagnosis),
        diagnosis.findings[0].sentence <= 1,
        bisect_left(record.diagnosed, own[-1].end) < len(record.diagnosed),
        record.letters[code[0]] / record.letters.total(),
        code[0] == "P" and "O" in record.letters,
        code[0] == "O" and "P" in record.letters,
        diagnosis.entry.name.startswith("急性"),
        diagnosis.status == "suspected",
        diagnosis.status == "history",
        diagnosis.findings[-1].status == "negated",
        diagnosis.refined_by == "rule",
        diagnosis.refined_by == "matrix",
        max(finding.probability for finding in own),
        log1p(min(max(len(finding.key) for finding in own), 12)) - 1.5,
        bool(cues),
        "対" in cues or "として" in cues,
        "中" in cues or "いる" in cues,
        own[0].begin / len(text),
        own[-1].end / len(text),
        1 / (1 + rank),
        bool(record.diseases) and record.diseases[0] is diagnosis,
        min(len(diagnosis.findings) / record.most_findings, 1),
        others == 0,
        log1p(min(others, 15)) / 2,
        log1p(min(len(text), 1500)) / 3 - 2,
        is_symptom(code),
        is_symptom(code) and others == 0,
        is_unspecified(code),
        code[3:4] == "8",
        code[0] == "C",
        code[0] in "VWXYZ",
        record.categories[code[:3]] > 1,
    ]


def _order(text: str, record: _Record, diagnosis: Diagnosis) -> list[float]:
    """Where a diagnosis first stands in the story: before or after other diagnoses, treatment, and the later course."""
    begin, diagnosed = diagnosis.findings[0].begin, _diagnosed_at(text, diagnosis.findings)
    earlier = bisect_left(record.diagnosed, begin if diagnosed is None else diagnosed)
    treatments = bisect_left(record.treated, begin)
    is_treated_first = bool(record.treated) and not treatments
    return [
        not bisect_left(record.openings, begin),
        diagnosed is not None and not earlier,
        diagnosed is not None and earlier > 0,
        log1p(min(earlier, 8)),
        log1p(min(bisect_left(record.later, begin), 8)),
        log1p(min(treatments, 8)),
        is_treated_first and bisect_left(record.openings, begin + 1) == bisect_left(record.openings, record.treated[0]),
        record.is_stay,
        record.is_stay * begin / len(text),
    ]


def _diagnosed_at(text: str, findings: list[Finding]) -> int | None:
    for finding in findings[:_MOST_FINDINGS]:
        if finding.cue and text.startswith(("診断", "判明", "確定", "確診"), finding.cue[0]):
            return finding.begin
    return None


def _signs(reading: Reading, own: list[Finding]) -> list[float]:
    masked, signs = reading.context.masked, [0.0] * (len(_SIGNS_BEFORE) + len(_SIGNS_AFTER))
    for finding in own[:_MOST_FINDINGS]:
        first, last = reading.context.layout.sentences_span(finding.sentence, finding.sentence)
        for match in _SIGNS[0].finditer(masked[max(first, finding.begin - 50) : finding.begin]):
            signs[(match.lastindex or 1) - 1] = 1
        for match in _SIGNS[1].finditer(masked[finding.end : min(last, finding.end + 60)]):
            signs[len(_SIGNS_BEFORE) + (match.lastindex or 1) - 1] = 1
    return signs
