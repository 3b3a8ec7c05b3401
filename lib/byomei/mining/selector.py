"""The default method's classifier: at each place, a softmax over the candidates and "no translation here"."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from byomei.errors import ByomeiError
from byomei.mining.alignment import Links
from byomei.mining.features import FEATURES, Context

FORMAT_VERSION = 1
WEIGHTS = ("hidden", "hidden_bias", "output", "cue_weights")


class Batch(NamedTuple):
    """The spans of many contexts, as arrays."""

    features: np.ndarray  # spans by features
    cues: np.ndarray  # every span's cues, end to end
    cue_counts: np.ndarray  # per span
    span_counts: np.ndarray  # per context

    @classmethod
    def of(cls, contexts: Sequence[Context]) -> "Batch":
        spans = [span for context in contexts for span in context.spans]
        features = np.fromiter(chain.from_iterable(span.features for span in spans), np.float32)
        return cls(
            features.reshape(len(spans), len(FEATURES)),
            np.fromiter(chain.from_iterable(span.cues for span in spans), np.int32),
            np.array([len(span.cues) for span in spans], np.int64),
            np.array([len(context.spans) for context in contexts], np.int64),
        )


def starts(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(counts) - counts


@dataclass(frozen=True)
class Selector:
    """One hidden layer over the features, plus a weight for each cue."""

    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    cue_weights: np.ndarray
    links: Links  # of the corpus that it was trained on: they help where the corpus to mine is small

    def probabilities(self, batch: Batch) -> np.ndarray:
        """One for each span. What a context's spans leave of 1 is the chance that it holds no translation."""
        if not len(batch.features):
            return np.zeros(0)
        scores = np.maximum(batch.features @ self.hidden + self.hidden_bias, 0) @ self.output
        scores = scores + np.add.reduceat(self.cue_weights[batch.cues], starts(batch.cue_counts), dtype=np.float64)
        odds = np.exp(np.minimum(scores, 60))
        return odds / np.repeat(1 + np.add.reduceat(odds, starts(batch.span_counts)), batch.span_counts)

    def save(self, path: Path, language: str) -> None:
        tensors = {name: getattr(self, name) for name in WEIGHTS}
        tensors["links"] = np.frombuffer(zlib.compress(json.dumps(self.links, ensure_ascii=False).encode()), np.uint8)
        path.write_bytes(save(tensors, {"format_version": str(FORMAT_VERSION), "language": language}))

    @classmethod
    def load(cls, path: Path, language: str) -> "Selector":
        try:
            with safe_open(path, "numpy") as file:
                check_selector(path, file.metadata(), language, FORMAT_VERSION)
                links = json.loads(zlib.decompress(file.get_tensor("links").tobytes()))
                return cls(**{name: file.get_tensor(name) for name in WEIGHTS}, links=links)
        except (OSError, SafetensorError, KeyError, TypeError, ValueError, zlib.error) as error:
            raise ByomeiError(f"{path}: not a selector written by `byomei train-selector`") from error


def check_selector(path: Path, header: dict, language: str, newest: int) -> None:
    if int(header["format_version"]) > newest:
        raise ByomeiError(f"{path}: written by a newer byomei (format {header['format_version']}); upgrade to read it")
    if header["language"] != language:
        raise ByomeiError(f"{path}: trained for {header['language']}, not {language}")
