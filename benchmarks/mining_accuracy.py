"""Every mining method on the dev terms of ../shared/data/snippets, scored by ../shared/tools/score.py.

    python benchmarks/mining_accuracy.py [--methods aligned] [--sample-pairs 100]

The terms are also scored in two halves. Errors in the open half were studied while the default was built.
Leave the closed half's errors unread, or it stops being a fair test.
"""

import argparse
import random
import runpy
from zlib import crc32

from mining_selectors import SNIPPETS

from byomei.mining.cleaning import clean
from byomei.mining.corpus import Corpus
from byomei.mining.inputs import read_snippets
from byomei.mining.language import load_language
from byomei.mining.methods import load_method
from byomei.mining.settings import LANGUAGES, METHODS, Settings
from byomei.mining.sightings import TermList, term_key

SCORER = runpy.run_path(str(SNIPPETS.parents[1] / "tools" / "score.py"))
PARTS = {"all": (0, 1), "open": (0,), "closed": (1,)}


def read_corpus(code, terms):
    return Corpus(read_snippets([SNIPPETS / f"{code}.jsonl.gz"]), load_language(code), terms, Settings().sample)


def score(key, chosen):
    answers = [(row["english"], chosen.get(term_key(clean(row["english"])))) for row in key]
    predicted = [{"english": english, "translation": answer.candidate} for english, answer in answers if answer]
    return SCORER["score_translations"](key, predicted)


def print_scores(methods):
    keys = {code: SCORER["read_tsv"](SNIPPETS / f"{code}-dev.tsv") for code in LANGUAGES}
    corpora = {code: read_corpus(code, TermList(row["english"] for row in keys[code])) for code in LANGUAGES}
    print("| method | terms | zh accuracy | zh precision | ja accuracy | ja precision | mixed script |")
    for name in methods:
        chosen = {code: corpora[code].translate(load_method(name, code, Settings())) for code in LANGUAGES}
        for part, halves in PARTS.items():
            scores = [
                score([row for row in keys[code] if crc32(row["english"].lower().encode()) % 2 in halves], chosen[code])
                for code in LANGUAGES
            ]
            mixed = sum(round(one["mixed_script_accuracy"] * one["mixed_script"]) for one in scores)
            cells = " | ".join(f"{one['accuracy']:.3f} | {one['precision']:.3f}" for one in scores)
            print(f"| {name} | {part} | {cells} | {mixed} of {sum(one['mixed_script'] for one in scores)} |")


def print_pairs(count):
    """Pairs that the default keeps without a term list, with their passages, for someone to judge."""
    for code in LANGUAGES:
        kept = list(read_corpus(code, None).translate(load_method(METHODS[0], code, Settings())).values())
        print(f"{code}: {len(kept):,} pairs")
        for pair in random.Random(0).sample(kept, count):
            print(pair.english, pair.candidate, pair.snippets[0]["text"], sep="\t")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--sample-pairs", type=int, metavar="N", help="print N random pairs a language instead")
    arguments = parser.parse_args()
    if arguments.sample_pairs:
        print_pairs(arguments.sample_pairs)
    else:
        print_scores(arguments.methods)
