"""Labelled records in shards: small batches that are the same however the input was cut up."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from typing import Any, NamedTuple, Protocol, TypeVar

Tool = TypeVar("Tool")
Result = TypeVar("Result")

# On average. A shard has at most twice as many.
SHARD_RECORDS = 64
_SHARD_CHARACTERS = 400_000


class Side(StrEnum):
    TRAINING = "training"
    # Held out, to choose the epoch and the threshold.
    TUNING = "tuning"
    # Held out from that too, for the figures.
    TEST = "test"


class LabelledRecord(NamedTuple):
    record_id: str
    group: str
    text: str
    codes: set[str]
    # Categories in which a label is not in the catalogue. Other codes in them are neither right nor wrong.
    unsure: set[str]
    # The disease names that the labels give, by code.
    names: dict[str, str]

    def credited(self, icd10: str, secondary: str | None) -> set[str]:
        """What a predicted code counts as: the labelled halves of a dagger-asterisk pair, else itself, or nothing."""
        return self.codes & {icd10, secondary} or (set() if icd10[:3] in self.unsure else {icd10})


class ShardMap(Protocol):
    """Applies `work` to `tool` and each shard of a side, wherever the records are. A group's records stay in a row."""

    def __call__(
        self, side: Side, work: Callable[[Tool, list[LabelledRecord]], Result], tool: Tool, /
    ) -> Sequence[Result]: ...


def in_shards(records: Iterable[LabelledRecord]) -> Iterator[list[LabelledRecord]]:
    shard: list[LabelledRecord] = []
    characters = 0
    for record in records:
        shard.append(record)
        characters += len(record.text)
        if len(shard) >= 2 * SHARD_RECORDS or characters >= _SHARD_CHARACTERS:
            yield shard
            shard, characters = [], 0
    if shard:
        yield shard


class Spill(Sequence[Any]):
    """Pickled results in the order of their keys, in a private file that has no name and goes with the process."""

    def __init__(self, pickles: Iterable[tuple[Any, bytes]]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        starts = {}
        for key, content in pickles:
            starts[key] = self._file.tell()
            self._file.write(content)
        self._starts = [starts[key] for key in sorted(starts)]

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, position: Any) -> Any:
        self._file.seek(self._starts[position])
        return pickle.load(self._file)

    def __del__(self) -> None:
        self._file.close()
