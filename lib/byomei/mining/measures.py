"""The thesis's measures. The numbers in brackets are its equations."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple


def length_frequency(length: int, longest: int, frequency: int, term_frequency: int, alpha: float) -> float:
    """Zhang and Vines's rank (2.1)."""
    return alpha * length / longest + (1 - alpha) * frequency / term_frequency


def scp(candidate: str, text: str) -> float:
    """Symmetrical conditional probability (2.2): 1 where the candidate's parts occur only within it."""
    splits = sum(text.count(candidate[:cut]) * text.count(candidate[cut:]) for cut in range(1, len(candidate)))
    return (len(candidate) - 1) * text.count(candidate) ** 2 / splits if splits else 1.0


def context_dependency(candidate: str, text: str) -> float:
    """(2.5): 1 where the candidate's neighbours always differ. A place with no native neighbour counts as another."""
    places = [match.span() for match in re.finditer(re.escape(candidate), text)]
    left = _variety([text[begin - 1 : begin] for begin, _ in places])
    right = _variety([text[end : end + 1] for _, end in places])
    return left * right / len(places) ** 2


def _variety(neighbours: list[str]) -> int:
    native = [character for character in neighbours if character.isalpha() and not character.isascii()]
    return len(set(native)) + len(neighbours) - len(native)


def total_correlation(frequency: int, character_frequencies: Iterable[int], snippets: int) -> float:
    """(2.9), in bits."""
    return math.log2(frequency / snippets) - sum(math.log2(count / snippets) for count in character_frequencies)


class PageCounts(NamedTuple):
    """Distinct pages that hold the term, the candidate, both, and all pages."""

    term: int
    candidate: int
    both: int
    corpus: int

    def contingency(self) -> tuple[int, int, int, int]:
        neither = self.corpus - self.term - self.candidate + self.both
        return self.both, self.term - self.both, self.candidate - self.both, neither


def confidence(pages: PageCounts) -> float:
    """(3.8)"""
    return pages.both / pages.term


def lift(pages: PageCounts) -> float:
    """(3.9). It is (3.5) without the number of pages, so that a tree carries over to a corpus of another size."""
    return pages.both / (pages.term * pages.candidate)


def conviction(pages: PageCounts) -> float:
    """(3.11). At confidence 1 the formula divides by zero, so half a page is taken to lack the candidate."""
    return pages.term / max(pages.term - pages.both, 0.5)


def chi_square(both: int, term_only: int, candidate_only: int, neither: int, pages: int) -> float:
    """(2.10)"""
    margins = (both + term_only) * (both + candidate_only) * (term_only + neither) * (candidate_only + neither)
    return pages * (both * neither - term_only * candidate_only) ** 2 / margins if margins else 0.0
