"""The paper's model and its folder, and a catalogue's names as that model reads them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from byomei.catalogue.entries import Entry
from byomei.coding.matrix import EDGE, MatrixSettings, SimilarityMatrix, windows_of
from byomei.coding.model import read_model_folder, write_model_folder
from byomei.coding.paper_words import NgramMatch, Vocabulary, words_of

RECIPE = "paper"


@dataclass
class PaperModel:
    vocabulary: Vocabulary
    matrix: SimilarityMatrix
    threshold: float = 0.5
    card: dict[str, Any] = field(default_factory=dict)
    model_id: str = ""

    @classmethod
    def load(cls, folder: Path) -> "PaperModel":
        description, weights = read_model_folder(folder)
        matrix = SimilarityMatrix(MatrixSettings(**description["matrix"]))
        matrix.load_state_dict(weights)
        vocabulary = Vocabulary(description["vocabulary"])
        return cls(vocabulary, matrix, description["threshold"], description["card"], description["model_id"])

    def save(self, folder: Path) -> None:
        description = {
            "recipe": RECIPE,
            "threshold": self.threshold,
            "matrix": asdict(self.matrix.settings),
            "vocabulary": list(self.vocabulary.ids),
        }
        self.model_id = write_model_folder(folder, description, self.matrix.state_dict(), self.card)


class WordedNames:
    """A catalogue's names in words. A name is known by its position here."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        worded = [(entry, words) for entry in entries if (words := words_of(entry.name))]
        self.entries = [entry for entry, _ in worded]
        self.words = [words for _, words in worded]
        self.bigrams = NgramMatch(self.words, 2)
        self.of_code: dict[str, list[int]] = {}
        for position, entry in enumerate(self.entries):
            self.of_code.setdefault(entry.icd10, []).append(position)

    def best_of_codes(self, scores: Tensor, least: float, most: int | None = None) -> list[tuple[int, float]]:
        """Each code's best name and its score, best first, among the `most` best names that reach `least`."""
        reaching = (scores >= least).nonzero()[:, 0]
        ranked = reaching[scores[reaching].argsort(descending=True, stable=True)][:most]
        best: dict[str, tuple[int, float]] = {}
        for name, score in zip(ranked.tolist(), scores[ranked].tolist(), strict=True):
            best.setdefault(self.entries[name].icd10, (name, score))
        return list(best.values())


class NameWindows:
    """The names' distinct n-grams, [n-grams, window], and each name as positions among them, [name length, names]."""

    def __init__(self, names: WordedNames, vocabulary: Vocabulary, window: int) -> None:
        longest = max(map(len, names.words))
        ids = torch.tensor([vocabulary.ids_of(words) + [EDGE] * (longest - len(words)) for words in names.words]).T
        self.mask = (ids != EDGE).contiguous()
        self.windows, places = distinct_rows(windows_of(ids.T, window).transpose(0, 1)[self.mask])
        self.grams = torch.zeros(ids.shape, dtype=torch.long).masked_scatter(self.mask, places)


def distinct_rows(rows: Tensor) -> tuple[Tensor, Tensor]:
    """In order of first appearance, with each row's position among them. torch.unique takes ten times as long."""
    distinct: dict[tuple[int, ...], int] = {}
    places = [distinct.setdefault(tuple(row), len(distinct)) for row in rows.tolist()]
    return torch.tensor(list(distinct)), torch.tensor(places)
