"""The record decision: the paper's equation 7 with more features, for each code and for the principal one."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from byomei.catalogue.icd import is_symptom
from byomei.coding.diagnoses import standing
from byomei.coding.features import NUMBERS, WORD_BUCKETS, Features, features_of
from byomei.coding.findings import DOUBTFUL, Diagnosis, Reading

_HIDDEN = 48
_LIFT = 0.6


class DecisionModel(nn.Module):
    """A logistic regression over numbers and hashed words, beside one small hidden layer for their interactions."""

    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Parameter(torch.zeros(WORD_BUCKETS, 2))
        self.linear = nn.Linear(NUMBERS, 2)
        self.hidden = nn.Sequential(nn.Linear(NUMBERS, _HIDDEN), nn.GELU(), nn.Dropout(0.3), nn.Linear(_HIDDEN, 2))

    def forward(self, features: Features) -> Tensor:
        """Logits, [diagnoses, 2]: that the code is right, and its claim to be the principal."""
        numbers, words, owners = features
        per_finding = nn.functional.embedding_bag(words, self.words, mode="sum")
        start = per_finding.new_zeros(len(numbers), 2)
        owners = owners[:, None].expand(-1, 2)
        best = start.scatter_reduce(0, owners, per_finding, "amax", include_self=False)
        mean = start.scatter_reduce(0, owners, per_finding, "mean", include_self=False)
        return (best + mean) / 2 + self.linear(numbers) + self.hidden(numbers)


def judged(logits: Tensor, records: Tensor) -> tuple[Tensor, Tensor]:
    """Each diagnosis's probability, and its share of its record's claims to be the principal.

    The principal is always coded, so more than an even share lifts a code that is in doubt.
    """
    own = logits[:, 0].sigmoid()
    claims = logits[:, 1].clamp(-20, 20).exp() * own.sqrt()
    rivals = records.bincount()
    shares = claims / claims.new_zeros(len(rivals)).index_add(0, records, claims)[records].clamp(min=1e-30)
    return own + (1 - own) * _LIFT * (shares - 1 / rivals[records]).clamp(min=0), shares


@torch.inference_mode()
def decide(readings: Sequence[Reading], model: DecisionModel, threshold: float) -> None:
    """Gives each standing diagnosis its probability, leaves out the unlikely, and marks each record's principal."""
    records = torch.repeat_interleave(torch.tensor([len(standing(reading.diagnoses)) for reading in readings]))
    scores = zip(*(part.tolist() for part in judged(model(features_of(readings)), records)), strict=True)
    for reading in readings:
        claims: list[tuple[float, Diagnosis]] = []
        diagnoses = standing(reading.diagnoses)
        for diagnosis, (probability, claim) in zip(diagnoses, scores, strict=False):
            diagnosis.probability = round(probability, 3)
            if diagnosis.probability >= threshold:
                claims.append((claim, diagnosis))
        has_disease = any(not is_symptom(diagnosis.entry.icd10) for _, diagnosis in claims)
        for diagnosis in diagnoses:
            if diagnosis.probability < threshold:
                is_explained = has_disease and is_symptom(diagnosis.entry.icd10)
                diagnosis.left_out = (
                    "status" if diagnosis.status in DOUBTFUL else "symptom" if is_explained else "unlikely"
                )
        if claims:
            max(claims, key=lambda claim: claim[0])[1].is_principal = True
