"""The likeliest entries for a short phrase, exact or not, remembered between calls."""

from collections.abc import Iterable

from byomei.catalogue.entries import Entry
from byomei.coding.phrases import MOST_REMEMBERED
from byomei.coding.ranker import Ranker

_KEPT = 3

Likeliest = list[tuple[Entry, float]]


class TermCoder:
    def __init__(self, entries: list[Entry], terms: dict[str, int], ranker: Ranker) -> None:
        self.exact = terms
        self._entries = entries
        self._ranker = ranker
        self._likeliest: dict[str, Likeliest] = {}

    def likeliest(self, keys: Iterable[str]) -> dict[str, Likeliest]:
        """A table that holds at least these keys. Only an exact term has a probability of 1."""
        if len(self._likeliest) > MOST_REMEMBERED:
            self._likeliest.clear()
        unseen = []
        for key in dict.fromkeys(keys):
            if key in self.exact:
                self._likeliest[key] = [(self._entries[self.exact[key]], 1.0)]
            elif key not in self._likeliest:
                unseen.append(key)
        for key, ranked in zip(unseen, self._ranker.rank(unseen, _KEPT), strict=True):
            # Rounded, since the last digits depend on the batch.
            self._likeliest[key] = [(self._entries[entry], min(round(chance, 2), 0.99)) for entry, chance in ranked]
        return self._likeliest
