"""Fitting the judge of whether a word elsewhere in a record belongs to a diagnosis."""

from collections.abc import Sequence

import torch
from torch import nn

from byomei.coding.reader import RecordReader
from byomei.coding.scattered import ScatteredModel, proposal_features
from byomei.training.decision_fitting import Answer
from byomei.training.steps import steps

_WORD_PENALTY = 1.0


def fit_scattered(model: ScatteredModel, reader: RecordReader, texts: Sequence[str], answers: Sequence[Answer]) -> None:
    readings = reader.read_by_rules(texts)
    answer_of = {id(reading): answer for reading, answer in zip(readings, answers, strict=True)}
    proposals = reader.scattered.scored([one for reading in readings for one in reader.scattered.propose(reading)])
    rows = []
    for proposal in proposals:
        assert proposal.entry
        answer, code = answer_of[id(proposal.reading)], proposal.entry.icd10
        # A wrong refinement of a right code loses that code too, so it costs double.
        cost = 2 if proposal.diagnosis.entry.icd10 in answer.codes else 0.2 if code in answer.optional else 0.7
        rows.append((1, 1.5 * answer.weight) if code in answer.codes else (0, cost * answer.weight))
    right, weights = torch.tensor(rows, dtype=torch.float).T
    for parameter in model.parameters():
        nn.init.zeros_(parameter)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.1)
    features = proposal_features(proposals)
    for batch in steps("scattered", lambda: [features], 400, optimiser):
        loss = nn.functional.binary_cross_entropy_with_logits(model(*batch), right, weights, reduction="sum")
        (loss + _WORD_PENALTY * model.words.square().sum() + 0.1 * model.linear.weight.square().sum()).backward()
