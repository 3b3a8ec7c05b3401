"""The index that finds a term's candidates: TF-IDF over character 1- and 2-grams."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sparse_dot_topn import sp_matmul_topn

from byomei.text.ngrams import Integers, hashed_ngrams

_BUCKETS = 1 << 20
# An n-gram such as 性 keeps only the terms in which it weighs most. The rest cost time and never rank.
_POSTINGS_PER_NGRAM = 600

Floats = NDArray[np.float32]


@dataclass
class Search:
    idf: Floats
    postings: csr_matrix

    @classmethod
    def build(cls, keys: Sequence[str]) -> "Search":
        counts = _counts(keys)
        idf = np.log((len(keys) + 1) / (np.bincount(counts.indices, minlength=_BUCKETS) + 1)).astype(np.float32) + 1
        postings = _unit_vectors(counts, idf).T.tocsr()
        for bucket in np.flatnonzero(np.diff(postings.indptr) > _POSTINGS_PER_NGRAM):
            weights = postings.data[postings.indptr[bucket] : postings.indptr[bucket + 1]]
            weights[np.argsort(-weights, kind="stable")[_POSTINGS_PER_NGRAM:]] = 0
        postings.eliminate_zeros()
        return cls(idf, postings)

    def nearest(self, keys: Sequence[str], count: int) -> tuple[Integers, Floats]:
        """Positions and cosines, [keys, count], nearest first. Places left over have a cosine of 0."""
        found = sp_matmul_topn(_unit_vectors(_counts(keys), self.idf), self.postings, top_n=count, sort=True)
        filled = np.arange(count) < np.diff(found.indptr)[:, None]
        positions, cosines = np.zeros(filled.shape, np.int64), np.zeros(filled.shape, np.float32)
        positions[filled], cosines[filled] = found.indices, found.data
        return positions, cosines

    def cosines(self, key: str) -> Floats:
        """The cosine with every term."""
        return (_unit_vectors(_counts([key]), self.idf) @ self.postings).toarray()[0]


def _counts(keys: Sequence[str]) -> csr_matrix:
    owners, buckets = hashed_ngrams(keys, longest=2, buckets=_BUCKETS, edges=False)
    return csr_matrix((np.ones(len(owners), np.float32), (owners, buckets)), shape=(len(keys), _BUCKETS))


def _unit_vectors(counts: csr_matrix, idf: Floats) -> csr_matrix:
    weights = idf[counts.indices]
    owners = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    weights /= np.sqrt(np.bincount(owners, weights**2))[owners].astype(np.float32)
    return csr_matrix((weights, counts.indices, counts.indptr), shape=counts.shape)
