"""The paper's coder: every name against the whole record, with no index, no context and no record decision."""

import copy
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from byomei.catalogue.entries import Catalogue
from byomei.coding.devices import resolve_device
from byomei.coding.exhaustive import score_all_names
from byomei.coding.matrix import Grams, SimilarityMatrix, windows_of
from byomei.coding.paper_model import NameWindows, PaperModel, WordedNames, distinct_rows
from byomei.coding.paper_words import word_spans, words_of
from byomei.coding.results import Code, CodedRecord, Span

# N-grams that are encoded or compared at once, which bounds the memory that a very long record takes.
_BLOCK = 8192
# No table may hold more of a record than it must, and Sudachi makes one word of any run of letters.
_LONGEST_EVIDENCE = 40


class PaperCoder:
    """Holds the names' n-gram embeddings, computed once."""

    def __init__(
        self,
        model: PaperModel,
        names: WordedNames,
        windows: NameWindows,
        device: str = "cpu",
    ) -> None:
        self.model, self.names, self.windows = model, names, windows
        self.model_id, self.threshold = model.model_id, model.threshold
        self._device = resolve_device(device)
        self._matrix = copy.deepcopy(model.matrix).to(self._device).requires_grad_(False)
        vectors, weights = self._matrix.encode_names(windows.windows.to(self._device))
        self._grams = Grams(vectors, weights)
        self._places, self._mask = windows.grams.to(self._device), windows.mask.to(self._device)
        self._placed = {self._device: self}

    @classmethod
    def load(cls, folder: Path, catalogue: Catalogue) -> "PaperCoder":
        model, names = PaperModel.load(folder), WordedNames(catalogue.entries)
        return cls(model, names, NameWindows(names, model.vocabulary, model.matrix.settings.window))

    def to(self, device: str) -> "PaperCoder":
        place = resolve_device(device)
        if place not in self._placed:
            self._placed[place] = PaperCoder(self.model, self.names, self.windows, device)
        return self._placed[place]

    def __reduce__(self) -> tuple[Any, ...]:
        return PaperCoder, (self.model, self.names, self.windows, "cpu")

    def code(self, texts: Iterable[str], threshold: float | None = None, device: str = "cpu") -> list[CodedRecord]:
        """The method finds no mentions and knows no status, so every code is `present`."""
        placed = self.to(device)
        return [
            CodedRecord(placed._codes(text, self.threshold if threshold is None else threshold), []) for text in texts
        ]

    def record_windows(self, words: Sequence[str]) -> tuple[Tensor, Tensor]:
        """A record's distinct n-grams, and which of them stands at each word."""
        ids = torch.tensor(self.model.vocabulary.ids_of(words))
        return distinct_rows(windows_of(ids, self._matrix.settings.window))

    def features(self, words: Sequence[str]) -> Tensor:
        """The f of equation 7, [names, features]."""
        return self.names.bigrams.scores(words)[:, None][:, : self._matrix.settings.extra_features]

    def logits(self, windows: Tensor, features: Tensor) -> Tensor:
        """Equations 2 to 7 for every name, before the sigmoid."""
        vectors = encode_record(self._matrix, windows.to(self._device))[None]
        record = Grams(vectors, vectors.new_ones(vectors.shape[:2]))
        scores = score_all_names(self._matrix, record, self._grams, self._places, self._mask)[0]
        return self._matrix(scores, features.to(self._device)).cpu()

    def _codes(self, text: str, threshold: float) -> list[Code]:
        if not (words := words_of(text)):
            return []
        windows, standing = self.record_windows(words)
        best = self.names.best_of_codes(self.logits(windows, self.features(words)).sigmoid(), threshold)
        vectors, spans = encode_record(self._matrix, windows.to(self._device)), word_spans(text)
        first_word = {window: word for word, window in reversed(list(enumerate(standing.tolist())))}
        codes: list[Code] = []
        for name, probability in best:
            rows = self._grams.vectors[self._places[:, name][self._mask[:, name]]].float()
            columns = {first_word[window] for window in winning_columns(self._matrix, vectors, rows).tolist()}
            entry = self.names.entries[name]
            codes.append(
                Code(
                    **entry._asdict(),
                    modifier_codes=[],
                    status="present",
                    probability=round(probability, 3),
                    is_principal=not codes,
                    evidence=_evidence(text, [spans[column] for column in columns]),
                    model_id=self.model_id,
                )
            )
        return codes


@torch.no_grad()
def encode_record(matrix: SimilarityMatrix, windows: Tensor) -> Tensor:
    return torch.cat([matrix.encode(block) for block in windows.split(_BLOCK)])


@torch.no_grad()
def winning_columns(matrix: SimilarityMatrix, record: Tensor, rows: Tensor) -> Tensor:
    """For each n-gram of a name, the n-gram of the record that gives equation 4 its maximum."""
    maxima = [matrix.similarities(rows, block).max(1) for block in record.split(_BLOCK)]
    block = torch.stack([found.values for found in maxima]).argmax(0)
    return block * _BLOCK + torch.stack([found.indices for found in maxima]).gather(0, block[None])[0]


def _evidence(text: str, spans: list[tuple[int, int]]) -> list[Span]:
    """Words that touch become one span."""
    joined: list[tuple[int, int]] = []
    for begin, end in sorted(spans):
        if joined and begin <= joined[-1][1]:
            begin = joined.pop()[0]
        joined.append((begin, min(end, begin + _LONGEST_EVIDENCE)))
    return [Span(begin, end, text[begin:end]) for begin, end in joined]
