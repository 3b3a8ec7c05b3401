"""The similarity-matrix scorer (Sawai et al., NTCIR-12). It imports only torch, so it runs on a bare GPU machine.

Equation numbers are the paper's. Sequences are padded with copies of their first n-gram, which no maximum notices,
and a mask gives those copies no weight.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

# The id of what lies beyond a sequence's ends.
EDGE = 0


@dataclass(frozen=True)
class MatrixSettings:
    vocabulary_size: int
    dimensions: int = 64
    window: int = 3
    word_weights: bool = True
    extra_features: int = 1
    # Off, the model is the paper's. On, the convolution is residual, similarity is the cosine,
    # and the text's coverage by the name counts as well as the name's by the text.
    extended: bool = True


class Grams(NamedTuple):
    """N-gram vectors [..., dimensions] and their weights [...]."""

    vectors: Tensor
    weights: Tensor


def windows_of(ids: Tensor, window: int) -> Tensor:
    """[..., length] to [..., length, window]: each id with its neighbours."""
    return nn.functional.pad(ids, (window // 2, window // 2), value=EDGE).unfold(-1, window, 1)


class SimilarityMatrix(nn.Module):
    def __init__(self, settings: MatrixSettings) -> None:
        super().__init__()
        self.settings = settings
        size = settings.dimensions
        self.embedding = nn.Embedding(settings.vocabulary_size, size, padding_idx=None if settings.extended else EDGE)
        self.convolution = nn.Linear(settings.window * size, size, bias=False)
        self.name_weight = nn.Linear(size, 1)
        self.output = nn.Linear((4 if settings.extended else 1) + settings.extra_features, 1)
        nn.init.ones_(self.name_weight.bias)
        nn.init.ones_(self.output.weight)
        if settings.extended:
            self.text_weight = nn.Sequential(nn.Linear(settings.window * size, size), nn.ReLU(), nn.Linear(size, 1))

    def encode(self, windows: Tensor) -> Tensor:
        """Equation 2."""
        embedded = self.embedding(windows)
        vectors = self.convolution(embedded.flatten(-2))
        if self.settings.extended:
            return nn.functional.normalize(embedded[..., self.settings.window // 2, :] + vectors, dim=-1)
        return vectors

    def encode_names(self, windows: Tensor) -> Grams:
        """Equations 2 and 5."""
        vectors = self.encode(windows)
        weights = torch.sigmoid(self.name_weight(vectors)).squeeze(-1)
        return Grams(vectors, weights if self.settings.word_weights else torch.ones_like(weights))

    def encode_texts(self, ids: Tensor, mask: Tensor) -> Grams:
        """From [texts, length], filled with EDGE where `mask` is false."""
        windows = windows_of(ids, self.settings.window)
        windows = torch.where(mask[..., None], windows, windows[:, :1])
        weights = mask.float()
        if self.settings.extended:
            weights = weights * torch.sigmoid(self.text_weight(self.embedding(windows).flatten(-2))).squeeze(-1)
        return Grams(self.encode(windows), weights)

    def similarities(self, texts: Tensor, names: Tensor) -> Tensor:
        """Equation 3, transposed: [..., text length, dimensions] by [..., n-grams, dimensions]."""
        products = texts @ names.mT
        if self.settings.extended:
            return products
        return products.mul_(2).sub_(texts.square().sum(-1, keepdim=True)).sub_(names.square().sum(-1).unsqueeze(-2))

    def summarise(self, matrix: Tensor, name_weights: Tensor, text_weights: Tensor) -> Tensor:
        """Equations 4 and 6: [texts, text length, name length, names] to [texts, names, scores].

        Names lie along the last axis so that both maxima run over contiguous memory.
        """
        scores = self.name_scores(matrix.amax(1), name_weights)
        if not self.settings.extended:
            return scores
        return torch.cat([scores, _coverage(matrix.amax(2), text_weights[..., None])], -1)

    def name_scores(self, maxima: Tensor, weights: Tensor) -> Tensor:
        """Equation 6, from each row's maximum: [..., name length, names] to [..., names, scores]."""
        if self.settings.extended:
            return _coverage(maxima, weights)
        return ((weights * maxima).sum(-2) / (weights > 0).sum(-2).clamp(min=1))[..., None]

    def compare(self, texts: Grams, names: Grams, gram_ids: Tensor, mask: Tensor) -> Tensor:
        """Score each text's own candidates, given as [texts, name length, candidates] positions in `names`."""
        vectors = nn.functional.embedding(gram_ids.flatten(1), names.vectors)
        matrix = self.similarities(texts.vectors, vectors).unflatten(2, gram_ids.shape[1:])
        return self.summarise(matrix, names.weights[gram_ids] * mask, texts.weights)

    def forward(self, scores: Tensor, features: Tensor) -> Tensor:
        """Equation 7, before the sigmoid."""
        return self.output(torch.cat([scores, features], -1)).squeeze(-1)


def _coverage(maxima: Tensor, weights: Tensor) -> Tensor:
    """The weighted mean of the maxima, and (negative) the weight that went unmatched."""
    matched, total = (weights * maxima).sum(-2), weights.sum(-2)
    return torch.stack([matched / (total + 1e-3), matched - total], -1)
