"""What the record decision knows about each diagnosis. Stored models depend on the order of these features."""

from collections.abc import Sequence
from math import log1p
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from byomei.catalogue.icd import is_symptom, is_unspecified
from byomei.coding.diagnoses import standing
from byomei.coding.findings import AFFIRMED, Diagnosis, Finding, Reading
from byomei.text.ngrams import bucket, mix, padded_code_points

_STATUSES = ("present", "suspected", "negated", "family", "history", "hypothetical")
_SECTIONS = (
    *("diagnosis", "comorbidity", "complaint", "present_illness", "history", "social", "findings", "course"),
    *("plan", "background", "discussion"),
)
_KINDS = ("exact", "abbreviation", "inexact", "joined")
_COLUMNS = {name: number for number, name in enumerate((*_STATUSES, *(f"in {s}" for s in _SECTIONS), *_KINDS))}
NUMBERS = len(_COLUMNS) + 26

WORD_BUCKETS = 1 << 15
_MOST_FINDINGS = 6
# A finding is written as one string of fixed fields: text before (4), text after (12), the end of its sentence (8),
# the end of its term (3) and its code (4). A word feature is a field's number and the characters at some places.
_WIDTH = 31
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
            own = [finding for finding in diagnosis.findings if finding.status in (*AFFIRMED, "history")]
            strings += [_string(reading, diagnosis, finding) for finding in own[:_MOST_FINDINGS]]
            owners += [len(numbers)] * min(len(own), _MOST_FINDINGS)
            numbers.append(_numbers(reading, diagnosis, own, rank, diseases, most, categories))
    points = padded_code_points(strings, _WIDTH)
    columns = []
    for field, places in _WORDS:
        hashes = mix(np.zeros(len(points), np.int64), field + 1)
        for place in places:
            hashes = mix(hashes, points[:, place])
        columns.append(bucket(hashes, WORD_BUCKETS))
    return Features(
        torch.from_numpy(np.array(numbers, np.float32).reshape(-1, NUMBERS)),
        torch.from_numpy(np.stack(columns, 1)),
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
    return [
        *counts,
        diagnosis.status == "suspected",
        diagnosis.status == "history",
        diagnosis.findings[-1].status == "negated",
        diagnosis.refined_by == "rule",
        diagnosis.refined_by == "matrix",
        max(finding.probability for finding in own),
        log1p(min(max(len(finding.key) for finding in own), 12)) - 1.5,
        bool(cues),
        "診断" in cues or "判明" in cues or "確定" in cues,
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
