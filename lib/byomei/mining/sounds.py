"""Transliteration: whether native characters sound like an English word (Turner, 特纳, ターナー)."""

import re
from functools import lru_cache

from anyascii import anyascii
from rapidfuzz.distance import Indel

# Vowels change too much between the languages to be compared, and neither keeps these consonants apart.
_CLASSES = str.maketrans("bpfvdtgkcqszxjlrmn", "ppppttkkksssssllmn")
_HISSED = re.compile("ch|th|ts|c(?=[eiy])")
_SILENT = re.compile(r"[^a-z]|[aeiouyhw]|r(?![aeiouy])|(?<=n)g(?![aeiou])")
_DOUBLED = re.compile(r"(.)\1+")


@lru_cache(maxsize=100_000)
def consonants(text: str) -> str:
    spelled = _HISSED.sub("s", anyascii(text).lower())
    return _DOUBLED.sub(r"\1", _SILENT.sub("", spelled).translate(_CLASSES))


def sounds_like(word: str, native: str) -> float:
    """From 0 to 1: how well the consonants `native` begin with the consonants `word`."""
    if len(word) < 2 or word[0] != native[:1]:
        return 0.0
    return Indel.normalized_similarity(word, native[: len(word)]) * min(len(word), 4) / 4
