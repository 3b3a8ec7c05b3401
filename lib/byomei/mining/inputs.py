"""Users' files: snippets, term lists and known pairs."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from byomei.errors import ByomeiError
from byomei.files.columns import Columns
from byomei.files.tables import read_lines, read_table
from byomei.mining.cleaning import clean
from byomei.mining.language import LATIN, Language
from byomei.mining.sightings import term_key

SNIPPET_COLUMNS = Columns({"url": (), "summary": ("snippet",)}, {"title": ()})
MAX_SNIPPET_CHARACTERS = 100_000
MAX_TERM_CHARACTERS = 200
_NO_TRANSLATION = "-"


class Snippet(NamedTuple):
    url: str
    title: str
    summary: str

    def texts(self) -> list[str]:
        return [clean(text) for text in (self.title, self.summary) if text]


def read_snippets(paths: Iterable[str | Path], encoding: str | None = None) -> Iterator[Snippet]:
    for path in paths:
        for row in read_table(path, SNIPPET_COLUMNS.required, SNIPPET_COLUMNS.optional, encoding):
            yield Snippet(**row)


def read_terms(path: str | Path) -> list[str]:
    terms = list(read_lines(path))
    for number, term in enumerate(terms, 1):
        if len(term) > MAX_TERM_CHARACTERS:
            raise ByomeiError(f"{path}: term {number} is longer than {MAX_TERM_CHARACTERS} characters")
        if "\t" in term:
            raise ByomeiError(f"{path}: term {number} holds a tab; give one column, with one term a line")
    english = [term for term in terms if re.search(f"[{LATIN}]", clean(term))]
    if not english:
        raise ByomeiError(f"{path} holds no English term")
    return english


class KnownPairs(NamedTuple):
    terms: list[str]
    translations: dict[str, set[str]]  # by key; empty for a term that is known to have none in the snippets


def read_pairs(paths: Iterable[str | Path], language: Language) -> KnownPairs:
    known = KnownPairs([], {})
    for path in paths:
        for row in read_table(path, {"english": ("term",), "translation": ("listed",)}):
            term, listed = clean(row["english"]), clean(row["translation"])
            if term and listed:
                known.terms.append(term)
                keys = {language.key(translation) for translation in listed.split("|")} - {_NO_TRANSLATION, ""}
                known.translations.setdefault(term_key(term), set()).update(keys)
    return known
