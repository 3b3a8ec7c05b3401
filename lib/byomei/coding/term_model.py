"""The networks that code one term: the similarity matrix, the classifier, and the layer that weighs the two."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from byomei.coding.classifier import NO_DISEASE, CodeClassifier
from byomei.coding.matrix import EDGE, Grams, MatrixSettings, SimilarityMatrix, windows_of
from byomei.text.ngrams import Integers, padded_code_points

# Characters that the model never saw share these ids, so that each still matches itself.
_SPARE_IDS = 512
# The matrix reads this many of a term's last characters, since the head of a Japanese name is its end.
LONGEST_TERM = 24
# Stands in for the classifier's opinion of a code that it does not know.
_UNKNOWN_LOG_PROBABILITY = -4.0


class TermModel(nn.Module):
    def __init__(self, characters: str, codes: Sequence[str]) -> None:
        super().__init__()
        self.characters = characters
        self.matrix = SimilarityMatrix(MatrixSettings(1 + _SPARE_IDS + len(characters)))
        self.classifier = CodeClassifier(codes)
        self.prior = nn.Parameter(torch.zeros(len(codes) + 1))
        self.candidate = nn.Sequential(nn.Linear(10, 32), nn.GELU(), nn.Linear(32, 1))
        self.no_candidate = nn.Sequential(nn.Linear(13, 32), nn.GELU(), nn.Linear(32, 1))
        self._ids = (1 + np.arange(0x10000) % _SPARE_IDS).astype(np.int32)
        self._ids[[ord(character) for character in characters]] = 1 + _SPARE_IDS + np.arange(len(characters))
        self._ids[0] = EDGE

    def character_ids(self, texts: Sequence[str], width: int) -> Integers:
        points = padded_code_points([text[-width:] for text in texts], width)
        return self._ids[np.where(points > 0xFFFF, points % _SPARE_IDS + 0xE000, points)].astype(np.int64)

    def encode_texts(self, texts: Sequence[str], longest: int = LONGEST_TERM) -> Grams:
        ids = torch.from_numpy(self.character_ids(texts, min(max(map(len, texts)), longest))).to(self.prior.device)
        return self.matrix.encode_texts(ids, ids != EDGE)

    def name_windows(self, keys: Sequence[str]) -> tuple[Tensor, Tensor]:
        """The names' distinct windows, and each name's positions among them, filled with its first."""
        ids = torch.from_numpy(self.character_ids(keys, LONGEST_TERM))
        windows = windows_of(ids, self.matrix.settings.window)[ids != EDGE].numpy()
        numbers = windows @ self.matrix.settings.vocabulary_size ** np.arange(windows.shape[1])
        _, first, positions = np.unique(numbers, return_index=True, return_inverse=True)
        gram_ids = torch.zeros_like(ids)
        gram_ids[ids != EDGE] = torch.from_numpy(positions)
        return torch.from_numpy(windows[first]), torch.where(ids != EDGE, gram_ids, gram_ids[:, :1]).int()

    def match(self, scores: Tensor, cosines: Tensor, classes: Tensor) -> Tensor:
        """Equation 7 with the index's cosine and a prior per code."""
        return self.matrix(scores, cosines[..., None]) + self.prior[classes]

    def features(
        self, scores: Tensor, cosines: Tensor, classes: Tensor, opinion: Tensor, usable: Tensor
    ) -> tuple[Tensor, Tensor]:
        """What `forward` weighs, per candidate and per term. `opinion` is the classifier's output."""
        match = self.match(scores, cosines, classes).masked_fill(~usable, -30)
        no_disease = opinion[:, NO_DISEASE]
        disease = opinion[:, 1:].amax(1)
        believed = torch.where(classes == NO_DISEASE, _UNKNOWN_LOG_PROBABILITY, opinion.gather(1, classes)).clamp(-20)
        rivals = ((classes[:, :, None] == classes[:, None]) & usable[:, None]).sum(2).clamp(min=1)
        columns = [match.log_softmax(1).clamp(-20) / 4, believed / 4, (believed - disease[:, None]).clamp(-12, 0) / 4]
        columns += [cosines, cosines - cosines.amax(1, keepdim=True), rivals.log()]
        candidates = torch.cat([torch.stack(columns, -1), scores], -1)
        best = candidates[torch.arange(len(match)), (match + believed).argmax(1)]
        whole = torch.stack([no_disease.clamp(-12) / 4, no_disease.exp(), disease.clamp(-12) / 4], -1)
        return candidates, torch.cat([whole, best], -1)

    def forward(self, candidates: Tensor, whole: Tensor, usable: Tensor) -> Tensor:
        """Log-probabilities, [terms, candidates + 1]. The last is that no candidate is right."""
        logits = self.candidate(candidates).squeeze(-1) + 2 * (candidates[..., 0] + candidates[..., 1])
        among = logits.masked_fill(~usable, -1e4).log_softmax(1)
        none = self.no_candidate(whole)
        return torch.cat([among + nn.functional.logsigmoid(-none), nn.functional.logsigmoid(none)], 1)
