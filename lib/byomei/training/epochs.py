"""What both recipes do between epochs: keep the best, stop early, and say how it goes."""

import copy
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from torch import nn

Shard = TypeVar("Shard")

_PATIENCE = 5


class BestEpoch:
    """Keeps a network's weights from the epoch with the highest merit."""

    def __init__(self, network: nn.Module) -> None:
        self._network = network
        self._merit = float("-inf")
        self._weights: dict[str, Any] = {}
        self.epoch = 0

    def offer(self, epoch: int, merit: float, margin: float = 0) -> bool:
        """Whether this epoch is the best so far, by more than `margin`."""
        if merit > self._merit + margin:
            self.epoch, self._merit, self._weights = epoch, merit, copy.deepcopy(self._network.state_dict())
        return self.epoch == epoch

    def is_overdue(self, epoch: int) -> bool:
        return epoch - self.epoch >= _PATIENCE

    def restore(self) -> None:
        self._network.load_state_dict(self._weights)


def shuffled(shards: Sequence[Shard], chance: random.Random) -> Iterator[Shard]:
    """One shard in memory at a time."""
    return (shards[position] for position in chance.sample(range(len(shards)), len(shards)))


@contextmanager
def reproducibly(seed: int) -> Iterator[None]:
    """One thread adds in one order, and the batches are too small to gain from more."""
    threads, was_deterministic = torch.get_num_threads(), torch.are_deterministic_algorithms_enabled()
    torch.set_num_threads(1)
    if torch.cuda.is_available():
        torch.use_deterministic_algorithms(True, warn_only=True)
    torch.manual_seed(seed)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        if torch.cuda.is_available():
            torch.use_deterministic_algorithms(was_deterministic)


def report(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
