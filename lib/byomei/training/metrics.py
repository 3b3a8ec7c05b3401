"""Predicted codes against labelled ones. The labelled records are the ones that count."""

from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

CodeSets = Mapping[str, Set[str]]
# Record id, then code, then its probability.
Predictions = Mapping[str, Mapping[str, float]]

_CALIBRATION_BINS = 10


class Scores(NamedTuple):
    precision: float
    recall: float
    f1: float


class CurvePoint(NamedTuple):
    threshold: float
    precision: float
    recall: float
    f1: float


class CalibrationBin(NamedTuple):
    probability: float
    share_right: float
    codes: int


@dataclass
class Tally:
    """For each code, the records in which it was found, missed and wrongly added."""

    found: Counter[str]
    missed: Counter[str]
    added: Counter[str]

    @property
    def micro(self) -> Scores:
        return _scores(self.found.total(), self.missed.total(), self.added.total())

    @property
    def macro(self) -> Scores:
        """The mean over every code that was labelled or predicted."""
        codes = self.found + self.missed + self.added
        each = [_scores(self.found[code], self.missed[code], self.added[code]) for code in codes]
        return Scores(*map(fmean, zip(*each, strict=True))) if each else self.micro


def tally(labelled: CodeSets, predicted: CodeSets) -> Tally:
    counts = Tally(Counter(), Counter(), Counter())
    for record_id, codes in labelled.items():
        given = predicted.get(record_id, frozenset())
        counts.found.update(codes & given)
        counts.missed.update(codes - given)
        counts.added.update(given - codes)
    return counts


def precision_recall_curve(labelled: CodeSets, predicted: Predictions) -> list[CurvePoint]:
    """The micro scores at each threshold, highest first. Labels that were never predicted count against recall."""
    total = sum(map(len, labelled.values()))
    points = []
    found = added = 0
    for probability, tied in groupby(_outcomes(labelled, predicted), key=lambda outcome: outcome[0]):
        rights = [is_right for _, is_right in tied]
        found += rights.count(True)
        added += rights.count(False)
        points.append(CurvePoint(probability, *_scores(found, total - found, added)))
    return points


def calibration(labelled: CodeSets, predicted: Predictions) -> list[CalibrationBin]:
    """Bins of equal width, lowest first, without the empty ones."""
    bins = []
    for _, members in groupby(
        reversed(_outcomes(labelled, predicted)),
        key=lambda outcome: min(int(outcome[0] * _CALIBRATION_BINS), _CALIBRATION_BINS - 1),
    ):
        probabilities, rights = zip(*members, strict=True)
        bins.append(CalibrationBin(fmean(probabilities), fmean(rights), len(rights)))
    return bins


def calibration_error(bins: list[CalibrationBin]) -> float:
    """The mean gap, over codes, between their bin's probability and its share of right codes."""
    return _share(sum(b.codes * abs(b.probability - b.share_right) for b in bins), sum(b.codes for b in bins))


def _outcomes(labelled: CodeSets, predicted: Predictions) -> list[tuple[float, bool]]:
    return sorted(
        (
            (probability, code in codes)
            for record_id, codes in labelled.items()
            for code, probability in predicted.get(record_id, {}).items()
        ),
        reverse=True,
    )


def _scores(found: int, missed: int, added: int) -> Scores:
    return Scores(
        _share(found, found + added), _share(found, found + missed), _share(2 * found, 2 * found + missed + added)
    )


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
