"""What the coder returns. Attribute names are the tables' column names; offsets are code points, end exclusive."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["present", "suspected", "negated", "family", "history", "hypothetical"]

# Why a mention's code is not among the record's codes: its status, a more specific code replaced it,
# it is a symptom that a diagnosis explains, or its probability is under the threshold.
LeftOut = Literal["status", "replaced", "symptom", "unlikely"]


@dataclass(slots=True)
class Span:
    begin: int
    end: int
    text: str


@dataclass(slots=True)
class Mention:
    begin: int
    end: int
    text: str
    icd10: str
    name: str
    status: Status
    section: str | None
    cue: str | None
    left_out: LeftOut | None


@dataclass(slots=True)
class Code:
    icd10: str
    icd10_secondary: str | None
    name: str
    claims_code: str | None
    modifier_codes: list[str]
    needs_modifier: bool
    status: Status
    probability: float
    is_principal: bool
    evidence: list[Span]
    model_id: str


@dataclass(slots=True)
class CodedRecord:
    codes: list[Code]
    mentions: list[Mention]


@dataclass(slots=True)
class Match:
    icd10: str
    icd10_secondary: str | None
    name: str
    claims_code: str | None
    probability: float
