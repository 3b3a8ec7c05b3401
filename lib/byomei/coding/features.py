"""What the record decision knows about each diagnosis. Stored models depend on the order of these features."""

import re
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
NUMBERS = len(_COLUMNS) + len(_SIGNS_BEFORE) + len(_SIGNS_AFTER) + 36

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


def features_of(readings: Sequence[Reading]) -> Features:
    """A row for each standing diagnosis, in order."""
    numbers: list[list[float]] = []
    strings: list[str] = []
    owners: list[int] = []
    for reading in readings:
        diagnoses = standing(reading.diagnoses)
        diseases = [one for one in diagnoses if one.status in AFFIRMED and not is_symptom(one.entry.icd10)]
        most = max((len(one.findings) for one in diseases), default=0)
        categories = [one.entry.icd10[:3] for one in diagnoses]
        for rank, diagnosis in enumerate(diagnoses):
            own = [finding for finding in diagnosis.findings if finding.status in (*AFFIRMED, *DOUBTFUL)]
            strings += [_string(reading, diagnosis, finding) for finding in own[:_MOST_FINDINGS]]
            owners += [len(numbers)] * min(len(own), _MOST_FINDINGS)
            numbers.append(_numbers(reading, diagnosis, own, rank, diseases, most, categories))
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


def _numbers(
    reading: Reading,
    diagnosis: Diagnosis,
    own: list[Finding],
    rank: int,
    diseases: list[Diagnosis],
    most: int,
    categories: list[str],
) -> list[float]:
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
    others = len(diseases) - any(one is diagnosis for one in diseases)
    first = min(findings[0].begin for findings in (one.findings for one in [diagnosis, *diseases]))
    return [
        *counts,
        *_signs(reading, own),
        *(4 * cosine for cosine in diagnosis.topic),
        diagnosis.status == "general",
        diagnosis.findings[0].begin == first,
        diagnosis.findings[0].sentence <= 1,
        any(one.findings[0].begin > own[-1].end and _is_diagnosed(text, one.findings) for one in diseases[:30]),
        sum(category[0] == code[0] for category in categories[:40]) / min(len(categories), 40),
        code[0] == "P" and any(category[0] == "O" for category in categories[:40]),
        code[0] == "O" and any(category[0] == "P" for category in categories[:40]),
        diagnosis.entry.name.startswith("急性"),
        diagnosis.status == "suspected",
        diagnosis.status == "history",
        diagnosis.findings[-1].status == "negated",
        diagnosis.refined_by == "rule",
        diagnosis.refined_by == "matrix",
        max(finding.probability for finding in own),
        log1p(min(max(len(finding.key) for finding in own), 12)) - 1.5,
        bool(cues),
        _is_diagnosed(text, own),
        "対" in cues or "として" in cues,
        "中" in cues or "いる" in cues,
        own[0].begin / len(text),
        own[-1].end / len(text),
        1 / (1 + rank),
        bool(diseases) and diseases[0] is diagnosis,
        min(len(diagnosis.findings) / max(most, 1), 1),
        others == 0,
        log1p(min(others, 15)) / 2,
        log1p(min(len(text), 1500)) / 3 - 2,
        is_symptom(code),
        is_symptom(code) and others == 0,
        is_unspecified(code),
        code[3:4] == "8",
        code[0] == "C",
        code[0] in "VWXYZ",
        categories.count(code[:3]) > 1,
    ]


def _is_diagnosed(text: str, findings: list[Finding]) -> bool:
    return any(
        one.cue and text.startswith(("診断", "判明", "確定", "確診"), one.cue[0]) for one in findings[:_MOST_FINDINGS]
    )


def _signs(reading: Reading, own: list[Finding]) -> list[float]:
    masked, signs = reading.context.masked, [0.0] * (len(_SIGNS_BEFORE) + len(_SIGNS_AFTER))
    for finding in own[:_MOST_FINDINGS]:
        first, last = reading.context.layout.sentences_span(finding.sentence, finding.sentence)
        for match in _SIGNS[0].finditer(masked[max(first, finding.begin - 50) : finding.begin]):
            signs[(match.lastindex or 1) - 1] = 1
        for match in _SIGNS[1].finditer(masked[finding.end : min(last, finding.end + 60)]):
            signs[len(_SIGNS_BEFORE) + (match.lastindex or 1) - 1] = 1
    return signs
