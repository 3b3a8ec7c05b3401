"""A record's text, cut into plain and marked pieces."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

Row = Mapping[str, Any]


class Mark(NamedTuple):
    begin: int
    end: int
    icd10: str
    status: str
    left_out: str | None


class Piece(NamedTuple):
    """`marks` cover the whole piece. The first one decides its look: the narrowest, and a coded one if any."""

    text: str
    marks: list[Mark]


def cut_into_pieces(text: str, codes: Iterable[Row], mentions: Iterable[Row]) -> Iterator[Piece]:
    """Marks each mention, and each span of a code's evidence, such as a site named in another sentence."""
    marks = [Mark(m["begin"], m["end"], m["icd10"], m["status"], m["left_out"]) for m in mentions]
    marks += [Mark(s["begin"], s["end"], c["icd10"], c["status"], None) for c in codes for s in c["evidence"]]
    starting: dict[int, list[Mark]] = {}
    for mark in dict.fromkeys(marks):
        starting.setdefault(mark.begin, []).append(mark)
    covering: list[Mark] = []
    for begin, end in pairwise(sorted({0, len(text), *starting, *(mark.end for mark in marks)})):
        covering = [mark for mark in covering + starting.get(begin, []) if mark.end > begin]
        yield Piece(text[begin:end], sorted(covering, key=lambda mark: (mark.end - mark.begin, bool(mark.left_out))))
