"""The default method: a trained selector judges every boundary, from layout, words, alignment and sound."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from byomei.mining.alignment import Links, merge_links
from byomei.mining.candidates import Candidate, Occurrence, measure_cohesion
from byomei.mining.features import FEATURES, Context, Span, describe
from byomei.mining.language import load_language
from byomei.mining.selector import Batch, Selector
from byomei.mining.sightings import Sighting

_MAX_CANDIDATES = 5
_NEGLIGIBLE = 0.02

Evidence = list[tuple[float, Span, Context]]


@dataclass(frozen=True)
class Aligned:
    name: ClassVar[str] = "aligned"
    counts_pages: ClassVar[bool] = False

    language: str
    selector: Selector
    threshold: float

    def with_links(self, links: Links) -> "Aligned":
        """Adds what was learned from the corpus to be mined."""
        return replace(self, selector=replace(self.selector, links=merge_links(self.selector.links, links)))

    def propose(self, passages: Sequence[Sighting]) -> list[Candidate]:
        language = load_language(self.language)
        ranked = rank(describe(passages, language, self.selector.links), self.selector)
        candidates = [_candidate(*entry) for entry in ranked[:_MAX_CANDIDATES]]
        measure_cohesion(candidates, passages, language)
        return candidates

    def choose(self, candidates: Sequence[Candidate]) -> Candidate | None:
        """A term may have several right translations. The usual one is the answer."""
        likely = [candidate for candidate in candidates if (candidate.probability or 0) >= self.threshold]
        return max(likely, key=lambda candidate: candidate.votes or 0, default=None)


def rank(contexts: Sequence[Context], selector: Selector) -> list[tuple[float, str, Evidence]]:
    """One term's candidates, best first: probability, key, and the places that speak for it."""
    places = [(span, context) for context in contexts for span in context.spans]
    evidence: dict[str, Evidence] = {}
    for probability, (span, context) in zip(selector.probabilities(Batch.of(contexts)).tolist(), places, strict=True):
        if probability >= _NEGLIGIBLE:
            evidence.setdefault(span.key, []).append((probability, span, context))
    for found in evidence.values():
        found.sort(key=lambda place: -place[0])
    return sorted(((_pooled(found), key, found) for key, found in evidence.items()), key=lambda entry: -entry[0])


def _pooled(evidence: Evidence) -> float:
    """Each further place counts for less, because a selector that errs at one place tends to err at the next."""
    return 1 - math.prod(1 - place[0] / nth**2 for nth, place in enumerate(evidence, 1))


def _candidate(probability: float, key: str, evidence: Evidence) -> Candidate:
    occurrences = [
        Occurrence(span.written, span.front, span.distance, sighting)
        for _, span, context in evidence
        for sighting in context.sightings
    ]
    candidate = Candidate.of(key, occurrences)
    candidate.probability = probability
    candidate.votes = sum(chance * len(context.sightings) for chance, _, context in evidence)
    candidate.features = dict(zip(FEATURES, map(float, evidence[0][1].features), strict=True))
    return candidate
