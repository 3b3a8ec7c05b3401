"""Time the review commands, and opening the page in Chromium, on a small run and on a large one.

    python benchmarks/review_page.py [--records 100000] [--coded DIR]

It codes the fictional summaries in corpus/ once, and repeats their rows under new ids.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from deltalake import DeltaTable, write_deltalake
from playwright.sync_api import sync_playwright

from byomei.review.stored import StoredResults

SUMMARIES = Path(__file__).resolve().parents[1] / "corpus" / "summaries.jsonl"
BYOMEI = Path(sys.executable).with_name("byomei")


def repeated(table, copies):
    numbers = pa.array(np.repeat(np.arange(copies), table.num_rows)).cast(pa.string())
    table = pa.concat_tables([table] * copies)
    return table.set_column(0, "record_id", pc.binary_join_element_wise(table["record_id"], numbers, "-"))


def prepare(coded, folder, size):
    records = pa.Table.from_pylist([json.loads(line) for line in SUMMARIES.read_text("utf-8").splitlines()])
    copies = -(-size // records.num_rows)
    pyarrow.csv.write_csv(repeated(records.select(["record_id", "text"]), copies), folder / "records.csv")
    shutil.copytree(coded, folder / "results")
    for name in ("codes", "mentions", "records"):
        rows = repeated(StoredResults(str(coded)).read(name), copies)
        write_deltalake(DeltaTable(folder / "results" / name), rows, mode="overwrite")
    return copies * records.num_rows


def seconds(action, *arguments, **options):
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


def measure(folder, browser):
    commands = {
        "report": "report results --records records.csv",
        "export": "export results",
        "evaluate": "evaluate results --labels codes.csv",
        "audit": "audit results --registered codes.csv",
    }
    times = {
        name: seconds(subprocess.run, [BYOMEI, *line.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        for name, line in commands.items()
    }
    page = browser.new_page()
    times["open the page"] = seconds(page.goto, (folder / "review.html").as_uri())
    times["first search"] = seconds(page.fill, "#search", "肺炎")
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--coded", type=Path, help="the summaries' results from an earlier `byomei code`")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        coded = arguments.coded or Path(scratch, "coded")
        if not arguments.coded:
            subprocess.run([BYOMEI, "code", SUMMARIES, "--out", coded], check=True, stdout=subprocess.DEVNULL)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        runs = []
        for size in (1000, arguments.records):
            folder = Path(tempfile.mkdtemp(dir=scratch))
            count = prepare(coded, folder, size)
            runs.append(measure(folder, browser))
            print(f"{count:,} records: the page has {(folder / 'review.html').stat().st_size / 1e6:.1f} MB")
    small, large = runs
    for name in small:
        print(f"{name:<14}{small[name]:7.2f} s{large[name]:8.2f} s{large[name] / small[name]:7.1f} times")


if __name__ == "__main__":
    main()
