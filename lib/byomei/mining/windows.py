"""The stretches of text beside a term that may hold its translation.

A window is read outward from the term, so that one piece of code serves the text before it and the text after it.
Its near edge is fixed by the layout. Each unit further out ends another candidate.
"""

import re
from functools import cache
from typing import NamedTuple

from byomei.mining.language import LATIN, Language
from byomei.mining.sightings import Sighting

MAX_UNITS = 24
_MAX_GAP = 24
# Inside a bracket, a term may follow other English names.
_MAX_BRACKETED_GAP = 44
_MIRROR = str.maketrans("()[]", ")(][")
_LEAD_WORD = re.compile(rf"[{LATIN}\d][{LATIN}\d']*")
_LEAD = re.compile(rf"[{LATIN}\d][{LATIN}\d'/ -]*$")


class Window(NamedTuple):
    front: bool  # before the term
    text: str  # the whole side, in reading order
    gap: str  # between the term and the near edge, in reading order
    units: list[tuple[int, int]]  # offsets in `text`, nearest first: a character, a Latin or katakana word, an aside

    def span(self, last: int) -> tuple[int, int]:
        """The candidate that reaches out to unit `last`."""
        near, far = self.units[0], self.units[last]
        return (far[0], near[1]) if self.front else (near[0], far[1])


def windows(sighting: Sighting, language: Language) -> list[Window]:
    found = side_windows(sighting, language, front=True)
    # What follows the bracket of 中文(English) is the rest of the sentence.
    if found and found[0].gap.strip() in ("(", "["):
        return found
    return found + side_windows(sighting, language, front=False)


def side_windows(sighting: Sighting, language: Language, front: bool) -> list[Window]:
    """One window from the nearest native character, and one more for each Latin word that may belong to it."""
    text = sighting.before if front else sighting.after
    outward = text[::-1].translate(_MIRROR) if front else text
    nearest = language.native.search(outward, 0, _MAX_GAP + 1)
    if nearest is None and front and ")" in outward[:_MAX_BRACKETED_GAP].partition("(")[0]:
        nearest = language.native.search(outward, 0, _MAX_BRACKETED_GAP + 1)
    if nearest is None:
        return []
    edges = [nearest.start()]
    if lead := _LEAD.search(outward, 0, nearest.start()):
        for word in reversed(list(_LEAD_WORD.finditer(outward, lead.start(), lead.end()))[-3:]):
            written = word[0][::-1] if front else word[0]
            if len(written) > 4 and not written.isupper() and written.lower() not in sighting.english.lower():
                break
            edges.append(word.start())
    found = []
    for edge in edges:
        units = _units(outward, edge, language)
        if front:
            mirrored = [(len(text) - end, len(text) - begin) for begin, end in units]
            found.append(Window(True, text, text[len(text) - edge :], mirrored))
        else:
            found.append(Window(False, text, text[:edge], units))
    return found


def _units(outward: str, edge: int, language: Language) -> list[tuple[int, int]]:
    match_unit = _unit_pattern(language.script).match
    units: list[tuple[int, int]] = []
    while len(units) < MAX_UNITS and (unit := match_unit(outward, edge)):
        units.append(unit.span(1))
        edge = unit.end()
    return units


@cache
def _unit_pattern(script: str) -> re.Pattern[str]:
    aside = r"\([^()]{2,20}\)(?! )"
    return re.compile(rf" ?([ァ-ヺー]+|[{script}]|[{LATIN}][{LATIN}']*|\d+(?:[.,]\d+)*|{aside}|[-/・·+=])")
