"""Fitting the record decision to records whose codes are known, with no spans."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor, nn

from byomei.catalogue.icd import is_symptom
from byomei.coding.decision import DecisionModel
from byomei.coding.diagnoses import standing
from byomei.coding.features import Features, features_of
from byomei.coding.findings import AFFIRMED, Reading
from byomei.training.steps import steps

# A code that a coder might or might not add counts as this much of a wrong one.
_OPTIONAL_WEIGHT = 0.12
# Target and weight of the right disease under a neighbouring code. Counted as wrong, it would teach the model to drop
# plain diagnoses such as 下咽頭癌 altogether.
_NEAR_MISS = 0.7, 0.5
# For the code and for the principal.
_WORD_PENALTY = torch.tensor([1.0, 1.5])


@dataclass
class Answer:
    """What a record should get."""

    codes: set[str]
    optional: set[str] = field(default_factory=set)
    principal: set[str] = field(default_factory=set)
    weight: float = 1.0


class Examples(NamedTuple):
    """Per standing diagnosis: its target, its weight, whether it is the principal, and its record."""

    features: Features
    right: Tensor
    weights: Tensor
    principal: Tensor
    records: Tensor


def examples_of(readings: Sequence[Reading], answers: Sequence[Answer]) -> Examples:
    rows = []
    for record, (reading, answer) in enumerate(zip(readings, answers, strict=True)):
        diagnoses = standing(reading.diagnoses)
        complaints = [one for one in diagnoses if is_symptom(one.entry.icd10) and one.status in AFFIRMED][:1]
        found = {diagnosis.entry.icd10 for diagnosis in diagnoses}
        missed = {code[:3] for code in answer.codes} - {code[:3] for code in answer.codes & found}
        missed_principal = missed & {code[:3] for code in answer.principal}
        for diagnosis in diagnoses:
            code = diagnosis.entry.icd10
            # Where nothing explains it, the first complaint is what a coder has to code.
            if code in answer.codes or (not answer.codes and any(one is diagnosis for one in complaints)):
                target, weight = 1.0, 1.0
            elif code[:3] in missed:
                target, weight = _NEAR_MISS
            else:
                is_optional = code in answer.optional or (bool(answer.optional) and is_symptom(code))
                target, weight = 0.0, _OPTIONAL_WEIGHT if is_optional else 1.0
            rows.append(
                (target, answer.weight * weight, code in answer.principal or code[:3] in missed_principal, record)
            )
    right, weights, principal, records = torch.tensor(rows, dtype=torch.float64).reshape(-1, 4).T
    return Examples(features_of(readings), right.float(), weights.float(), principal.bool(), records.long())


def loss_of(model: DecisionModel, examples: Examples) -> Tensor:
    """Equation 8, plus the cross-entropy of each record's principal among its diagnoses. A sum, not a mean."""
    logits = model(examples.features)
    loss = nn.functional.binary_cross_entropy_with_logits(
        logits[:, 0], examples.right, examples.weights, reduction="sum"
    )
    claims = logits[:, 1].clamp(-20, 20).exp()
    totals = claims.new_zeros(int(examples.records.max()) + 1, 2)
    totals = totals.index_add(0, examples.records, torch.stack([claims, claims * examples.principal], 1))
    known = totals[totals[:, 1] > 0]
    return loss + (known[:, 0] / known[:, 1]).log().sum()


def fit_decision(examples: Examples, seed: int, epochs: int = 150) -> DecisionModel:
    torch.manual_seed(seed)
    model = DecisionModel()
    optimiser = torch.optim.Adam(model.parameters(), lr=0.03, fused=True)
    layers = [layer.weight for layer in model.modules() if isinstance(layer, nn.Linear)]
    for batch in steps("decision", lambda: [examples], epochs, optimiser):
        penalty = _WORD_PENALTY @ model.words.square().sum(0) + sum(layer.square().sum() for layer in layers)
        (loss_of(model, batch) + penalty).backward()
    return model.eval()
