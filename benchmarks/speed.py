"""Every speed figure beside its baseline, in one run.

python benchmarks/speed.py                 # all rows; about 12 minutes on two cores
python benchmarks/speed.py --records 0     # without the Spark rows
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import scorer
import torch

from byomei import Coder
from byomei.text.normalise import term_key
from byomei.text.sudachi import tokenizer

DATA = scorer.SHARED / "data"
REPEATS = 5
# Dense scoring takes minutes on all the records, and its cost is per character, so it is timed on every nth.
DENSE_STEP = 15


def seconds(work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_fresh_process(function):
    """So that no cache, compiled pattern or allocated page is left from an earlier measurement."""
    with ProcessPoolExecutor(1, get_context("spawn"), torch.set_num_threads, (1,)) as pool:
        return pool.submit(function).result()


def records() -> list[str]:
    lines = (DATA / "records/unlabelled.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line)["text"] for line in lines]


def time_coding() -> tuple[float, float]:
    texts, tokenize, coder = records(), tokenizer().tokenize, Coder.load(device="cpu")

    def sudachi():
        for text in texts:
            [(word.normalized_form(), word.begin()) for word in tokenize(text)]

    return min(seconds(sudachi), seconds(sudachi)), seconds(lambda: coder.code(texts))


def time_dense() -> float:
    texts = records()
    sample = texts[::DENSE_STEP]
    taken, _ = scorer.score(scorer.tokenised(Coder.load(device="cpu"), sample), "cpu", torch.float32, batch=1)
    return taken * sum(map(len, texts)) / sum(map(len, sample))


def time_lookup() -> tuple[int, float, float]:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.neighbors import NearestNeighbors

    with (DATA / "terms/dev.tsv").open(encoding="utf-8") as file:
        terms = [row["term"] for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)]
    coder = Coder.load(device="cpu")
    lexicon = coder.setup.index.lexicon
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, 2))
    neighbours = NearestNeighbors(n_neighbors=1, metric="cosine")
    neighbours.fit(vectorizer.fit_transform(list(lexicon.terms)[: lexicon.searchable]))
    baseline = seconds(lambda: neighbours.kneighbors(vectorizer.transform(map(term_key, terms))))
    return len(terms), baseline, seconds(lambda: coder.lookup(terms))


def time_explain() -> tuple[float, float]:
    baseline = [sys.executable, "-c", "import torch, sudachipy; sudachipy.Dictionary().tokenizer()"]
    explain = [
        str(Path(sys.executable).with_name("byomei")),
        "explain",
        "胃癌を認めた。病変は前庭部。心源性脳塞栓の疑い。",
    ]

    def run(command):
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True))

    run(explain)
    return medians([(run(baseline), run(explain)) for _ in range(REPEATS)])


def medians(rows):
    return tuple(statistics.median(column) for column in zip(*rows, strict=True))


def measure() -> list[tuple[str, str]]:
    count = len(records())
    sudachi, coding = medians([in_fresh_process(time_coding) for _ in range(REPEATS)])
    dense = in_fresh_process(time_dense)
    imports, explain = time_explain()
    terms, neighbours, lookup = in_fresh_process(time_lookup)
    return [
        (
            "Coder.code against Sudachi alone",
            f"{sudachi / coding:.2f} of its rate ({count / coding:,.0f} and {count / sudachi:,.0f} records a second)",
        ),
        (
            "Coder.code against dense scoring",
            f"{dense / coding:.0f} times its rate ({count / dense:.1f} records a second)",
        ),
        (
            "byomei explain against torch and Sudachi",
            f"{explain / imports:.2f} times as long ({explain:.2f} s and {imports:.2f} s)",
        ),
        (
            "Coder.lookup against TF-IDF neighbours",
            f"{neighbours / lookup:.1f} times its rate ({terms / lookup:,.0f} and {terms / neighbours:,.0f} a second)",
        ),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--records", type=int, default=200_000, help="records for the Spark rows; 0 skips them")
    arguments = parser.parse_args()
    for row in measure():
        print(*row, sep=": ", flush=True)
    if arguments.records:
        import batch

        for row in batch.measure(arguments.records):
            print(*row, sep=": ")
