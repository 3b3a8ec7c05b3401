"""Coding rules as data: the words or the other codes that make a general code specific."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from byomei.catalogue.masters import checked_code
from byomei.coding.words import DATA, DRUG
from byomei.errors import ByomeiError
from byomei.files.tables import read_table
from byomei.text.normalise import normalise_pattern
from byomei.text.patterns import required_words

SHIPPED_RULES = DATA / "refinements.tsv"
# The sentences before and after a mention in which a rule looks.
SCOPES = {"sentence": (0, 0), "near": (1, 2), "record": None}
_YES = ("yes", "true", "1")


@dataclass
class Rule:
    general: str
    entry: int
    words: str
    together_with: str
    scope: str
    absorbs: bool
    # A text with none of these cannot hold the words.
    hints: list[str]

    @classmethod
    def of(cls, row: dict[str, str], entry: int) -> "Rule":
        words, absorbs = normalise_pattern(row["words"].replace("<drug>", DRUG)), row["absorbs"].lower()
        return cls(row["general"], entry, words, row["with"], row["scope"], absorbs in _YES, required_words(words))

    # Compiling all the rules takes as long as coding a thousand records, so each waits for a text with its hints.
    @cached_property
    def words_pattern(self) -> re.Pattern[str]:
        return re.compile(self.words)

    @cached_property
    def _partners(self) -> tuple[list[str], tuple[str, ...]]:
        codes = self.together_with.split()
        return codes, tuple(code[:-1] for code in codes if code.endswith("*"))

    def goes_with(self, code: str) -> bool:
        codes, prefixes = self._partners
        return code in codes or code.startswith(prefixes)


def read_rule_rows(path: Path) -> Iterator[dict[str, str]]:
    optional = dict.fromkeys(("name", "words", "with", "scope", "absorbs"), ())
    for cells in read_table(path, {"general": (), "specific": ()}, optional):
        row = {column: cell.strip() for column, cell in cells.items()}
        row["specific"] = checked_code(path, row["specific"]) or ""
        row["scope"] = row["scope"].lower() or "record"
        for column in ("general", "with"):
            codes = re.split(r"[\s,]+", row[column]) if row[column] else []
            row[column] = " ".join(code.upper() if "*" in code else checked_code(path, code) or "" for code in codes)
        if row["scope"] not in SCOPES:
            raise ByomeiError(f"{path}: unknown scope {row['scope']!r}; use one of {', '.join(SCOPES)}")
        if not (row["general"] and row["specific"] and (row["words"] or row["with"])):
            raise ByomeiError(f"{path}: each rule needs general, specific, and words or with")
        try:
            if path != SHIPPED_RULES:
                re.compile(normalise_pattern(row["words"]))
        except re.error as error:
            raise ByomeiError(f"{path}: the words of the rule for {row['specific']} are no pattern: {error}") from None
        yield row
