"""The best entry for a short phrase, exact or not, remembered between calls."""

from collections.abc import Iterable

from byomei.catalogue.entries import Entry
from byomei.coding.phrases import MOST_REMEMBERED
from byomei.coding.ranker import Ranker

Best = tuple[Entry, float] | None


class TermCoder:
    def __init__(self, entries: list[Entry], terms: dict[str, int], ranker: Ranker) -> None:
        self._entries = entries
        self._terms = terms
        self._ranker = ranker
        self._best: dict[str, Best] = {}

    def best(self, keys: Iterable[str]) -> dict[str, Best]:
        """A table that holds at least these keys, each with its entry and that entry's probability."""
        if len(self._best) > MOST_REMEMBERED:
            self._best.clear()
        unseen = []
        for key in dict.fromkeys(keys):
            if key in self._terms:
                self._best[key] = self._entries[self._terms[key]], 1.0
            elif key not in self._best:
                unseen.append(key)
        for key, ranked in zip(unseen, self._ranker.rank(unseen, 1), strict=True):
            # Rounded, so that the last digits, which depend on the batch, decide nothing.
            self._best[key] = (
                (self._entries[ranked[0].entry], min(round(ranked[0].probability, 2), 0.99)) if ranked else None
            )
        return self._best
