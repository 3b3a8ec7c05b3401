"""Every name against every text, in bounded memory, on a CPU or a GPU. It imports only torch and the scorer."""

from collections.abc import Iterator

import torch
from torch import Tensor

from byomei.coding.matrix import Grams, SimilarityMatrix

# Similarities held at once.
_CPU_CELLS = 1 << 22
_GPU_CELLS = 1 << 31


def score_all_names(matrix: SimilarityMatrix, texts: Grams, names: Grams, gram_ids: Tensor, mask: Tensor) -> Tensor:
    """Equations 3 to 6 for whole records: [texts, names, scores], from [name length, names] positions in `names`.

    Names share most of their n-grams, so each distinct n-gram meets the text once.
    Pass half-precision vectors to use a GPU's tensor cores; the sums stay in float32.
    """
    cells = _GPU_CELLS if names.vectors.is_cuda else _CPU_CELLS
    while True:
        try:
            maxima = _row_maxima(matrix, texts.vectors, names.vectors, cells)
            break
        except torch.OutOfMemoryError:
            if cells <= _CPU_CELLS:
                raise
            cells //= 2
    weights = names.weights[gram_ids] * mask
    return torch.cat([matrix.name_scores(part.float()[:, gram_ids], weights) for part in _blocks(maxima, mask, cells)])


def _row_maxima(matrix: SimilarityMatrix, texts: Tensor, grams: Tensor, cells: int) -> Tensor:
    # A long text goes in pieces, since a maximum of maxima is the same maximum.
    pieces = texts.split(max(cells // (len(texts) * 256), 1), dim=1)
    step = max(cells // pieces[0].shape[:2].numel(), 1)
    maxima = None
    for piece in pieces:
        found = torch.cat([matrix.similarities(piece, block).amax(1) for block in grams.split(step)], 1)
        maxima = found if maxima is None else torch.maximum(maxima, found)
    assert maxima is not None
    return maxima


def _blocks(maxima: Tensor, mask: Tensor, cells: int) -> Iterator[Tensor]:
    return iter(maxima.split(max(cells // (4 * mask.numel()), 1)))
