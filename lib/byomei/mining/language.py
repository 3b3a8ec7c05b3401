"""A target language: its characters, its spelling variants and its words."""

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import opencc
import rjieba

from byomei.errors import ByomeiError
from byomei.text.sudachi import tokenizer

DATA = Path(__file__).resolve().parents[1] / "data" / "mining"
LATIN = "A-Za-zÀ-ÖØ-öø-ɏΑ-ω"  # with Greek, which English terms borrow
_IDEOGRAPHS = range(0x3400, 0xA000)

TaggedWords = list[tuple[str, str]]


@dataclass(frozen=True)
class Language:
    code: str
    script: str
    end_words: tuple[str, ...]
    function_tags: tuple[str, ...]
    verb_tags: tuple[str, ...]
    with_forms: tuple[str, ...]
    folding: dict[int, int]
    native: re.Pattern[str]
    tagged_words: Callable[[str], TaggedWords]

    def fold(self, text: str) -> str:
        """Lower case and one spelling of each character. Offsets stay as they were."""
        return text.translate(self.folding)

    def key(self, text: str) -> str:
        """What the spellings of one translation have in common."""
        return self.fold(text).replace(" ", "")

    def tidy(self, text: str) -> str:
        """The written form, less the spaces that line breaks leave between the language's own characters."""
        return re.sub(f"(?<=[{self.script}]) (?=[{self.script}])", "", text) if " " in text else text


@cache
def load_language(code: str) -> Language:
    languages = tomllib.loads((DATA / "languages.toml").read_text(encoding="utf-8"))
    if code not in languages:
        raise ByomeiError(f"unknown language {code!r}: choose from {', '.join(languages)}")
    entry = languages[code]
    folding = {point: ord(lower) for point in range(0x400) if len(lower := chr(point).lower()) == 1}
    if "variants" in entry:
        folding |= _variants(entry["variants"])
    return Language(
        code=code,
        script=entry["script"],
        end_words=tuple(entry["end_words"]),
        function_tags=tuple(entry["function_tags"]),
        verb_tags=tuple(entry["verb_tags"]),
        with_forms=tuple(entry["with_forms"]),
        folding=folding,
        native=re.compile(f"[{entry['script']}]+"),
        tagged_words={"jieba": _jieba_words, "sudachi": _sudachi_words}[entry["segmenter"]],
    )


def _variants(conversion: str) -> dict[int, int]:
    # Character by character, so that offsets hold; twice, because a few results convert again (麼, 么, 幺).
    convert = opencc.OpenCC(conversion).convert
    converted = convert(convert("\n".join(map(chr, _IDEOGRAPHS)))).split("\n")
    return {point: ord(text) for point, text in zip(_IDEOGRAPHS, converted, strict=True)}


def _jieba_words(text: str) -> TaggedWords:
    # Guessing at unknown words would glue a term's first character to the word before it.
    return rjieba.tag(text, False)


def _sudachi_words(text: str) -> TaggedWords:
    return [(word.surface(), "-".join(word.part_of_speech()[:3])) for word in tokenizer().tokenize(text)]
