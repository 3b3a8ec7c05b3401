"""A candidate translation of one term, and the interface of the methods that propose and choose them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import ClassVar, NamedTuple, Protocol

from byomei.mining import measures
from byomei.mining.language import Language
from byomei.mining.sightings import Sighting

_SNIPPETS_KEPT = 3


class Occurrence(NamedTuple):
    """A candidate at one place."""

    written: str
    front: bool
    distance: int  # characters between it and the term
    sighting: Sighting


@dataclass
class Candidate:
    """A row of `translation_candidates`, whose DDL describes each field."""

    term_key: str
    english: str
    candidate_key: str
    candidate: str
    frequency: int
    front_frequency: int
    back_frequency: int
    distance: float
    front_distance: float | None
    back_distance: float | None
    snippets: list[dict[str, str]]
    scp: float | None = None
    scpcd: float | None = None
    total_correlation: float | None = None
    length_frequency: float | None = None
    highest_frequency: int | None = None
    support: int | None = None
    confidence: float | None = None
    lift: float | None = None
    conviction: float | None = None
    chi_square: float | None = None
    votes: float | None = None
    features: dict[str, float] = field(default_factory=dict)
    probability: float | None = None
    selected: bool = False

    @classmethod
    def of(cls, key: str, occurrences: Sequence[Occurrence]) -> "Candidate":
        fronts = [one.distance for one in occurrences if one.front]
        backs = [one.distance for one in occurrences if not one.front]
        return cls(
            term_key=occurrences[0].sighting.key,
            english=_commonest(one.sighting.english for one in occurrences),
            candidate_key=key,
            candidate=_commonest(one.written for one in occurrences),
            frequency=len(occurrences),
            front_frequency=len(fronts),
            back_frequency=len(backs),
            distance=fmean(fronts + backs),
            front_distance=fmean(fronts) if fronts else None,
            back_distance=fmean(backs) if backs else None,
            snippets=[
                {"url": place.url, "text": place.before + place.english + place.after}
                for place in list(dict.fromkeys(one.sighting for one in occurrences))[:_SNIPPETS_KEPT]
            ],
        )

    def measure_association(self, pages: measures.PageCounts) -> None:
        self.support = pages.both
        self.confidence = measures.confidence(pages)
        self.lift = measures.lift(pages)
        self.conviction = measures.conviction(pages)
        self.chi_square = measures.chi_square(*pages.contingency(), pages.corpus)


def _commonest(texts: Iterable[str]) -> str:
    return Counter(texts).most_common(1)[0][0]


def measure_cohesion(candidates: Sequence[Candidate], passages: Sequence[Sighting], language: Language) -> None:
    """SCP, SCPCD and total correlation, over the passages that hold the term."""
    text = language.key("\n".join(f"{passage.before}\n{passage.after}" for passage in passages))
    for candidate in candidates:
        key = candidate.candidate_key
        candidate.scp = measures.scp(key, text)
        candidate.scpcd = candidate.scp * measures.context_dependency(key, text)
        candidate.total_correlation = measures.total_correlation(text.count(key), map(text.count, key), len(passages))


class Method(Protocol):
    """Both steps see one term at a time. A method holds plain data only, so that it can be sent to executors."""

    name: ClassVar[str]
    counts_pages: ClassVar[bool]  # whether `choose` needs the association measures and `highest_frequency`

    def propose(self, passages: Sequence[Sighting]) -> list[Candidate]: ...

    def choose(self, candidates: Sequence[Candidate]) -> Candidate | None: ...


def select(method: Method, candidates: Sequence[Candidate]) -> list[Candidate]:
    """One term's candidates, with the method's choice marked."""
    ordered = sorted(candidates, key=lambda candidate: candidate.candidate_key)  # so that ties always fall one way
    if ordered and (chosen := method.choose(ordered)):
        chosen.selected = True
    return ordered
