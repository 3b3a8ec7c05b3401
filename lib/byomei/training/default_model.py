"""Rebuilds the shipped model: python -m byomei.training.default_model ../shared/data corpus

It is fitted on the public training terms and on our corpus. The dev files and corpus/held_out*.jsonl stay unseen.
"""

import argparse
from collections import Counter
from pathlib import Path

import torch

from byomei.catalogue.masters import read_catalogue
from byomei.coding.coder import Coder
from byomei.coding.decision import DecisionModel
from byomei.coding.index import Sources, read_sources
from byomei.coding.lexicon import Lexicon
from byomei.coding.model import DEFAULT_MODEL, Model
from byomei.coding.phrases import PhraseReader
from byomei.coding.scattered import ScatteredModel
from byomei.coding.term_model import TermModel
from byomei.coding.topic import Topic
from byomei.coding.words import PHRASE
from byomei.files.tables import read_table
from byomei.text.normalise import normalise, term_key
from byomei.training.composed import compose, compose_scattered, compose_terms
from byomei.training.decision_fitting import examples_of, fit_decision
from byomei.training.keyed_records import KeyedRecord, answer_of, corpus_records
from byomei.training.scattered_fitting import fit_scattered
from byomei.training.term_fitting import LabelledTerm, TermFitter

_SEED = 0
_COMPOSED = 1200
_COMPOSED_SCATTERED = 200
_LEAST_CODED_ENDINGS = 4
_THRESHOLD = 0.45
_CREDIT = (
    "Fitted on 万病辞書 (NAIST, CC BY 4.0), on the names of the MEDIS and claims masters, on model-labelled records "
    "from JMED-LLM (NAIST, CC BY 4.0) and MedRECT (Preferred Networks, CC BY 4.0), and on model-written records."
)


def labelled_terms(data: Path, corpus: Path, records: list[KeyedRecord]) -> list[LabelledTerm]:
    pairs = [
        (row["term"], row["icd10"].split(","))
        for path in (data / "terms" / "train.tsv", corpus / "terms.tsv")
        for row in read_table(path, {"term": (), "icd10": ()})
    ]
    master = read_catalogue(next(data.glob("masters/b_*"))).entries
    pairs += [(entry.name, [entry.icd10]) for entry in master]
    pairs += [(term, [code]) for term, code in compose_terms(master, _SEED)]
    pairs += [(item["name"], item["codes"][:1]) for record in records for item in record["sure"] if "name" in item]
    return list(dict.fromkeys(LabelledTerm(term_key(term), tuple(filter(None, codes))) for term, codes in pairs))


def other_phrases(lexicon: Lexicon, labelled: list[LabelledTerm], records: list[KeyedRecord]) -> list[LabelledTerm]:
    """Drugs, tests, organs and everyday words: the records' commoner phrases that end as no coded term does."""
    endings = Counter(term.key[-2:] for term in labelled if term.codes)
    known, reader = {term.key for term in labelled}, PhraseReader(lexicon)
    seen = Counter(phrase for record in records for phrase in set(PHRASE.findall(normalise(record["text"]).text)))
    keys = {term_key(phrase) for phrase, count in seen.items() if count > 1 and not any(reader.find(phrase))} - known
    return [LabelledTerm(key, ()) for key in sorted(keys) if endings[key[-2:]] < _LEAST_CODED_ENDINGS]


def fit_record_stages(terms: TermModel, records: list[KeyedRecord], out: Path) -> Model:
    model = Model(terms, ScatteredModel(), Topic(), DecisionModel(), _THRESHOLD)
    # Read back, so that these stages are fitted to the term model as it is stored.
    model.save(out)
    coder = Coder.load(model=out, device="cpu")
    model = coder.setup.model
    examples = [(record["text"], answer_of(record)) for record in records]
    model.topic.fit(coder.reader.read_by_rules([text for text, _ in examples]), model.terms.classifier)
    entries = coder.catalogue.entries
    texts, answers = zip(*examples, *compose_scattered(entries, _COMPOSED_SCATTERED, _SEED), strict=True)
    fit_scattered(model.scattered, coder.reader, texts, answers)
    texts, answers = zip(*examples, *compose(entries, _COMPOSED, _SEED), strict=True)
    model.decision = fit_decision(examples_of(coder.reader.read(texts), answers), _SEED)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with terms/, masters/ and records/")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--out", type=Path, default=DEFAULT_MODEL)
    parser.add_argument("--keep-terms", action="store_true", help="refit only the record stages, after a cue edit")
    arguments = parser.parse_args()
    # One thread adds in one order, so the seed reproduces the weights.
    torch.set_num_threads(1)
    records = corpus_records(arguments.corpus, arguments.data)
    labelled = labelled_terms(arguments.data, arguments.corpus, records)
    if arguments.keep_terms:
        terms = Model.load(arguments.out).terms
    else:
        catalogue, lexicon = read_sources(Sources(), {})
        terms = TermFitter(catalogue, lexicon, labelled + other_phrases(lexicon, labelled, records), _SEED).fit()
    model = fit_record_stages(terms, records, arguments.out)
    counts = {
        "labelled_terms": len(labelled),
        "records": len(records),
        "composed_records": _COMPOSED + _COMPOSED_SCATTERED,
    }
    model.card = {"credit": _CREDIT, "data": counts, "seed": _SEED, "figures": "docs/accuracy.md"}
    model.save(arguments.out)
    print(f"Model {model.model_id} is in {arguments.out}")


if __name__ == "__main__":
    main()
