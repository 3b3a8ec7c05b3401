"""Fitting the record decision to a hospital's labels, without forgetting what the starting model knew."""

import copy
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from byomei.coding.coder import Coder
from byomei.coding.decision import DecisionModel, judged
from byomei.coding.diagnoses import standing
from byomei.coding.features import Features, features_of
from byomei.training.composed import compose
from byomei.training.decision_fitting import Examples, loss_of
from byomei.training.epochs import BestEpoch, report, reproducibly, shuffled
from byomei.training.local_terms import LocalTerm
from byomei.training.settings import Settings
from byomei.training.shards import LabelledRecord, ShardMap, Side

# The pull towards the starting weights is a prior: it is the same for any number of records, so more records outweigh
# it. A weight on a word or a code bears on few records; one on a number bears on all, so it is held harder.
_WORD_PULL, _WORD_RATE = 3.0, 0.02
_NUMBER_PULL, _NUMBER_RATE = 150.0, 0.005
_LEAST_STEPS = 32
_REPLAYED_SHARDS = 16
_REPLAYED_RECORDS = 48
# The replay counts as much as this many records, all told.
_REPLAY_WORTH = 500
# A local term is rehearsed this often, in words that give the decision little else to go on.
_REHEARSALS = 32
_MOST_REHEARSED = 32
_LONGEST_CONTROL = 5
_PASSING_MENTIONS = ("{}の増悪。", "今回は{}で受診。", "{}もあり。", "また{}がみられた。", "{}、", "{}の経過をみた。")
# A gain in the tuning loss of less than this share is no reason to go on.
_LEAST_GAIN = 0.005
# Fewer tuning labels than this cannot show whether a general change helps. The threshold then stays as it is, and
# the records count in proportion.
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
    # Terms that `coder` has just been given, commonest first.
    learned: Sequence[LocalTerm]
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
        words, numbers = model.words.requires_grad_(), list(model.linear.requires_grad_().parameters())
        optimiser = torch.optim.Adam([{"params": [words], "lr": _WORD_RATE}, {"params": numbers, "lr": _NUMBER_RATE}])
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 / (1 + step / _LEAST_STEPS) ** 0.5)
        is_common = common_words(training, len(words), self.settings).to(self.device)
        trust = min(sum(shard.labels for shard in tuning) / _LEAST_LABELS, 1)
        chance, best = random.Random(self.settings.seed), BestEpoch(model)
        replayed = self._replayed(start, chance)
        passes = -(-_LEAST_STEPS // len(training))
        for epoch in range(1, self.settings.epochs + 1):
            for step, shard in enumerate(shard for _ in range(passes) for shard in shuffled(training, chance)):
                replay = loss_of(model, replayed[step % len(replayed)]) * _REPLAY_WORTH / _REPLAYED_RECORDS
                own = loss_of(model, self._placed(shard.examples)) if len(shard.examples.right) else 0
                (trust * own + (_pull(model, start) + replay) / len(training)).backward()
                assert words.grad is not None
                words.grad *= is_common[:, None]
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
            loss = self._loss(model, tuning)
            report(f"Epoch {epoch}: loss {loss:.4f} a tuning record")
            if not best.offer(epoch, -loss, margin=loss * _LEAST_GAIN) and best.is_overdue(epoch):
                break
        best.restore()
        return best.epoch

    def _replayed(self, start: DecisionModel, chance: random.Random) -> list[Examples]:
        """Composed records, whose answers are the starting model's own probabilities and the learned terms."""
        composed = compose(self.coder.catalogue.entries, _REPLAYED_SHARDS * _REPLAYED_RECORDS, self.settings.seed)
        texts = [text for text, _ in composed]
        records = [LabelledRecord("", "", text, set(), set(), {}) for text in texts]
        current = [text for text in texts if "既往歴" not in text]
        names = [entry.name for entry in self.coder.catalogue.entries if len(entry.name) <= _LONGEST_CONTROL]
        for term in self.learned[:_MOST_REHEARSED]:
            for _ in range(_REHEARSALS):
                before, after = ("\n".join(chance.sample(current, chance.randint(0, 3))) for _ in range(2))
                mention = chance.choice(_PASSING_MENTIONS)
                # The same words around any other name keep their meaning, so the credit goes to the term.
                for name, codes in ((term.term, {term.code}), (chance.choice(names or [""]), set())):
                    text = f"{before}\n{mention.format(name)}\n{after}"
                    records.append(LabelledRecord("", "", text, codes, set(), {}))
        shards = [shard_of(self.coder, records[first::_REPLAYED_SHARDS]) for first in range(_REPLAYED_SHARDS)]
        placed = [self._placed(shard.examples) for shard in shards if len(shard.examples.right)]
        return [one._replace(right=one.right.maximum(start(one.features)[:, 0].sigmoid())) for one in placed]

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


def _pull(model: DecisionModel, start: DecisionModel) -> Tensor:
    numbers = zip(model.linear.parameters(), start.linear.parameters(), strict=True)
    drift = sum((now - first).square().sum() for now, first in numbers)
    return _WORD_PULL * (model.words - start.words).square().sum() + _NUMBER_PULL * drift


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
        probabilities, _ = judged(model(shard.examples.features), shard.examples.records)
        reaches = (probabilities >= thresholds[:, None]).float()
        found += reaches @ shard.examples.right
        given += reaches @ shard.examples.weights
        labels += shard.labels
    if labels < _LEAST_LABELS:
        return start
    f1 = 2 * found / (given + labels)
    good = thresholds[f1 >= f1.max() - _LEAST_F1_GAIN]
    return float(good[(good - start).abs().argmin()])
