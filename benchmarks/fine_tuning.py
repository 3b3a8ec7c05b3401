"""The time and memory that `byomei train` takes, from start to end, as the records grow tenfold.

    python benchmarks/fine_tuning.py [--records 1000]

The records are those of corpus/, repeated, and 3% hold a new abbreviation, so that every stage runs.
The shipped model was fitted on them, so their accuracy says nothing and is not shown.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from byomei.training.keyed_records import corpus_records

ROOT = Path(__file__).resolve().parents[1]


def write_records(corpus, count, path):
    """One file serves as the records and as their labels."""
    chance = random.Random(0)
    characters = 0
    with path.open("w", encoding="utf-8") as file:
        for number, record in enumerate(chance.choices(corpus, k=count)):
            text, codes = record["text"], [item["codes"][0] for item in record["sure"]]
            if chance.random() < 0.03:
                text, codes = f"{text}\nZQXと診断した。", [*codes, "K859"]
            row = {"record_id": f"r{number}", "source": record["record_id"], "text": text, "icd10": " ".join(codes)}
            print(json.dumps(row, ensure_ascii=False), file=file)
            characters += len(text)
    return characters // count


def measure(corpus, count):
    with tempfile.TemporaryDirectory() as scratch:
        records, model = Path(scratch, "records.jsonl"), Path(scratch, "model")
        length = write_records(corpus, count, records)
        options = [records, "--labels", records, "--out", model, "--group-column", "source", "--device", "cpu"]
        started = time.perf_counter()
        job = subprocess.Popen([sys.executable, ROOT / "jobs" / "train_model.py", *options], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(job.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            sys.exit("training failed")
        description = json.loads((model / "model.json").read_bytes())
    print(
        f"{count:,} records of {length} characters: {seconds:.0f} s, driver's Python {usage.ru_maxrss >> 10} MB,",
        f"best epoch {description['card']['best_epoch']}, local terms {description['local_terms']},",
        f"load average {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores",
        flush=True,
    )
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--records", type=int, default=1000, help="the smaller size")
    count = parser.parse_args().records
    corpus = corpus_records(ROOT / "corpus", ROOT.parent / "shared" / "data")
    small, large = measure(corpus, count), measure(corpus, 10 * count)
    print(f"Ten times the records take {large / small:.1f} times as long")


if __name__ == "__main__":
    main()
