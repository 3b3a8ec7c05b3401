"""The optimisation loop that every fit shares."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from torch.optim import Optimizer
from tqdm import tqdm

Batch = TypeVar("Batch")


def steps(name: str, batches: Callable[[], Sequence[Batch]], epochs: int, *optimisers: Optimizer) -> Iterator[Batch]:
    """Yields each batch for the caller to back-propagate, then steps. The rate warms up and falls to nothing."""
    groups = [(group, group["lr"]) for optimiser in optimisers for group in optimiser.param_groups]
    for epoch in tqdm(range(epochs), desc=name, unit="epoch", disable=None, leave=False):
        drawn = batches()
        for number, batch in enumerate(drawn):
            done = (epoch + (number + 0.5) / len(drawn)) / epochs
            for group, rate in groups:
                group["lr"] = rate * min(done / 0.03, 1 - done)
            yield batch
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()
