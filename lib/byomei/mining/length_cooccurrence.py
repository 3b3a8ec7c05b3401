"""Zhang and Vines's baseline: every substring near the term, ranked by length and frequency (2.3.2.1 to 2.3.4.1)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from byomei.mining.candidates import Candidate, Occurrence, measure_cohesion
from byomei.mining.language import Language, load_language
from byomei.mining.measures import length_frequency
from byomei.mining.settings import Settings
from byomei.mining.sightings import Sighting


@dataclass(frozen=True)
class LengthCooccurrence:
    name: ClassVar[str] = "length-cooccurrence"
    counts_pages: ClassVar[bool] = False

    language: str
    settings: Settings

    def propose(self, passages: Sequence[Sighting]) -> list[Candidate]:
        language = load_language(self.language)
        places: dict[str, list[Occurrence]] = defaultdict(list)
        for passage in passages:
            for key, occurrence in dict(substrings(passage, language, self.settings.window)).items():
                places[key].append(occurrence)
        longest = max(map(len, places), default=1)
        ranks = {
            key: length_frequency(len(key), longest, len(found), len(passages), self.settings.alpha)
            for key, found in places.items()
        }
        shortlist = sorted(ranks, key=lambda key: (-ranks[key], key))[: self.settings.shortlist]
        candidates = [Candidate.of(key, places[key]) for key in shortlist]
        for candidate in candidates:
            candidate.length_frequency = ranks[candidate.candidate_key]
        measure_cohesion(candidates, passages, language)
        return candidates

    def choose(self, candidates: Sequence[Candidate]) -> Candidate | None:
        """The thesis keeps both the longest and the most frequent. A table needs one, so their rank decides."""
        longest = max(candidates, key=lambda one: (len(one.candidate_key), one.frequency, -one.distance))
        commonest = max(candidates, key=lambda one: (one.frequency, len(one.candidate_key), -one.distance))
        return max(longest, commonest, key=lambda one: one.length_frequency or 0)


def substrings(passage: Sighting, language: Language, window: int) -> Iterator[tuple[str, Occurrence]]:
    """Every substring of the native runs within `window` native characters of the term, on each side."""
    for front, text in ((False, passage.after), (True, passage.before)):
        folded, left = language.fold(text), window
        for run in list(language.native.finditer(text))[:: -1 if front else 1]:
            length = min(left, len(run[0]))
            first = run.end() - length if front else run.start()
            left -= length
            for begin in range(first, first + length):
                for end in range(begin + 1, first + length + 1):
                    yield (
                        folded[begin:end],
                        Occurrence(text[begin:end], front, len(text) - end if front else begin, passage),
                    )
