"""A term's ICD code from its character n-grams alone. It knows what no name spells out: 足がつる is こむら返り."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from byomei.text.ngrams import hashed_ngrams

NO_DISEASE = 0
BUCKETS = 1 << 16
DIMENSIONS = 160


def ngram_bags(keys: Sequence[str]) -> tuple[Tensor, Tensor]:
    """The keys' n-gram buckets, and where each key's begin."""
    owners, buckets = hashed_ngrams(keys, longest=3, buckets=BUCKETS, edges=True)
    return torch.from_numpy(buckets), torch.from_numpy(np.searchsorted(owners, np.arange(len(keys))))


class CodeClassifier(nn.Module):
    def __init__(self, codes: Sequence[str]) -> None:
        super().__init__()
        self.codes = list(codes)
        self._classes = {code[:length]: number for length in (3, 4) for number, code in enumerate(codes, 1)}
        self._classes |= {code: number for number, code in enumerate(codes, 1)}
        self.ngrams = nn.Parameter(torch.zeros(BUCKETS, DIMENSIONS))
        self.code_vectors = nn.Parameter(torch.zeros(len(codes) + 1, DIMENSIONS))
        self.bias = nn.Parameter(torch.zeros(len(codes) + 1))

    def classes_of(self, codes: Sequence[str]) -> list[int]:
        """Each code's class, or that of a neighbour in its category; NO_DISEASE for an unknown category."""
        classes = self._classes
        return [classes.get(code) or classes.get(code[:4]) or classes.get(code[:3], NO_DISEASE) for code in codes]

    def forward(self, keys: Sequence[str]) -> Tensor:
        """Log-probabilities, [keys, classes]."""
        buckets, offsets = (tensor.to(self.bias.device) for tensor in ngram_bags(keys))
        hidden = pool(self.ngrams, buckets, offsets)
        return torch.addmm(self.bias, hidden, self.code_vectors.T).log_softmax(1)


def pool(table: Tensor, buckets: Tensor, offsets: Tensor, sparse: bool = False) -> Tensor:
    """Sum over the root of the count, so that a long term is surer than a short one, but not by its length."""
    counts = torch.diff(offsets, append=offsets.new_tensor([len(buckets)])).clamp(min=1)
    return nn.functional.embedding_bag(buckets, table, offsets, mode="sum", sparse=sparse) / counts.sqrt()[:, None]
