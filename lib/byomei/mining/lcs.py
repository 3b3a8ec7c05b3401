"""The thesis's first method: longest common substrings of words, chosen by an association measure (3.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean
from typing import ClassVar

from byomei.mining.boundaries import end_word_candidates, runs
from byomei.mining.candidates import Candidate, measure_cohesion
from byomei.mining.language import load_language
from byomei.mining.settings import Settings
from byomei.mining.sightings import Sighting


@dataclass(frozen=True)
class Lcs:
    name: ClassVar[str] = "lcs"
    counts_pages: ClassVar[bool] = True

    language: str
    settings: Settings

    def propose(self, passages: Sequence[Sighting]) -> list[Candidate]:
        language = load_language(self.language)

        def word_starts(text: str) -> list[int]:
            return list(accumulate((len(word) for word, _ in language.tagged_words(text)), initial=0))

        found = (run for one in passages for run in runs(one, language, self.settings.search_distance, mixed=False))
        common = end_word_candidates(found, word_starts, language)
        common = [candidate for candidate in common if candidate.frequency >= self.settings.min_frequency]
        mean = fmean([candidate.frequency for candidate in common] or [0])
        candidates = longest_of_each_group([candidate for candidate in common if candidate.frequency >= mean])
        measure_cohesion(candidates, passages, language)
        return candidates

    def choose(self, candidates: Sequence[Candidate]) -> Candidate | None:
        """A translation belongs to the term that it stands beside most often (Table 3-1)."""
        own = [candidate for candidate in candidates if candidate.frequency == candidate.highest_frequency]
        if frequent := [candidate for candidate in own if candidate.frequency > self.settings.cooccurrence]:
            return max(frequent, key=lambda candidate: candidate.frequency)
        return max(own, key=lambda one: (self._association(one), one.frequency, -one.distance), default=None)

    def _association(self, candidate: Candidate) -> float:
        conviction = candidate.conviction or 0
        return {"lift": candidate.lift or 0, "conviction": conviction, "lowest-conviction": -conviction}[
            self.settings.measure
        ]


def longest_of_each_group(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Drops each candidate that lies within another. What is left is the runs' longest common substrings."""
    keys = "\n".join(candidate.candidate_key for candidate in candidates)
    return [candidate for candidate in candidates if keys.count(candidate.candidate_key) == 1]
