"""The coder: texts in, codes and mentions out, with no Spark."""

import copy
import gc
import hashlib
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from byomei.catalogue.modifiers import Modifiers
from byomei.coding.cues import Cues, read_cues
from byomei.coding.decision import decide
from byomei.coding.devices import resolve_device
from byomei.coding.index import Index, Sources, load_index, program_digest
from byomei.coding.lookup import look_up
from byomei.coding.model import DEFAULT_MODEL, Model, read_description
from byomei.coding.outcome import result_of
from byomei.coding.paper import PaperCoder
from byomei.coding.ranker import Ranker
from byomei.coding.reader import RecordReader
from byomei.coding.results import CodedRecord, Match
from byomei.errors import ByomeiError
from byomei.text.normalise import normalise, term_key

MAX_RECORD_CHARACTERS = 1_000_000
# Records go through in batches of about this much text, so that working memory does not grow with the input.
_BATCH_CHARACTERS = 200_000

FilePath = str | os.PathLike[str]


@dataclass
class SimilarityView:
    """A name's characters (rows) against a text's (columns), with each column's span in the text as given."""

    matrix: NDArray[np.float32]
    rows: list[str]
    columns: list[str]
    spans: list[tuple[int, int]]


@dataclass(frozen=True)
class Setup:
    """All that a coder is made of. It pickles whole, so that an executor needs no file."""

    model: Model
    index: Index
    cues: Cues
    modifiers: Modifiers | None
    threshold: float
    exhaustive: bool
    # A model trained by the paper's recipe codes records in place of `model`, which still serves `lookup`.
    paper: PaperCoder | None = None
    fingerprint: str = ""


class Coder:
    """Codes Japanese clinical records. Make one with `Coder.load`; threads may share it."""

    def __init__(self, setup: Setup, device: str = "auto") -> None:
        self.setup = setup
        self.device = resolve_device(device)
        self.catalogue = setup.index.catalogue
        self.model_id = (setup.paper or setup.model).model_id
        self.threshold = setup.threshold
        self.fingerprint = setup.fingerprint
        terms = setup.model.terms if self.device.type == "cpu" else copy.deepcopy(setup.model.terms).to(self.device)
        self._ranker = Ranker(terms, setup.index.search, setup.index.names.to(self.device), setup.exhaustive)
        self.reader = RecordReader(setup.index, self._ranker, setup.model, setup.cues)
        self._lock = threading.Lock()

    @classmethod
    def load(
        cls,
        catalogue: FilePath | None = None,
        synonyms: FilePath | Sequence[FilePath] | None = None,
        model: FilePath | None = None,
        device: str = "auto",
        *,
        modifiers: FilePath | None = None,
        cues: FilePath | None = None,
        rules: FilePath | None = None,
        threshold: float | None = None,
        exhaustive: bool = False,
    ) -> "Coder":
        """The arguments are those of `byomei code`; with none, the starter catalogue and the shipped model."""
        resolve_device(device)
        if threshold is not None and not 0 <= threshold <= 1:
            raise ByomeiError(f"the threshold is a probability from 0 to 1, not {threshold}")
        synonym_files = [synonyms] if isinstance(synonyms, str | os.PathLike) else synonyms or []
        folder = _path(model) or DEFAULT_MODEL
        is_paper = read_description(folder).get("recipe") == "paper"
        loaded = Model.load(DEFAULT_MODEL if is_paper else folder)
        index = load_index(Sources(_path(catalogue), [Path(file) for file in synonym_files], _path(rules)), loaded)
        modifier_master = Modifiers.read(Path(modifiers)) if modifiers else None
        paper = PaperCoder.load(folder, index.catalogue) if is_paper else None
        threshold = (paper or loaded).threshold if threshold is None else threshold
        setup = Setup(loaded, index, read_cues(_path(cues)), modifier_master, threshold, exhaustive, paper)
        return cls(replace(setup, fingerprint=_fingerprint(setup)), device)

    def to(self, device: str) -> "Coder":
        return self if resolve_device(device) == self.device else Coder(self.setup, device)

    def __reduce__(self) -> tuple[Any, ...]:
        return Coder, (self.setup, "cpu")

    def code(self, texts: Iterable[str]) -> list[CodedRecord]:
        """A result for each text, in order. Many texts in one call are faster than one at a time."""
        results = []
        for batch in _batches(_checked(texts, "code", MAX_RECORD_CHARACTERS)):
            with self._lock, _collector_paused():
                results += self._code_batch(batch)
        return results

    def _code_batch(self, texts: list[str]) -> list[CodedRecord]:
        if self.setup.paper:
            return self.setup.paper.code(texts, self.threshold, str(self.device))
        readings = self.reader.read(texts)
        decide(readings, self.setup.model.decision, self.threshold)
        return [result_of(reading, self.setup.modifiers, self.model_id) for reading in readings]

    def lookup(self, terms: Iterable[str], limit: int = 5) -> list[list[Match]]:
        """For each term, up to `limit` codes, best first. A term that is no disease gets none."""
        if limit < 1:
            raise ByomeiError(f"the limit is 1 or more, not {limit}")
        with _collector_paused():
            return look_up(list(_checked(terms, "lookup", 1000)), self.setup.index, self._ranker, limit)

    @torch.inference_mode()
    def similarity(self, name: str, text: str) -> SimilarityView:
        """The similarity matrix of a name against a text, as in the paper's Figure 2."""
        key, record, terms = term_key(name), normalise(text), self.setup.model.terms
        if not key or not record.text:
            raise ByomeiError("a similarity matrix needs a name and a text")
        rows, columns = (terms.encode_texts([one], len(one)).vectors[0] for one in (key, record.text))
        spans = [record.given_span(offset, offset + 1) for offset in range(len(record.text))]
        return SimilarityView(terms.matrix.similarities(columns, rows).T.numpy(), list(key), list(record.text), spans)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A batch makes many objects and no cycles, and each full collection would walk all of torch for nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _path(file: FilePath | None) -> Path | None:
    return Path(file) if file else None


def _fingerprint(setup: Setup) -> str:
    cues = setup.cues
    patterns = [
        cues.after.expression.pattern,
        cues.before.expression.pattern,
        cues.after.statuses,
        cues.before.statuses,
    ]
    patterns += [(cue.pattern, status, unless.pattern) for cue, status, unless in cues.sentence]
    modifiers = setup.modifiers and sorted(setup.modifiers.codes.items())
    settings = ((setup.paper or setup.model).model_id, setup.index.digest, float(setup.threshold), setup.exhaustive)
    return hashlib.sha256(repr((program_digest(), settings, cues.sections, patterns, modifiers)).encode()).hexdigest()[
        :16
    ]


def _checked(texts: Iterable[str], method: str, limit: int) -> Iterator[str]:
    if isinstance(texts, str):
        raise TypeError(f"{method} takes a list of texts: write {method}([text])")
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"text {number} is {type(text).__name__}, not str")
        if len(text) > limit:
            raise ByomeiError(f"text {number} has {len(text):,} characters, and the limit is {limit:,}")
        yield text


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in texts:
        batch.append(text)
        size += len(text) + 50
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
