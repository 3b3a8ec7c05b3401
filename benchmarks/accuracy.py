"""Every accuracy figure of the coder, by ../shared/tools/score.py, on rows that the shipped model was not fitted on.

python benchmarks/accuracy.py [--exhaustive]
"""

import argparse
import importlib.util
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean

import torch

from byomei import Coder
from byomei.coding.term_model import TermModel
from byomei.text.normalise import term_key
from byomei.training.default_model import labelled_terms
from byomei.training.keyed_records import corpus_records, read_jsonl

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
FIGURES = (
    "f1",
    "precision",
    "recall",
    "leak",
    "principal",
    "codes_per_sure",
    "confident_precision",
    "confident_recall",
)

specification = importlib.util.spec_from_file_location("score", DATA.parent / "tools" / "score.py")
score = importlib.util.module_from_spec(specification)
specification.loader.exec_module(score)


class WithoutMatrix(TermModel):
    """Ranks the same candidates by the index's cosine, with or without the classifier, and by nothing of the matrix."""

    classifier_weight = 1.0
    cosine_weight = 4.0

    def forward(self, candidates, whole, usable):
        believed, cosines = 4 * candidates[..., 1], candidates[..., 3]
        rivals = candidates[..., 5] * self.classifier_weight
        logits = (self.classifier_weight * believed + self.cosine_weight * cosines - rivals).masked_fill(~usable, -1e4)
        sure = (
            (believed - rivals).masked_fill(~usable, -1e4).logsumexp(1)
            if self.classifier_weight
            else cosines.amax(1).log()
        )
        return torch.nn.functional.pad(logits.log_softmax(1) + sure.clamp(max=0)[:, None], (0, 1))


class NoInexactTerms(TermModel):
    def forward(self, candidates, whole, usable):
        return torch.full((len(usable), usable.shape[1] + 1), -1e4)


def ablated(coder: Coder, kind: type[TermModel], **settings: float) -> Coder:
    terms = coder.setup.model.terms
    changed = kind(terms.characters, terms.classifier.codes)
    changed.load_state_dict(terms.state_dict())
    vars(changed).update(settings)
    return Coder(replace(coder.setup, model=replace(coder.setup.model, terms=changed)), "cpu")


def unfitted_terms() -> list[dict]:
    """Once normalised, some dev terms equal a training term, a master's name or a phrase of our corpus."""
    corpus = ROOT / "corpus"
    fitted = {term.key for term in labelled_terms(DATA, corpus, corpus_records(corpus, DATA))}
    return [row for row in score.read_tsv(DATA / "terms" / "dev.tsv") if term_key(row["term"]) not in fitted]


def predicted_rows(coder: Coder, records: list[dict]) -> list[dict]:
    results = coder.code([record["text"] for record in records])
    return [
        {"record_id": record["record_id"], **asdict(code)}
        for record, result in zip(records, results, strict=True)
        for code in result.codes
    ]


def right_codes(coder: Coder, records: list[dict]) -> set[tuple[str, str]]:
    sure = {(record["record_id"], code) for record in records for item in record["sure"] for code in item["codes"]}
    return sure & {(row["record_id"], row["icd10"]) for row in predicted_rows(coder, records)}


def best_codes(coder: Coder, terms: list[dict]) -> list[dict]:
    found = coder.lookup([row["term"] for row in terms], limit=1)
    return [{"term": row["term"], "icd10": best[0].icd10} for row, best in zip(terms, found, strict=True) if best]


def print_records(title: str, coder: Coder, records: list[dict]) -> None:
    by_genre = score.score_records(records, predicted_rows(coder, records))
    for genre in by_genre if len(by_genre) > 2 else ["all"]:
        print("|", title, "|", genre, "|", " | ".join(str(by_genre[genre][figure]) for figure in FIGURES), "|")


def print_calibration(coder: Coder, records: list[dict]) -> None:
    keys = {record["record_id"]: record for record in records}
    outcomes = []
    for row in predicted_rows(coder, records):
        key = keys[row["record_id"]]
        is_sure = any(row["icd10"] in item["codes"] for item in key["sure"])
        if is_sure or row["icd10"] not in key["possible"]:
            outcomes.append((row["probability"], is_sure))
    for low, high in ((0, 0.6), (0.6, 0.8), (0.8, 0.9), (0.9, 1.01)):
        chances, rights = zip(*(outcome for outcome in outcomes if low <= outcome[0] < high), strict=True)
        print(f"mean probability {fmean(chances):.2f}: {fmean(rights):.2f} of {len(rights)} right")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--exhaustive", action="store_true", help="also compare the index with scoring every name")
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    coder = Coder.load(model=arguments.model)
    claims = Coder.load(model=arguments.model, catalogue=DATA / "masters" / "b_20240601.txt")
    dev, terms = read_jsonl(DATA / "records" / "dev.jsonl"), unfitted_terms()
    fresh = [record for file in sorted(ROOT.glob("corpus/held_out*.jsonl")) for record in read_jsonl(file)]

    print("| records | genre |", " | ".join(FIGURES), "|")
    for title, records in (("dev", dev), ("held out", fresh)):
        print_records(title, coder, records)
        print_records(f"{title}, claims master", claims, records)
    print_calibration(coder, fresh)
    print("terms, claims master:", score.score_terms(terms, best_codes(claims, terms))["accuracy"])

    variants = {
        "exact terms only": ablated(coder, NoInexactTerms),
        "TF-IDF": ablated(coder, WithoutMatrix, classifier_weight=0, cosine_weight=1000),
        "TF-IDF and classifier": ablated(coder, WithoutMatrix),
        "with the similarity matrix (default)": coder,
    }
    exact = {row["term"] for row in best_codes(variants["exact terms only"], terms)}
    inexact = [row for row in terms if row["term"] not in exact]
    print(f"| ranking | all {len(terms)} terms | {len(inexact)} with no exact hit | dev F1 | held-out F1 |")
    for title, variant in variants.items():
        best = best_codes(variant, terms)
        figures = [score.score_terms(rows, best)["accuracy"] for rows in (terms, inexact)]
        figures += [score.score_records(rows, predicted_rows(variant, rows))["all"]["f1"] for rows in (dev, fresh)]
        print("|", title, "|", " | ".join(map(str, figures)), "|")

    if arguments.exhaustive:
        everything = right_codes(Coder.load(model=arguments.model, exhaustive=True), dev + fresh)
        kept = everything & right_codes(coder, dev + fresh)
        print(f"The index finds {len(kept)} of the {len(everything)} right codes that --exhaustive finds")


if __name__ == "__main__":
    main()
