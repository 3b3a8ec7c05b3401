"""Score the stored codes against labels, and write the figures as JSON with two plots.

Example: byomei evaluate results --labels labels.csv
"""

import argparse
import json
from pathlib import Path

from byomei.errors import ByomeiError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", metavar="DIR", help="the folder that `byomei code` wrote")
    add("--labels", metavar="FILE", action="append", required=True, help="record_id, icd10 and, optionally, coder")
    add("--out", metavar="FOLDER", help="where evaluation.json and the plots go (default: DIR/evaluation)")


def run(arguments: argparse.Namespace) -> None:
    from byomei.files.private import private_file
    from byomei.review.stored import StoredResults, each_row
    from byomei.training.evaluation import describe, evaluate
    from byomei.training.labels import read_labels
    from byomei.training.plots import calibration_plot, precision_recall_plot

    if "://" in arguments.results and not arguments.out:
        raise ByomeiError("add --out with a local folder for the figures and plots")
    labels = read_labels(*arguments.labels)
    results = StoredResults(arguments.results)
    record_ids = results.coded_records().keys()
    codes = results.read("codes", ["record_id", "icd10", "icd10_secondary", "probability"], ids=labels.by_coder)
    figures = evaluate(labels, record_ids, each_row(codes), dict(reversed(results.names())))
    print(describe(figures))

    out = Path(arguments.out or Path(arguments.results, "evaluation"))
    with private_file(out / "evaluation.json") as file:
        file.write(json.dumps(figures, ensure_ascii=False, indent=1).encode())
    for name, plot in (("precision-recall.png", precision_recall_plot), ("calibration.png", calibration_plot)):
        with private_file(out / name) as file:
            plot(figures).savefig(file, format="png")
    print(f"\nIn {out}: evaluation.json, precision-recall.png, calibration.png")
