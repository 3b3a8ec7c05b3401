"""Fitting the record decision to a hospital's labels, without forgetting what the starting model knew."""

import copy
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from byomei.coding.coder import Coder
from byomei.coding.decision import DecisionModel
from byomei.coding.diagnoses import standing
from byomei.coding.features import Features, features_of
from byomei.training.composed import compose
from byomei.training.decision_fitting import Examples, loss_of
from byomei.training.epochs import BestEpoch, report, reproducibly, shuffled
from byomei.training.settings import Settings
from byomei.training.shards import LabelledRecord, ShardMap, Side

_RATE = 0.02
# The pull towards the starting weights is a prior: it is the same for any number of records, so more records outweigh
# it. A weight on a word or a code bears on few records; one on a number bears on all, and is held harder.
_WORD_PULL = 4.0
_NUMBER_PULL = 60.0
_LEAST_STEPS = 20
_REPLAYED_SHARDS = 16
_REPLAYED_RECORDS = 64
# The replay counts as much as this many records, all told.
_REPLAY_WORTH = 500
# A gain in the tuning loss of less than this share is no reason to go on.
_LEAST_GAIN = 0.002
# The threshold moves only on this many tuning labels, and only for this much F1: less is noise.
_LEAST_LABELS = 150
_LEAST_F1_GAIN = 0.005
_THRESHOLDS = torch.arange(10, 91, 5, dtype=torch.float64) / 100


class Shard(NamedTuple):
    """A shard's candidates, right and wrong: the wrong ones are the hard negatives. It holds no text."""

    examples: Examples
    records: int
    labels: int
    # The hashed word features of each record, once each, and that record's group.
    words: list[tuple[str, Tensor]]


class Tuned(NamedTuple):
    decision: DecisionModel
    threshold: float
    epoch: int


def shard_of(coder: Coder, records: list[LabelledRecord]) -> Shard:
    readings = coder.reader.read([record.text for record in records])
    credits = [
        (number, record.credited(diagnosis.entry.icd10, diagnosis.entry.icd10_secondary), record.codes)
        for number, (record, reading) in enumerate(zip(records, readings, strict=True))
        for diagnosis in standing(reading.diagnoses)
    ]
    rows = [(number, bool(credited & codes), bool(credited)) for number, credited, codes in credits]
    owners, right, counts = torch.tensor(rows, dtype=torch.long).reshape(-1, 3).T
    features = features_of(readings)
    # Labels do not say which code is the principal, so that part of the decision gets no gradient.
    examples = Examples(features, right.float(), counts.float(), torch.zeros(len(rows), dtype=torch.bool), owners)
    of_finding = owners[features.owners]
    words = [(record.group, features.words[of_finding == number].unique()) for number, record in enumerate(records)]
    return Shard(examples, len(records), sum(len(record.codes) for record in records), words)


@dataclass
class FineTuner:
    coder: Coder
    over: ShardMap
    settings: Settings
    device: torch.device

    def fit(self) -> Tuned:
        training = self.over(Side.TRAINING, shard_of, self.coder)
        tuning = self.over(Side.TUNING, shard_of, self.coder)
        with reproducibly(self.settings.seed):
            start = copy.deepcopy(self.coder.setup.model.decision).to(self.device).eval().requires_grad_(False)
            model = copy.deepcopy(start)
            epoch = self._descend(model, start, training, tuning)
            return Tuned(model.cpu(), tuned_threshold(model.cpu(), tuning, self.coder.threshold), epoch)

    def _descend(
        self, model: DecisionModel, start: DecisionModel, training: Sequence[Shard], tuning: Sequence[Shard]
    ) -> int:
        # The hidden layer also chooses the principal, so it stays as it is.
        pulls = [(model.words, start.words, _WORD_PULL), (model.linear.weight, start.linear.weight, _NUMBER_PULL)]
        pulls.append((model.linear.bias, start.linear.bias, _NUMBER_PULL))
        optimiser = torch.optim.Adam([weights.requires_grad_() for weights, _, _ in pulls], lr=_RATE)
        is_common = common_words(training, len(model.words), self.settings).to(self.device)
        replayed = self._replayed(start)
        chance, best = random.Random(self.settings.seed), BestEpoch(model)
        least_loss = self._loss(model, tuning)
        best.offer(0, -least_loss)
        passes = -(-_LEAST_STEPS // len(training))
        for epoch in range(1, self.settings.epochs + 1):
            optimiser.param_groups[0]["lr"] = _RATE / epoch / max(len(training) / _LEAST_STEPS, 1) ** 0.5
            for shard in (shard for _ in range(passes) for shard in shuffled(training, chance)):
                prior = sum(pull * (weights - first).square().sum() for weights, first, pull in pulls)
                prior = prior + loss_of(model, chance.choice(replayed)) * _REPLAY_WORTH / _REPLAYED_RECORDS
                own = loss_of(model, self._placed(shard.examples)) if len(shard.examples.right) else 0
                (own + prior / len(training)).backward()
                assert model.words.grad is not None
                model.words.grad *= is_common[:, None]
                optimiser.step()
                optimiser.zero_grad()
            loss = self._loss(model, tuning)
            report(f"Epoch {epoch}: loss {loss:.4f} a tuning record")
            if loss < least_loss * (1 - _LEAST_GAIN):
                least_loss = loss
                best.offer(epoch, -loss)
            elif best.is_overdue(epoch):
                break
        best.restore()
        return best.epoch

    def _replayed(self, start: DecisionModel) -> list[Examples]:
        """Composed records, each with the starting model's own probabilities as its answers."""
        composed = compose(self.coder.catalogue.entries, _REPLAYED_SHARDS * _REPLAYED_RECORDS, self.settings.seed)
        records = [LabelledRecord("", "", text, set(), set(), {}) for text, _ in composed]
        shards = [shard_of(self.coder, records[first::_REPLAYED_SHARDS]) for first in range(_REPLAYED_SHARDS)]
        placed = [self._placed(shard.examples) for shard in shards if len(shard.examples.right)]
        return [examples._replace(right=start(examples.features)[:, 0].sigmoid()) for examples in placed]

    @torch.no_grad()
    def _loss(self, model: DecisionModel, shards: Iterable[Shard]) -> float:
        loss = records = 0.0
        for shard in shards:
            loss += float(loss_of(model, self._placed(shard.examples))) if len(shard.examples.right) else 0
            records += shard.records
        return loss / records

    def _placed(self, examples: Examples) -> Examples:
        features, *rest = examples
        return Examples(
            Features(*(part.to(self.device) for part in features)), *(part.to(self.device) for part in rest)
        )


def common_words(shards: Iterable[Shard], buckets: int, settings: Settings) -> Tensor:
    """Which hashed word features are in enough records and groups for their weights to be changed."""
    records, groups = torch.zeros(buckets, dtype=torch.long), torch.zeros(buckets, dtype=torch.long)
    # A group's records come one after another, so a bucket meets a new group whenever its last one differs.
    last_group = torch.full((buckets,), -1)
    number, current = 0, None
    for shard in shards:
        for group, words in shard.words:
            number, current = number + (group != current), group
            records[words] += 1
            groups[words] += last_group[words] != number
            last_group[words] = number
    return (records >= settings.min_records) & (groups >= settings.min_groups)


@torch.no_grad()
def tuned_threshold(model: DecisionModel, shards: Iterable[Shard], start: float) -> float:
    """Of the thresholds whose F1 is as good as the best's, the nearest to the starting model's."""
    thresholds = torch.cat([torch.tensor([start], dtype=torch.float64), _THRESHOLDS])
    found, given, labels = torch.zeros(len(thresholds)), torch.zeros(len(thresholds)), 0
    for shard in shards:
        reaches = (model(shard.examples.features)[:, 0].sigmoid() >= thresholds[:, None]).float()
        found += reaches @ shard.examples.right
        given += reaches @ shard.examples.weights
        labels += shard.labels
    if labels < _LEAST_LABELS:
        return start
    f1 = 2 * found / (given + labels)
    good = thresholds[f1 >= f1.max() - _LEAST_F1_GAIN]
    return float(good[(good - start).abs().argmin()])
