"""The coder's working notes on one record. Offsets index the normalised text."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from byomei.catalogue.entries import Entry
from byomei.coding.context import Context
from byomei.coding.results import LeftOut
from byomei.text.normalise import NormalText

# How a finding got its entry: by a term as the catalogue spells it, by an abbreviation, by the term model,
# or by joining a site to a word such as 転移 that stands apart from it.
Kind = Literal["exact", "abbreviation", "inexact", "joined"]

AFFIRMED = ("present", "suspected")
# Statuses that the record decision may overrule: a disease under 既往歴 that is still treated, or one that a case
# report names only in its introduction.
DOUBTFUL = ("history", "general")


@dataclass(slots=True)
class Finding:
    begin: int
    end: int
    key: str
    entry: Entry
    kind: Kind
    probability: float = 1.0
    status: str = "present"
    cue: tuple[int, int] | None = None
    section: str | None = None
    sentence: int = 0


@dataclass(slots=True)
class Diagnosis:
    """A code that the record may get, with every finding that bears on it."""

    entry: Entry
    findings: list[Finding]
    # Other places that made the code specific.
    support: list[tuple[int, int]] = field(default_factory=list)
    refined_by: Literal["rule", "matrix"] | None = None
    status: str = "present"
    topic: Sequence[float] = (0.0, 0.0)
    probability: float = 0.0
    is_principal: bool = False
    left_out: LeftOut | None = None


@dataclass(slots=True)
class Reading:
    normal: NormalText
    context: Context
    findings: list[Finding]
    diagnoses: list[Diagnosis]
    # Affirmed heads such as 転移 that have no site, and so no code yet.
    siteless: list[Finding]

    def finding_at(self, offset: int) -> Finding | None:
        position = bisect_right(self.findings, offset, key=lambda finding: finding.begin) - 1
        return self.findings[position] if position >= 0 and offset < self.findings[position].end else None
