"""Words of normalised text, by Sudachi."""

import functools
import threading

import sudachipy

# Sudachi refuses more than 49,149 bytes. A window's last words may be cut short, so the next window redoes them.
_WINDOW = 8000
_OVERLAP = 200

_local = threading.local()


@functools.cache
def _dictionary() -> sudachipy.Dictionary:
    return sudachipy.Dictionary()


def tokenizer() -> sudachipy.Tokenizer:
    """This thread's tokenizer: one can be neither shared nor pickled."""
    if not hasattr(_local, "tokenizer"):
        _local.tokenizer = _dictionary().tokenizer()
    return _local.tokenizer


def words(text: str) -> list[str]:
    """The words of a normalised text of any length. Joined, they give the text."""
    tokenize = tokenizer().tokenize
    found: list[str] = []
    start = 0
    while len(text) - start > _WINDOW:
        window = tokenize(text[start : start + _WINDOW])
        kept = [word.surface() for word in window if word.begin() < _WINDOW - _OVERLAP]
        found += kept
        start += sum(map(len, kept))
    found += [word.surface() for word in tokenize(text[start:])]
    return found


def word_edges(text: str) -> list[int]:
    """The offsets at which the words of a short text end."""
    return [word.end() for word in tokenizer().tokenize(text)]
