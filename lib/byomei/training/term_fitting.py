"""Fitting the term model: the classifier and the matrix apart, then their weighing on terms that neither has seen."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from byomei.catalogue.entries import Catalogue
from byomei.coding.classifier import NO_DISEASE, CodeClassifier, ngram_bags, pool
from byomei.coding.lexicon import Lexicon
from byomei.coding.ranker import SEARCHED, Candidates, Names, Ranker
from byomei.coding.search import Search
from byomei.coding.term_model import TermModel
from byomei.training.steps import steps

_HELD_OUT_SHARE = 8


class LabelledTerm(NamedTuple):
    key: str
    # Equally right codes; none for a phrase that is no disease.
    codes: tuple[str, ...]


class TermFitter:
    def __init__(self, catalogue: Catalogue, lexicon: Lexicon, labelled: Sequence[LabelledTerm], seed: int) -> None:
        torch.manual_seed(seed)
        self.random = np.random.default_rng(seed)
        self.keys = list(lexicon.terms)[: lexicon.searchable]
        self.entries = [lexicon.terms[key] for key in self.keys]
        self.codes = [catalogue.entries[entry].icd10 for entry in self.entries]
        self.known = [LabelledTerm(key, (code,)) for key, code in zip(self.keys, self.codes, strict=True)]
        # The catalogue wins a conflict.
        self.labelled = [term for term in labelled if term.key and term.key not in lexicon.terms]
        self.search = Search.build(self.keys)
        counts = Counter("".join(self.keys) + "".join(term.key for term in self.labelled))
        characters = "".join(sorted(c for c, count in counts.items() if count > 1 and ord(c) <= 0xFFFF))
        self.model = TermModel(characters, sorted(set(self.codes)))
        self.classes = {code: number for number, code in enumerate(self.model.classifier.codes, 1)}
        self.labelled = [term for term in self.labelled if all(code in self.classes for code in term.codes)]

    def fit(self) -> TermModel:
        shuffled = self.shuffled(self.labelled)
        held_out, rest = shuffled[::_HELD_OUT_SHARE], [t for n, t in enumerate(shuffled) if n % _HELD_OUT_SHARE]
        self.fit_classifier(rest)
        self.fit_matrix(rest, epochs=6, fresh=True)
        self.fit_weighing(held_out)
        self.fit_classifier(shuffled)
        self.fit_matrix(held_out * 2 + rest, epochs=1, fresh=False)
        return self.model

    def shuffled(self, terms: Sequence[LabelledTerm]) -> list[LabelledTerm]:
        return [terms[position] for position in self.random.permutation(len(terms))]

    def targets(self, terms: Sequence[LabelledTerm]) -> Tensor:
        """Each term's first and last right class."""
        return torch.tensor([[self.classes[t.codes[end]] if t.codes else NO_DISEASE for end in (0, -1)] for t in terms])

    def ranker(self) -> Ranker:
        names = Names.build(self.model, self.keys, self.entries, self.codes)
        return Ranker(self.model, self.search, names.to(torch.device("cpu")))

    def fit_classifier(self, terms: Sequence[LabelledTerm], epochs: int = 6, rate: float = 0.02) -> None:
        classifier = self.model.classifier
        shared = _SharedCodeVectors(classifier)
        nn.init.zeros_(classifier.ngrams)
        nn.init.zeros_(classifier.bias)
        sparse = torch.optim.SparseAdam([classifier.ngrams], lr=rate)
        dense = torch.optim.AdamW([*shared.parameters(), classifier.bias], lr=rate / 4, fused=True)
        examples = self.known + [term for term in terms for _ in range(2 if term.codes else 1)]
        for batch in steps("classifier", lambda: _chunks(self.shuffled(examples), 1024), epochs, sparse, dense):
            buckets, offsets = ngram_bags([term.key for term in batch])
            # An unseen term is made of n-grams of which some are unseen, so the model learns to do without any.
            kept = torch.rand(len(buckets)) > 0.35
            offsets = torch.cat([offsets.new_zeros(1), kept.cumsum(0)])[offsets]
            hidden = nn.functional.dropout(pool(classifier.ngrams, buckets[kept], offsets, sparse=True), 0.15)
            logits = nn.functional.linear(hidden, shared(), classifier.bias)
            targets = self.targets(batch).gather(1, torch.randint(2, (len(batch), 1))).squeeze(1)
            nn.functional.cross_entropy(logits, targets).backward()
        classifier.code_vectors.data = shared().detach()

    def fit_matrix(self, terms: Sequence[LabelledTerm], epochs: int, fresh: bool) -> None:
        model, matrix = self.model, self.model.matrix
        if fresh:
            nn.init.normal_(matrix.embedding.weight, std=0.15)
            nn.init.normal_(matrix.convolution.weight, std=0.01)
            matrix.output.weight.data = torch.tensor([[4.0, 1.0, 4.0, 1.0, 3.0]])
        # Catalogue terms are examples too, each with itself out of the running.
        examples = [term for term in terms if term.codes]
        own = self.random.permutation(len(self.known))
        queries = examples + [self.known[position] for position in own]
        found, cosines = map(torch.from_numpy, self.search.nearest([term.key for term in queries], SEARCHED + 4))
        cosines[len(examples) :][found[len(examples) :] == torch.from_numpy(own)[:, None]] = 0
        names = self.ranker().names
        windows, _ = model.name_windows(self.keys)
        right = (names.classes[found][:, :, None] == self.targets(queries)[:, None]).any(2) & (cosines > 0)
        teaching = (right.any(1) & ~right.all(1)).numpy()
        lengths = names.lengths[found].amax(1).numpy() + np.array([len(term.key) for term in queries]) / 2

        def batches() -> list[np.ndarray]:
            drawn = self.random.random(len(queries)) < np.where(np.arange(len(queries)) < len(examples), 1, 0.2)
            chosen = np.flatnonzero(drawn & teaching)
            by_length = chosen[np.argsort(lengths[chosen] + self.random.random(len(chosen)) * 3)]
            parts = np.array_split(by_length, len(by_length) // 128 + 1)
            return [parts[position] for position in self.random.permutation(len(parts))]

        rate = 0.01 if fresh else 0.002
        optimiser = torch.optim.AdamW([*matrix.parameters(), model.prior], lr=rate, weight_decay=0.02, fused=True)
        for batch in steps("matrix", batches, epochs, optimiser):
            gram_ids, mask = names.rows(found[batch])
            distinct, gram_ids = gram_ids.unique(return_inverse=True)
            texts = model.encode_texts([queries[position].key for position in batch])
            scores = matrix.compare(texts, matrix.encode_names(windows[distinct]), gram_ids, mask)
            logits = model.match(scores, cosines[batch], names.classes[found[batch]])
            _set_loss(logits.masked_fill(cosines[batch] == 0, -1e4).log_softmax(1), right[batch]).backward()

    def fit_weighing(self, terms: Sequence[LabelledTerm], epochs: int = 30) -> None:
        ranker = self.ranker()
        with torch.no_grad():
            batches = list(ranker.candidates([term.key for term in terms]))
        targets = self.targets([terms[position] for positions, _ in batches for position in positions])
        found = Candidates(*(torch.cat(parts) for parts in zip(*(batch for _, batch in batches), strict=True)))
        right = (ranker.names.classes[found.terms][:, :, None] == targets[:, None]).any(2) & found.usable
        right = torch.cat([right, ~right.any(1, keepdim=True)], 1)
        layers = [*self.model.candidate.parameters(), *self.model.no_candidate.parameters()]
        optimiser = torch.optim.AdamW(layers, lr=0.01, weight_decay=0.05)
        for batch in steps("weighing", lambda: torch.randperm(len(right)).split(256), epochs, optimiser):
            output = self.model(found.features[batch], found.term_features[batch], found.usable[batch])
            _set_loss(output, right[batch]).backward()


class _SharedCodeVectors(nn.Module):
    """A code's vector is its own plus its category's and its block's, so that rare codes learn from their kin."""

    def __init__(self, classifier: CodeClassifier) -> None:
        super().__init__()
        levels = [[f"{length}{code[:length]}" for code in ["", *classifier.codes]] for length in (2, 3, 6)]
        groups, positions = np.unique(np.array(levels).T, return_inverse=True)
        self.positions = torch.from_numpy(positions.reshape(-1, len(levels)))
        self.vectors = nn.Parameter(torch.randn(len(groups), classifier.code_vectors.shape[1]) * 0.06)

    def forward(self) -> Tensor:
        return nn.functional.embedding_bag(self.positions, self.vectors, mode="sum")


def _chunks(terms: list[LabelledTerm], size: int) -> list[list[LabelledTerm]]:
    return [terms[start : start + size] for start in range(0, len(terms), size)]


def _set_loss(log_probabilities: Tensor, right: Tensor) -> Tensor:
    """Cross-entropy where any of the right answers will do."""
    return -log_probabilities.masked_fill(~right, -1e4).logsumexp(1).mean()
