"""The paper's training (its section 3.1): one record a batch, its 100 best-scoring wrong names, and Adam."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor, nn

from byomei.coding.matrix import EDGE, Grams, MatrixSettings, SimilarityMatrix
from byomei.coding.paper import PaperCoder, encode_record, winning_columns
from byomei.coding.paper_model import NameWindows, PaperModel, WordedNames
from byomei.coding.paper_words import FIRST_WORD, Vocabulary, words_of
from byomei.text.normalise import term_key
from byomei.training.epochs import BestEpoch, report, reproducibly, shuffled
from byomei.training.metrics import CurvePoint, precision_recall_curve
from byomei.training.settings import PaperSettings, Settings
from byomei.training.shards import LabelledRecord, ShardMap, Side

DIMENSIONS = 128
NEGATIVES = 100
# No threshold worth having lets more names than this through for one record.
_NAMES_SCORED = 200
# The length of an initial embedding. Unrelated n-grams then lie about 6 apart, a usable logit from the first step.
_LENGTH = 3.0

# A record's labels, and the probability of each code that it might get.
Scored = tuple[set[str], dict[str, float]]


class Batch(NamedTuple):
    """A record's distinct n-grams; then its names, positives first, and their features."""

    windows: Tensor
    names: Tensor
    features: Tensor
    positives: int


def initial_model(
    names: WordedNames, word2vec: Mapping[str, Sequence[float]], settings: PaperSettings, seed: int
) -> PaperModel:
    """The vocabulary is the names' words and those of `word2vec`. A word with no vector starts at random."""
    vocabulary = Vocabulary(sorted({word for words in names.words for word in words}.union(word2vec)))
    shape = MatrixSettings(
        len(vocabulary), DIMENSIONS, settings.window, settings.word_weights, int(settings.bigram_feature), False
    )
    with reproducibly(seed), torch.no_grad():
        matrix = SimilarityMatrix(shape)
        matrix.output.bias.zero_()
        table = matrix.embedding.weight
        if len(word2vec) > 1:
            known = sorted(word2vec)
            vectors = torch.from_numpy(np.array([word2vec[word] for word in known], np.float32))
            # On a small corpus word2vec's vectors all point one way, so their mean is taken off.
            table[vocabulary.ids_of(known)] = vectors - vectors.mean(0)
        table.copy_(nn.functional.normalize(table, dim=1) * _LENGTH)
        table[EDGE] = 0
    return PaperModel(vocabulary, matrix)


def mine(coder: PaperCoder, records: list[LabelledRecord]) -> list[Batch]:
    batches = []
    for record in records:
        if words := words_of(record.text):
            windows, features = coder.record_windows(words)[0], coder.features(words)
            logits = coder.logits(windows, features)
            positives = positive_names(coder.names, record, logits)
            ranked = logits.argsort(descending=True, stable=True)
            allowed = sum(len(coder.names.of_code.get(code, ())) for code in record.codes)
            negatives = [
                name
                for name in ranked[: 3 * NEGATIVES + allowed].tolist()
                if coder.names.entries[name].icd10 in _credited(coder.names, record, name) - record.codes
            ]
            chosen = torch.tensor(positives + negatives[:NEGATIVES], dtype=torch.long)
            batches.append(Batch(windows, chosen, features[chosen], len(positives)))
    return [batch for batch in batches if len(batch.names)]


def positive_names(names: WordedNames, record: LabelledRecord, logits: Tensor) -> list[int]:
    """For each code, its name nearest to the label's by edit distance or, where that has none, the best-scoring."""
    positives = []
    for code in sorted(record.codes & names.of_code.keys()):
        own = names.of_code[code]
        if given := term_key(record.names.get(code, "")):
            distances = [Levenshtein.distance(given, term_key(names.entries[name].name)) for name in own]
            positives.append(own[distances.index(min(distances))])
        else:
            positives.append(own[int(logits[own].argmax())])
    return positives


def score(coder: PaperCoder, records: list[LabelledRecord]) -> list[Scored]:
    scored: list[Scored] = []
    for record in records:
        probabilities = torch.zeros(0)
        if words := words_of(record.text):
            probabilities = coder.logits(coder.record_windows(words)[0], coder.features(words)).sigmoid()
        scored.append(scored_codes(coder.names, record, probabilities))
    return scored


def scored_codes(names: WordedNames, record: LabelledRecord, scores: Tensor) -> Scored:
    best = reversed(names.best_of_codes(scores, 0, _NAMES_SCORED))
    return record.codes, {code: score for name, score in best for code in _credited(names, record, name)}


def _credited(names: WordedNames, record: LabelledRecord, name: int) -> set[str]:
    return record.credited(names.entries[name].icd10, names.entries[name].icd10_secondary)


def best_point(scored: Iterable[Scored]) -> CurvePoint:
    """The threshold with the highest micro F1."""
    labelled, predicted = {}, {}
    for number, (codes, probabilities) in enumerate(scored):
        labelled[str(number)], predicted[str(number)] = codes, probabilities
    curve = precision_recall_curve(labelled, predicted)
    return max(curve, key=lambda point: point.f1, default=CurvePoint(0.5, 0, 0, 0))


@dataclass
class PaperFitter:
    names: WordedNames
    over: ShardMap
    settings: Settings
    device: torch.device

    def fit(self, model: PaperModel) -> tuple[PaperCoder, int]:
        """Fits `model` in place. Returns its coder at the best epoch and threshold, and that epoch."""
        windows = NameWindows(self.names, model.vocabulary, model.matrix.settings.window)

        def snapshot() -> PaperCoder:
            return PaperCoder(replace(model), self.names, windows)

        chance, best = random.Random(self.settings.seed), BestEpoch(model.matrix)
        optimiser = torch.optim.Adam(model.matrix.parameters(), fused=True)
        with reproducibly(self.settings.seed):
            coder = snapshot()
            for epoch in range(1, self.settings.epochs + 1):
                shards = self.over(Side.TRAINING, mine, coder)
                model.matrix.to(self.device)
                for shard in shuffled(shards, chance):
                    for batch in shuffled(shard, chance):
                        self._step(model.matrix, windows, batch, optimiser)
                model.matrix.cpu()
                coder = snapshot()
                point = best_point(scored for shard in self.over(Side.TUNING, score, coder) for scored in shard)
                report(f"Epoch {epoch}: F1 {point.f1:.3f} on the tuning records, at threshold {point.threshold:.3f}")
                if best.offer(epoch, point.f1):
                    # Rounded down, so that the code which set the threshold still reaches it.
                    model.threshold = int(point.threshold * 10_000) / 10_000
                elif best.is_overdue(epoch):
                    break
            best.restore()
            return snapshot(), best.epoch

    def _step(
        self, matrix: SimilarityMatrix, windows: NameWindows, batch: Batch, optimiser: torch.optim.Optimizer
    ) -> None:
        right = (torch.arange(len(batch.names), device=self.device) < batch.positives).float()
        logits = batch_logits(matrix, windows, batch)
        nn.functional.binary_cross_entropy_with_logits(logits, right, reduction="sum").backward()
        # The embeddings that rare words share stay as they were drawn, so that they keep nothing of those words.
        assert matrix.embedding.weight.grad is not None
        matrix.embedding.weight.grad[:FIRST_WORD] = 0
        optimiser.step()
        optimiser.zero_grad()


def batch_logits(matrix: SimilarityMatrix, windows: NameWindows, batch: Batch) -> Tensor:
    """Equations 2 to 7. Only the winning columns get a gradient, so only they are encoded with one."""
    device = matrix.output.bias.device
    mask = windows.mask[:, batch.names]
    used, places = windows.grams[:, batch.names].unique(return_inverse=True)
    names = matrix.encode_names(windows.windows[used].to(device))
    record = batch.windows.to(device)
    columns = matrix.encode(record[winning_columns(matrix, encode_record(matrix, record), names.vectors).unique()])
    texts = Grams(columns[None], columns.new_ones(1, len(columns)))
    longest = int(mask.sum(0).max())
    scores = matrix.compare(texts, names, places[None, :longest].to(device), mask[None, :longest].to(device))
    return matrix(scores[0], batch.features.to(device))
