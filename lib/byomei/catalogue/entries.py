"""A catalogue: the names that can be coded, and the terms that lead to them."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Entry(NamedTuple):
    name: str
    icd10: str
    icd10_secondary: str | None = None
    claims_code: str | None = None
    needs_modifier: bool = False


@dataclass
class Catalogue:
    edition: str
    entries: list[Entry]
    # Other spellings, and kana readings, each with its entry's position.
    aliases: list[tuple[str, int]] = field(default_factory=list)
    readings: list[tuple[str, int]] = field(default_factory=list)

    @property
    def codes(self) -> set[str]:
        return {code for entry in self.entries for code in (entry.icd10, entry.icd10_secondary) if code}
