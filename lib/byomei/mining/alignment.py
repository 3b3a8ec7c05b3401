"""Which pieces of English go with which native characters, learned from every glossed term of a corpus.

No labels are needed: across different terms, `acute` keeps standing near 急性 and `-itis` near 炎, while the words that
merely come before a term do not. After Lin, Zhao, Van Durme and Paşca's parenthetical translations (2008).
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from byomei.mining.language import LATIN, Language
from byomei.mining.sightings import Sighting
from byomei.mining.windows import side_windows

MIN_STRENGTH = 0.06
MAX_LINKS = 500_000  # the table is broadcast, so its size must not follow the corpus's
_PLACES_A_TERM = 3
_WORD = re.compile(f"[{LATIN}]{{2,}}")
_GRAMMAR = frozenset(("of", "the", "and", "in", "to", "by", "for"))

# Stands in a table of links for all English, with each native piece at its greatest strength.
ANY_WORD = ""

Links = dict[str, dict[str, float]]  # English piece, native piece, strength


def english_words(term: str) -> list[str]:
    return [word for word in _WORD.findall(term.lower()) if word not in _GRAMMAR]


def word_pieces(word: str) -> list[str]:
    """The word, and the ends of a long one, which in medicine are roots of their own."""
    return [word] if len(word) < 6 else [word, word[:5] + "-", "-" + word[-4:]]


def native_pieces(units: Sequence[str]) -> list[str]:
    """Each unit, then each pair of neighbours."""
    return [*units, *map(str.__add__, units, units[1:])]


def term_pieces(sightings: Sequence[Sighting], language: Language) -> tuple[list[str], list[str]]:
    """The English and the native pieces that one term brings to the counts, each once."""
    glossed = [sighting for sighting in sightings if sighting.glossed][:_PLACES_A_TERM]
    words = english_words(glossed[0].english) if glossed else []
    native: set[str] = set()
    for sighting in glossed:
        for window in side_windows(sighting, language, front=True)[:1]:
            if window.gap.strip() in ("(", "["):
                text = language.fold(window.text)
                native.update(native_pieces([text[begin:end] for begin, end in window.units[: 3 + 3 * len(words)]]))
    return sorted({piece for word in words for piece in word_pieces(word)} if native else ()), sorted(native)


def link_strength(together: Any, english: Any, native: Any) -> Any:
    """The cosine of two pieces over terms, leaving out the term being judged. Takes numbers or Spark columns."""
    return (together - 1) / (english * native) ** 0.5


def link_table(links: Iterable[tuple[str, str, float]]) -> Links:
    table: Links = {}
    for english, native, strength in links:
        table.setdefault(english, {})[native] = round(strength, 2)
    return table


def merge_links(first: Links, second: Links) -> Links:
    """Every link of either table, at the greater strength."""
    merged = {piece: dict(known) for piece, known in first.items()}
    for piece, known in second.items():
        into = merged.setdefault(piece, {})
        into.update({other: strength for other, strength in known.items() if strength > into.get(other, 0.0)})
    strongest = merged.setdefault(ANY_WORD, {})
    for known in list(merged.values()):
        strongest.update({other: strength for other, strength in known.items() if strength > strongest.get(other, 0.0)})
    return merged


def learn_links(terms: Iterable[tuple[list[str], list[str]]]) -> Links:
    """Counts `term_pieces` in memory. The Spark job counts the same on the cluster."""
    native_terms: Counter[str] = Counter()
    beside: dict[str, list[list[str]]] = {}
    for english, native in terms:
        native_terms.update(native)
        for piece in english:
            beside.setdefault(piece, []).append(native)
    links = [
        (piece, other, strength)
        for piece, natives in beside.items()
        for other, together in Counter(other for native in natives for other in native).items()
        if together > 1 and (strength := link_strength(together, len(natives), native_terms[other])) >= MIN_STRENGTH
    ]
    return link_table(sorted(links, key=lambda link: (-link[2], link))[:MAX_LINKS])


def unit_strengths(word: str, units: Sequence[str], links: Links) -> list[float]:
    """How strongly each unit, alone or with a neighbour, goes with an English word."""
    pieces = native_pieces(units)
    best = [0.0] * len(pieces)
    for piece in word_pieces(word):
        if known := links.get(piece):
            best = list(map(max, best, [known.get(other, 0.0) for other in pieces]))
    pairs = best[len(units) :]
    return list(map(max, best[: len(units)], [0.0, *pairs], [*pairs, 0.0]))
