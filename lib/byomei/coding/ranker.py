"""Ranks a catalogue's codes for terms that it does not spell exactly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from byomei.coding.classifier import NO_DISEASE
from byomei.coding.matrix import Grams
from byomei.coding.search import Search
from byomei.coding.term_model import LONGEST_TERM, TermModel

SEARCHED = 28
_PROPOSED = 4
# Small enough that the gathered name vectors stay in a CPU's cache.
_CPU_BATCH = 32
_GPU_BATCH = 4096


@dataclass
class Names:
    """The searchable terms as tensors, computed once per catalogue and model."""

    gram_vectors: Tensor
    gram_weights: Tensor
    gram_ids: Tensor
    lengths: Tensor
    # Per term: its entry, a number for its code, and that code's class in the classifier.
    entries: Tensor
    codes: Tensor
    classes: Tensor
    # Per class: the term that stands for it when the classifier proposes it, or -1.
    representatives: Tensor

    @classmethod
    @torch.no_grad()
    def build(cls, model: TermModel, keys: Sequence[str], entries: Sequence[int], codes: Sequence[str]) -> "Names":
        windows, gram_ids = model.name_windows(keys)
        grams = model.matrix.encode_names(windows)
        classes = model.classifier.classes_of(codes)
        representatives = [-1] * len(model.prior)
        for term in sorted(range(len(keys)), key=lambda term: (keys[term].isascii(), len(keys[term])), reverse=True):
            if classes[term] != NO_DISEASE and model.classifier.codes[classes[term] - 1] == codes[term]:
                representatives[classes[term]] = term
        return cls(
            grams.vectors.half(),
            grams.weights,
            gram_ids,
            torch.tensor([min(len(key), LONGEST_TERM) for key in keys]),
            torch.tensor(entries),
            torch.from_numpy(np.unique(codes, return_inverse=True)[1]),
            torch.tensor(classes),
            torch.tensor(representatives),
        )

    def to(self, device: torch.device) -> "Names":
        moved = Names(**{name: tensor.to(device) for name, tensor in vars(self).items()})
        # Cosines of unit vectors lose nothing that matters in half precision, but a CPU is slow at it.
        return replace(moved, gram_vectors=moved.gram_vectors.to(torch.half if device.type == "cuda" else torch.float))

    def rows(self, terms: Tensor) -> tuple[Tensor, Tensor]:
        """N-gram positions and their mask, [..., name length, terms], for [..., terms]."""
        lengths = self.lengths[terms]
        longest = int(lengths.max())
        mask = torch.arange(longest, device=terms.device)[:, None] < lengths[..., None, :]
        return self.gram_ids[:, :longest][terms].mT.contiguous(), mask


class Candidates(NamedTuple):
    terms: Tensor
    usable: Tensor
    features: Tensor
    term_features: Tensor


class Ranked(NamedTuple):
    entry: int
    probability: float


class Ranker:
    def __init__(self, model: TermModel, search: Search, names: Names, exhaustive: bool = False) -> None:
        self.model = model
        self.search = search
        self.names = names
        self.exhaustive = exhaustive

    @torch.inference_mode()
    def rank(self, keys: Sequence[str], limit: int) -> list[list[Ranked]]:
        """Per key, its likeliest codes, each as the entry that fits the key best."""
        ranked: list[list[Ranked]] = [[] for _ in keys]
        for positions, candidates in self.candidates(keys):
            entries, probabilities = self._best_codes(candidates, limit)
            for position, *row in zip(positions, entries.tolist(), probabilities.tolist(), strict=True):
                ranked[position] = [Ranked(*found) for found in zip(*row, strict=True) if found[1] > 0]
        return ranked

    def candidates(self, keys: Sequence[str]) -> Iterator[tuple[list[int], Candidates]]:
        """Batches of keys of about one length, as their positions and their scored candidates."""
        device = self.names.gram_ids.device
        order = sorted((position for position, key in enumerate(keys) if key), key=lambda at: len(keys[at]))
        ordered = [keys[position] for position in order]
        if not ordered:
            return
        found = self._search_everything(ordered) if self.exhaustive else self.search.nearest(ordered, SEARCHED)
        terms, cosines = (torch.as_tensor(array).to(device) for array in found)
        start, size = 0, _GPU_BATCH if device.type == "cuda" else _CPU_BATCH
        while start < len(order):
            batch = slice(start, start + size)
            try:
                scored = self._score(ordered[batch], terms[batch], cosines[batch])
            except torch.OutOfMemoryError:
                if size == 1:
                    raise
                size //= 2
                continue
            yield order[batch], scored
            start += size

    def _score(self, keys: Sequence[str], terms: Tensor, cosines: Tensor) -> Candidates:
        names = self.names
        opinion = self.model.classifier(keys)
        proposed = names.representatives[opinion[:, 1:].topk(_PROPOSED).indices + 1]
        usable = cosines > 0
        is_new = ~((names.codes[proposed][:, :, None] == names.codes[terms][:, None]) & usable[:, None]).any(2)
        usable = torch.cat([usable, is_new & (proposed >= 0)], 1)
        terms = torch.cat([terms, proposed.clamp(min=0)], 1)
        cosines = torch.nn.functional.pad(cosines, (0, _PROPOSED))
        scores = self.model.matrix.compare(self._encode(keys), self._grams(), *names.rows(terms))
        return Candidates(terms, usable, *self.model.features(scores, cosines, names.classes[terms], opinion, usable))

    def _grams(self) -> Grams:
        return Grams(self.names.gram_vectors, self.names.gram_weights)

    def _encode(self, keys: Sequence[str]) -> Grams:
        vectors, weights = self.model.encode_texts(keys)
        return Grams(vectors.to(self.names.gram_vectors.dtype), weights)

    def _search_everything(self, keys: Sequence[str]) -> tuple[Tensor, Tensor]:
        """The best terms by the similarity matrix itself, one key and one block of names at a time."""
        names, matrix = self.names, self.model.matrix
        by_length = names.lengths.argsort(stable=True)
        blocks = [names.rows(block) for block in by_length.split(4096)]
        weights = [(names.gram_weights[gram_ids] * mask)[None] for gram_ids, mask in blocks]
        terms, cosines = [], []
        for key in keys:
            text = self._encode([key])
            similarities = matrix.similarities(text.vectors, names.gram_vectors)
            scores = [
                matrix.summarise(similarities[:, :, gram_ids], block_weights, text.weights)[0]
                for (gram_ids, _), block_weights in zip(blocks, weights, strict=True)
            ]
            cosine = torch.from_numpy(self.search.cosines(key)).to(by_length.device)
            match = self.model.match(torch.cat(scores), cosine[by_length], names.classes[by_length])
            best = by_length[match.topk(min(SEARCHED, len(match))).indices]
            terms.append(best)
            cosines.append(cosine[best].clamp(min=1e-6))
        return torch.stack(terms), torch.stack(cosines)

    def _best_codes(self, candidates: Candidates, limit: int) -> tuple[Tensor, Tensor]:
        terms, usable, features, term_features = candidates
        probabilities = self.model(features, term_features, usable)[:, :-1].exp() * usable
        codes = self.names.codes[terms]
        same_code = (codes[:, :, None] == codes[:, None]) & usable[:, None]
        # A name fits if the term holds all of it, and then by how much of the term it spells.
        fit = features[..., 3] + features[..., 7]
        fits_best = fit[:, None].masked_fill(~same_code, -1e4).argmax(2) == torch.arange(len(fit.T), device=fit.device)
        totals = (same_code * probabilities[:, None]).sum(2) * (fits_best & usable)
        best = totals.topk(min(limit, totals.shape[1]))
        return self.names.entries[terms.gather(1, best.indices)], best.values
