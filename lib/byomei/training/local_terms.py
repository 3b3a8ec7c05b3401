"""Which of the phrases that go with a missed code are the hospital's words for it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scipy.stats import binom

from byomei.text.normalise import key_of
from byomei.training.local_phrases import Novelty

# Of the records that hold a term, at least this share has its code. Spark's shortlist applies it.
CONSISTENCY = 0.8
# The coder must miss the code in this share of those, or the phrase only keeps company with the disease's name.
_LEAST_MISSED = 0.3
# Many thousands of phrases are tried, so a term must be this unlikely to agree with its code by chance.
_CHANCE = 1e-6
_LEAST_WITHOUT_CONTRAST = 10
_LEAST_AS_DIAGNOSIS: dict[int, float] = {Novelty.ORDINARY: 0.6, Novelty.JARGON: 0.2, Novelty.UNKNOWN: 0}


class CodeCounts(NamedTuple):
    """Training records: all, those labelled with the code, and those of them in which the coder missed it."""

    code: str
    records: int
    labelled: int
    missed: int


class Candidate(NamedTuple):
    """A phrase for a code. `seen` records hold it, and `labelled` of them have the code."""

    term: str
    seen: int
    labelled: int
    # The records that hold it, in which the coder missed the code; and the shares of them by the phrase's role.
    explains: Sequence[int]
    as_diagnosis: float
    as_other: float
    novelty: int
    own_code: str
    is_spelled_out: bool


class LocalTerm(NamedTuple):
    term: str
    code: str
    records: int


def choose_terms(shortlists: Iterable[tuple[CodeCounts, list[Candidate]]], min_records: int) -> list[LocalTerm]:
    """A term has one code: the one that it explains in the most records."""
    chosen = [term for counts, found in shortlists for term in _explaining(counts, found, min_records)]
    by_key: dict[str, LocalTerm] = {}
    for term in sorted(chosen, key=lambda term: (-term.records, term)):
        by_key.setdefault(key_of(term.term), term)
    return list(by_key.values())


def _explaining(counts: CodeCounts, candidates: list[Candidate], min_records: int) -> list[LocalTerm]:
    """The fewest phrases that explain a code's misses. The words that merely stand beside one then explain nothing."""
    left = [(one, set(one.explains)) for one in candidates if _is_credible(one, counts)]
    chosen = []
    while left:
        best, explained = max(
            left, key=lambda pair: (len(pair[1]) * _likeness(pair[0], counts.code), len(pair[0].term), pair[0].term)
        )
        chosen.append(LocalTerm(best.term, counts.code, len(best.explains)))
        left = [(one, unexplained - explained) for one, unexplained in left]
        left = [(one, rest) for one, rest in left if len(rest) >= max(min_records, len(one.explains) / 2)]
    return chosen


def _likeness(candidate: Candidate, code: str) -> float:
    """How much a phrase looks like a disease's name, and is used like one."""
    kinship = 0 if not candidate.own_code else 1.5 if candidate.own_code[0] == code[0] else -0.5
    return (1 + candidate.novelty + kinship) * (0.3 + candidate.as_diagnosis)


def _is_credible(candidate: Candidate, counts: CodeCounts) -> bool:
    explains = len(candidate.explains)
    if explains < _LEAST_MISSED * candidate.labelled or candidate.as_other > 0.5:
        return False
    if candidate.is_spelled_out and candidate.own_code[0] != counts.code[0]:
        return False
    # A word that Sudachi knows, such as a drug's name, has to be used as a diagnosis is.
    looks_right = bool(candidate.own_code) or candidate.as_diagnosis >= _LEAST_AS_DIAGNOSIS[candidate.novelty]
    is_bare_abbreviation = candidate.term.isascii() and candidate.as_other < 0.1
    share = counts.labelled / counts.records
    if binom.sf(candidate.labelled - 1, candidate.seen, share) < _CHANCE:
        return looks_right or is_bare_abbreviation
    # Where most records have the code, every phrase agrees with it, and only the looks of one can speak for it.
    is_common = explains >= max(_LEAST_WITHOUT_CONTRAST, _LEAST_MISSED * counts.missed)
    return share >= 0.25 and is_common and looks_right and candidate.novelty > Novelty.ORDINARY
