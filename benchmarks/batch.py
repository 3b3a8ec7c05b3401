"""Times `byomei code` as a whole process, beside a Spark job that only tokenises.

python benchmarks/batch.py --records 200000
"""

import argparse
import csv
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

SHARED_RECORDS = Path(__file__).resolve().parents[2] / "shared" / "data" / "records"
BYOMEI = str(Path(sys.executable).with_name("byomei"))
CHARACTERS = 1000


class Cost(NamedTuple):
    seconds: float
    worker_gigabytes: float


def varied_texts(seed: int) -> Iterator[str]:
    """Real sentences, in a new order for each record."""
    files = sorted(SHARED_RECORDS.glob("*.jsonl"))
    if not files:
        sys.exit("this benchmark needs the records at ../shared")
    texts = [json.loads(line)["text"] for file in files for line in file.read_bytes().splitlines()]
    sentences = sorted({sentence for text in texts for sentence in re.findall(r"[^。．\n]{5,}[。．\n]", text)})
    chance = random.Random(seed)
    while True:
        text = ""
        while len(text) < CHARACTERS:
            text += "".join(chance.choices(sentences, k=10))
        yield text[:CHARACTERS]


def write_export(path: Path, records: int, changed_every: int = 0) -> None:
    amendments = varied_texts(seed=1)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["record_id", "text"])
        for number, text in zip(range(records), varied_texts(seed=0), strict=False):
            is_changed = changed_every and number % changed_every == 0
            writer.writerow([f"{number:08}", next(amendments) if is_changed else text])


def worker_bytes(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        if "pyspark.daemon" in process.cmdline():
            return process.memory_info().rss
    return 0


def cost_of(*command: object) -> Cost:
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([str(part) for part in command], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max([peak, *map(worker_bytes, process.children(recursive=True))])
        time.sleep(0.25)
    if process.returncode:
        sys.exit(f"{command[:2]} failed")
    return Cost(time.perf_counter() - started, peak / 1e9)


def measure(records: int) -> list[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        export, tenth = folder / "export.csv", records // 10

        # So that no timed run fetches jars or builds the catalogue's index.
        write_export(export, 1)
        cost_of(BYOMEI, "code", export, "--out", folder / "warm")

        write_export(export, tenth)
        small = cost_of(BYOMEI, "code", export, "--out", folder / "small")
        write_export(export, records)
        baseline = cost_of(sys.executable, Path(__file__).with_name("batch_baseline.py"), export, folder / "tokens")
        first = cost_of(BYOMEI, "code", export, "--out", folder / "results")
        write_export(export, records, changed_every=100)
        night = cost_of(BYOMEI, "code", export, "--out", folder / "results")
    return [
        (
            f"`byomei code`, {records:,} records, against a Spark job that only tokenises",
            f"{baseline.seconds / first.seconds:.2f} of its rate ({first.seconds:.0f} s against"
            f" {baseline.seconds:.0f} s; {records / first.seconds:.0f} records a second)",
        ),
        (
            f"the same, against {tenth:,} records",
            f"{first.seconds / small.seconds:.1f} times as long ({small.seconds:.0f} s); peak per Python worker"
            f" {first.worker_gigabytes:.2f} GB against {small.worker_gigabytes:.2f} GB",
        ),
        (
            "the next night, 1% changed, against the first run",
            f"{night.seconds / first.seconds:.2f} of its time ({night.seconds:.0f} s)",
        ),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=200_000)
    rows = measure(parser.parse_args().records)
    print("| what | result |\n| --- | --- |", *(f"| {what} | {result} |" for what, result in rows), sep="\n")
