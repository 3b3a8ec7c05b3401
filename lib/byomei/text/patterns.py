"""The plain words without which a regular expression cannot match."""

from collections.abc import Iterator
from itertools import groupby
from re import _parser  # type: ignore[attr-defined]
from typing import Any


def required_words(pattern: str) -> list[str]:
    """Every match holds one of these. The empty word stands for no such promise."""
    return sorted(_rarest(_parser.parse(pattern)))


def _rarest(sequence: Any) -> set[str]:
    # A short word, or one of hiragana, is in nearly every record.
    return min(_choices(sequence), key=lambda words: sum(0.1 ** _weight(word) for word in words))


def _weight(word: str) -> float:
    return sum(1 if letter > "ゖ" else 0.4 for letter in word)


def _choices(sequence: Any) -> Iterator[set[str]]:
    yield {""}
    for kind, items in groupby(sequence, key=lambda item: item[0].name):
        values = [value for _, value in items]
        if kind == "LITERAL":
            yield {"".join(map(chr, values))}
        elif kind == "BRANCH":
            yield from ({word for branch in branches for word in _rarest(branch)} for _, branches in values)
        elif kind == "IN":
            listed = (members for members in values if all(member.name == "LITERAL" for member, _ in members))
            yield from ({chr(point) for _, point in members} for members in listed)
