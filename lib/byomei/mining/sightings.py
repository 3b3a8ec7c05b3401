"""Where English terms stand in snippets."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from zlib import crc32

from byomei.mining.cleaning import clean
from byomei.mining.language import LATIN, Language

CONTEXT = 56  # characters kept on each side of a term

_TOKEN = re.compile(rf"([{LATIN}]+)(?:'[sS]\b)?|\d+|(?![-'])[!-~]|[^ -~{LATIN}]+")
_WORD = rf"[{LATIN}\d][{LATIN}\d']*+"
_PHRASE = re.compile(rf"{_WORD}(?:[ /-]{{1,2}}{_WORD})*+")
_ORDINARY_WORD = re.compile("[a-z]{3}")
# Citations, amounts, captions and companies.
_NO_TERM = re.compile(
    r"\bet ?al\b|^[\d ]+[a-z]|/[a-zA-Z]{1,3}$|^in [A-Z][a-z]+$|^(?:Table|Fig\w*) ?\d|\b(?:Inc|Ltd|Corp|LLC)\b"
)
_CITED = re.compile(r" ?[,;][^()]*(?:19|20)\d\d| ?, ?(?:[A-Z][a-z]+ ?[,&)]|&|USA)|://")  # authors, makers, addresses
_OPENED = re.compile(r"[(\[] ?(?:[A-Z][\w-]{1,7} ?[,;:] ?)?$")
_CLOSERS = tuple(")],;:")


class Sighting(NamedTuple):
    """One place where a term stands."""

    key: str  # the same for every spelling of the term
    english: str  # as written here
    before: str
    after: str
    url: str
    glossed: bool  # laid out as a term with its translation, so that it is found without a list
    order: int  # glossed places first, then at random: a term's sample is its lowest

    @property
    def page(self) -> str:
        return page_of(self.url)


def page_of(url: str) -> str:
    return url.partition("#")[0]


def term_key(term: str) -> str:
    """Case, spaces, hyphens and a possessive do not make another term."""
    return "".join(_words(term))


def _words(term: str) -> list[str]:
    return [(match[1] or match[0]).lower() for match in _TOKEN.finditer(term)]


class TermList:
    """Finds listed terms as whole words, in a time that does not grow with the list."""

    def __init__(self, terms: Iterable[str]) -> None:
        self.spellings: dict[str, list[str]] = {}
        self._beginnings: set[str] = set()
        for term in dict.fromkeys(terms):
            words = _words(clean(term))
            self.spellings.setdefault("".join(words), []).append(term)
            self._beginnings.update("".join(words[:count]) for count in range(1, len(words)))

    def find(self, text: str) -> Iterator[tuple[str, int, int]]:
        tokens = list(_TOKEN.finditer(text))
        words = [(token[1] or token[0]).lower() for token in tokens]
        for first in range(len(words)):
            key = ""
            for last in range(first, len(words)):
                key += words[last]
                if key in self.spellings:
                    yield key, tokens[first].start(), tokens[last].end()
                elif len(key) > 5 and key[-1] == "s" and key[:-1] in self.spellings:
                    yield key[:-1], tokens[first].start(), tokens[last].end()
                if key not in self._beginnings:
                    break


def sight(url: str, text: str, language: Language, terms: TermList | None) -> list[Sighting]:
    """Each glossed phrase of a cleaned text, and each place of a listed term."""
    places = {(term_key(text[begin:end]), begin, end): True for begin, end in _glossed_phrases(text, language)}
    if terms is not None:
        glossed = {place[1:] for place in places}
        places |= {place: place[1:] in glossed for place in terms.find(text)}
    sightings = []
    for (key, begin, end), is_glossed in places.items():
        before, after = text[max(0, begin - CONTEXT) : begin], text[end : end + CONTEXT]
        remoteness = 0 if is_glossed else 1 if language.native.search(before[-8:] + after[:8]) else 2
        order = remoteness << 32 | crc32(f"{url} {before}".encode())
        sightings.append(Sighting(key, text[begin:end], before, after, url, is_glossed, order))
    return sightings


def _glossed_phrases(text: str, language: Language) -> Iterator[tuple[int, int]]:
    """中文(English), English(中文), and a glossary's `English 中文`."""
    for phrase in _PHRASE.finditer(text):
        begin, end = phrase.span()
        if not 4 <= end - begin <= 100 or not _ORDINARY_WORD.search(phrase[0]):
            continue
        before, after = text[max(0, begin - 24) : begin], text[end : end + 32].lstrip()
        if after.startswith(_CLOSERS) and (bracket := _OPENED.search(before)):
            glossed = language.native.search(before[: bracket.start()][-8:]) is not None
        elif gloss := language.native.search(after, 0, 32):
            lead, rest = after[: gloss.start()], after[gloss.end() :]
            glossed = (
                (lead in ("(", "( ") and rest.lstrip().startswith(_CLOSERS))
                or (
                    lead in ("", ":", ": ")
                    and (" " in phrase[0] or text[end] in " :")  # Ewing肉腫 is one name, not a pair
                    and language.fold(gloss[0])[1:] not in language.end_words
                    and not language.native.search(before[-1:])
                    and not rest.lstrip().startswith("(")  # that name has a gloss of its own
                    and language.fold(gloss[0]).endswith(language.end_words)
                )
            )
        else:
            continue
        if glossed and not _NO_TERM.search(phrase[0]) and not _CITED.match(text, end, end + CONTEXT):
            yield begin, end


def distinct_passages(sightings: Iterable[Sighting]) -> list[Sighting]:
    """Of a page's overlapping copies of one passage, the one that shows the most of it."""
    pages: dict[str, list[Sighting]] = defaultdict(list)
    for sighting in sorted(sightings, key=lambda one: (-len(one.before), -len(one.after), one)):
        kept = pages[sighting.page]
        if not any(overlap(sighting, other) for other in kept):
            kept.append(sighting)
    return sorted((sighting for kept in pages.values() for sighting in kept), key=lambda one: (one.order, one))


def overlap(shorter: Sighting, longer: Sighting) -> bool:
    # A search engine marks its cuts with dots.
    after, other_after = shorter.after.rstrip(". "), longer.after.rstrip(". ")
    return longer.before.endswith(shorter.before.lstrip(". ")) and (
        after.startswith(other_after) or other_after.startswith(after)
    )
