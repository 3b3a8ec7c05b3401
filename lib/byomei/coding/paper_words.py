"""Words for the paper's recipe: their ids, and the n-gram matching score of equation 1."""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from scipy.sparse import csr_matrix
from torch import Tensor

from byomei.text.normalise import normalise
from byomei.text.sudachi import words

# Words outside the vocabulary share this many fixed embeddings, by hash. One for all would make them all match.
UNKNOWN_WORDS = 2048
FIRST_WORD = 1 + UNKNOWN_WORDS


def words_of(text: str) -> list[str]:
    return [word for word in words(normalise(text).text) if word.strip()]


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where each of `words_of(text)` stands in the text as given."""
    normal = normalise(text)
    spans = []
    begin = 0
    for word in words(normal.text):
        if word.strip():
            spans.append(normal.given_span(begin, begin + len(word)))
        begin += len(word)
    return spans


class Vocabulary:
    def __init__(self, known: Iterable[str]) -> None:
        self.ids = {word: number for number, word in enumerate(known, FIRST_WORD)}

    def __len__(self) -> int:
        return FIRST_WORD + len(self.ids)

    def ids_of(self, sequence: Iterable[str]) -> list[int]:
        return [self.ids.get(word) or 1 + zlib.crc32(word.encode()) % UNKNOWN_WORDS for word in sequence]


class NgramMatch:
    """The share of each name's word n-grams that a record holds. A name of fewer than n words is one n-gram."""

    def __init__(self, names: Sequence[Sequence[str]], n: int) -> None:
        self._n = n
        self._columns: dict[str, int] = {}
        cells = []
        for row, name in enumerate(names):
            grams = dict.fromkeys(_ngrams(name, min(n, len(name))))
            cells += [(row, self._columns.setdefault(gram, len(self._columns))) for gram in grams]
        rows, columns = np.array(cells).T
        self._sizes = np.bincount(rows).astype(np.float32)
        self._grams = csr_matrix((np.ones(len(cells), np.float32), (rows, columns)))

    def scores(self, record: Sequence[str]) -> Tensor:
        grams = (gram for n in range(1, self._n + 1) for gram in _ngrams(record, n))
        held = np.zeros(len(self._columns), np.float32)
        held[[self._columns[gram] for gram in grams if gram in self._columns]] = 1
        return torch.from_numpy(self._grams @ held / self._sizes)


def _ngrams(sequence: Sequence[str], n: int) -> Iterable[str]:
    return map("\0".join, zip(*(sequence[start:] for start in range(n)), strict=False))
