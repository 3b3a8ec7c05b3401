"""Which of a code's names fits a term that is known only by that code."""

from collections import defaultdict
from collections.abc import Sequence

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from byomei.catalogue.entries import Entry
from byomei.text.normalise import term_key

# These say nothing that the code does not: 骨転移 is 転移性骨腫瘍.
_FILLERS = frozenset("性症病部の腫瘍")
# The costs of a character that only the name has, and only the term has. A name must not claim more than the text.
_COSTS = {"weights": (2, 1, 3)}


class NamesByCode:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._contents: dict[str, dict[int, str]] = defaultdict(dict)
        for position, entry in sorted(enumerate(entries), key=lambda pair: len(pair[1].name)):
            self._contents[entry.icd10][position] = _content(entry.name)

    def fittest(self, term: str, code: str | None) -> int | None:
        """The entry's position; None if the catalogue lacks the code."""
        if code is None or code not in self._contents:
            return None
        nearest = process.extractOne(
            _content(term), self._contents[code], scorer=Levenshtein.distance, scorer_kwargs=_COSTS
        )
        return nearest[2]


def _content(term: str) -> str:
    return "".join(sorted(set(term_key(term)) - _FILLERS))
