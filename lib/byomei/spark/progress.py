"""A progress bar for work that executors count."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pyspark import Accumulator, SparkContext
from tqdm import tqdm


@contextmanager
def progress_bar(context: SparkContext, total: int, unit: str) -> Iterator["Accumulator[int]"]:
    """Yields the counter for executors to add to. The bar shows on a terminal only, so cron's mail stays short."""
    done = context.accumulator(0)
    finished = threading.Event()

    def follow() -> None:
        with tqdm(total=total, unit=f" {unit}", disable=None, leave=False) as bar:
            while not finished.wait(0.5):
                bar.update(min(done.value, total) - bar.n)

    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    try:
        yield done
    finally:
        finished.set()
        follower.join()
