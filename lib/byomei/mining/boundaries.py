"""The thesis's rules for where a translation may begin and end (3.1.5, 3.2.4 and 3.2.5)."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from byomei.mining.candidates import Candidate, Occurrence
from byomei.mining.language import LATIN, Language
from byomei.mining.sightings import Sighting

MAX_CANDIDATE_CHARACTERS = 32
_UNIT = re.compile(rf"[{LATIN}]+|\d+|\S")
_NEVER_IN_A_NAME = re.compile(r"[•。;:?!]")


class Run(NamedTuple):
    """The stretch of a sighting's text around the nearest native character."""

    sighting: Sighting
    front: bool
    begin: int
    end: int

    @property
    def text(self) -> str:
        return (self.sighting.before if self.front else self.sighting.after)[self.begin : self.end]

    def occurrence(self, begin: int, end: int, language: Language) -> Occurrence:
        distance = len(self.sighting.before) - self.begin - end if self.front else self.begin + begin
        return Occurrence(language.tidy(self.text[begin:end]), self.front, distance, self.sighting)


def runs(sighting: Sighting, language: Language, search_distance: int, mixed: bool) -> Iterator[Run]:
    """On each side: native characters alone or, if `mixed`, all of the term's potential key characters (Table 3-4).

    Those are the Latin words, numbers and symbols that the term itself holds, and any Latin word written against a
    native character. Table 3-4 admits every Latin word, which gives the wrong answers of Table 3-3.
    """
    own = set(_UNIT.findall(sighting.english.lower()))
    for front, text in ((True, sighting.before), (False, sighting.after)):
        natives = list(language.native.finditer(text))
        if not natives:
            continue
        begin, end = natives[-1 if front else 0].span()
        if len(_UNIT.findall(text[end:] if front else text[:begin])) > search_distance:
            continue
        if mixed:
            others = [unit for unit in _UNIT.finditer(text) if not _is_key(unit, own, language)]
            begin = max((unit.end() for unit in others if unit.end() <= begin), default=0)
            end = min((unit.start() for unit in others if unit.start() >= end), default=len(text))
        yield Run(sighting, front, begin, end)


def _is_key(unit: re.Match[str], own: set[str], language: Language) -> bool:
    touches_native = language.native.search(unit.string, unit.start(), unit.end() + 1) is not None
    return unit[0].lower() in own or (unit[0].isalpha() and touches_native)


def unit_starts(text: str) -> list[int]:
    """A Latin word or a number is never cut, and a candidate does not begin with a symbol."""
    return [unit.start() for unit in _UNIT.finditer(text) if unit[0].isalnum()]


def _end_word_spans(folded: str, starts: Iterable[int], language: Language) -> Iterator[tuple[int, int]]:
    """The spans from each of `starts` to the end of each later medical end-word."""
    ends = sorted({word.end(1) for word in _end_words(language.end_words).finditer(folded)})
    for begin in starts:
        for end in ends:
            if 2 <= end - begin <= MAX_CANDIDATE_CHARACTERS and not _NEVER_IN_A_NAME.search(folded, begin, end):
                yield begin, end


@cache
def _end_words(words: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(f"(?=({'|'.join(sorted(words, key=len, reverse=True))}))")


def end_word_candidates(
    found: Iterable[Run], starts: Callable[[str], Sequence[int]], language: Language
) -> list[Candidate]:
    """The substrings of runs that end in an end-word, each counted once a run, at its nearest."""
    occurrences: dict[str, list[Occurrence]] = defaultdict(list)
    for run in found:
        folded = language.fold(run.text)
        spans = sorted(_end_word_spans(folded, starts(folded), language), reverse=not run.front)
        for key, span in {folded[slice(*span)].replace(" ", ""): span for span in spans}.items():
            occurrences[key].append(run.occurrence(*span, language))
    return [Candidate.of(key, places) for key, places in occurrences.items()]


def page_strings(text: str, language: Language) -> set[str]:
    """Every key in a text that `end_word_candidates` could give. Pages are counted by an equality join on these."""
    keys: set[str] = set()
    for clause in _NEVER_IN_A_NAME.split(language.key(text)):
        for word in _end_words(language.end_words).finditer(clause):
            end = word.end(1)
            keys.update(clause[begin:end] for begin in range(max(0, end - MAX_CANDIDATE_CHARACTERS), end - 1))
    return keys
