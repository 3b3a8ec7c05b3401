"""The paper's Tables 2 and 3 on ../shared/data/records/dev.jsonl, beside the default model.

    python benchmarks/paper.py [--training 203] [--tuning 50] [--epochs 3] [--windows 1 3 5]

Each model is fitted on records of corpus/, and takes its epoch and threshold from other records of it.
Nothing is fitted or chosen on dev.jsonl. The figures are those of ../shared/tools/score.py.
"""

import argparse
import itertools
import random
import runpy
import time
from pathlib import Path

import pandas as pd
import torch

from byomei import Coder
from byomei.coding.paper_model import WordedNames
from byomei.coding.paper_words import NgramMatch, words_of
from byomei.spark.session import start_session
from byomei.spark.training_word2vec import word_vectors
from byomei.training.keyed_records import corpus_records, read_jsonl
from byomei.training.paper_fitting import PaperFitter, best_point, initial_model, scored_codes
from byomei.training.settings import PaperSettings, Settings
from byomei.training.shards import LabelledRecord, Side

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


def labelled(record):
    names = {item["codes"][0]: item.get("name", "") for item in record["sure"]}
    # The scorer neither rewards nor charges a possible code, so neither does training.
    unsure = {code[:3] for code in record["possible"]}
    return LabelledRecord(record["record_id"], record["record_id"], record["text"], set(names), unsure, names)


def figures(dev, predictions):
    """`predictions` has, for each record, things with an icd10 and an icd10_secondary."""
    rows = [
        {"record_id": record["record_id"], "icd10": one.icd10, "icd10_secondary": one.icd10_secondary}
        for record, predicted in zip(dev, predictions, strict=True)
        for one in predicted
    ]
    scores = runpy.run_path(str(SHARED / "tools" / "score.py"))["score_records"](dev, rows)["all"]
    return "F1 {f1:.3f}  precision {precision:.3f}  recall {recall:.3f}  leak {leak:.3f}".format(**scores)


def baseline(names, n, tuning, texts):
    match = NgramMatch(names.words, n)
    point = best_point(scored_codes(names, record, match.scores(words_of(record.text))) for record in tuning)
    found = (names.best_of_codes(match.scores(words_of(text)), point.threshold) for text in texts)
    return [[names.entries[name] for name, _ in best] for best in found]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--training", type=int, default=203, help="records to fit on (default: the paper's number)")
    parser.add_argument("--tuning", type=int, default=50, help="records to choose the epoch and threshold on")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--windows", type=int, nargs="+", default=[1, 3, 5])
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    settings = Settings(epochs=arguments.epochs)

    dev = read_jsonl(SHARED / "data" / "records" / "dev.jsonl")
    texts = [record["text"] for record in dev]
    corpus = [labelled(record) for record in corpus_records(ROOT / "corpus", SHARED / "data") if "text" in record]
    random.Random(settings.seed).shuffle(corpus)
    tuning, rest = corpus[: arguments.tuning], corpus[arguments.tuning :]
    sides = {Side.TUNING: tuning, Side.TRAINING: rest[: arguments.training]}
    default = Coder.load(device="cpu")
    names = WordedNames(default.catalogue.entries)
    print(f"{len(sides[Side.TRAINING])} records to fit on, {len(tuning)} to tune on, {len(dev)} to score")
    print(f"default model {default.model_id}  {figures(dev, [result.codes for result in default.code(texts)])}")
    for n in (1, 2, 3, 4):
        print(f"Table 2  n={n}  {figures(dev, baseline(names, n, tuning, texts))}", flush=True)

    text = pd.DataFrame([record[:3] for record in rest], columns=["record_id", "group", "text"])
    vectors = word_vectors(start_session("byomei benchmark").createDataFrame(text), settings)
    print(f"word2vec: {len(vectors)} words from {len(rest)} records")
    fitter = PaperFitter(names, lambda side, work, tool: [work(tool, sides[side])], settings, default.device)
    for shape in itertools.starmap(PaperSettings, itertools.product(arguments.windows, (True, False), (True, False))):
        coder, epoch = fitter.fit(initial_model(names, vectors, shape, settings.seed))
        print(
            f"Table 3  window={shape.window} weights={shape.word_weights:d} 2-gram={shape.bigram_feature:d}",
            f" {figures(dev, [result.codes for result in coder.code(texts)])}  epoch {epoch}",
            flush=True,
        )
    print(f"{time.process_time():.0f} CPU seconds, besides Spark's")


if __name__ == "__main__":
    main()
