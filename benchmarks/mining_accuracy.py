"""Every mining method on the dev terms of ../shared/data/snippets, scored by ../shared/tools/score.py.

    python benchmarks/mining_accuracy.py [--methods aligned] [--sample-pairs 100] [--folds 4]

Nothing is fitted on the dev terms. --folds cross-validates the Japanese selector on its own training pairs instead.
"""

import argparse
import random
import runpy
from copy import copy
from zlib import crc32

from mining_selectors import SNIPPETS, japanese_start, training_data

from byomei.mining.aligned import Aligned
from byomei.mining.cleaning import clean
from byomei.mining.corpus import Corpus
from byomei.mining.inputs import read_snippets
from byomei.mining.language import load_language
from byomei.mining.methods import load_method, shipped_selector
from byomei.mining.selector import Selector
from byomei.mining.selector_training import train_selector
from byomei.mining.settings import LANGUAGES, METHODS, Settings
from byomei.mining.sightings import TermList, term_key

SCORER = runpy.run_path(str(SNIPPETS.parents[1] / "tools" / "score.py"))


def read_corpus(code, terms):
    return Corpus(read_snippets([SNIPPETS / f"{code}.jsonl.gz"]), load_language(code), terms, Settings().sample)


def score(key, chosen):
    answers = [(row["english"], chosen.get(term_key(clean(row["english"])))) for row in key]
    predicted = [{"english": english, "translation": answer.candidate} for english, answer in answers if answer]
    return SCORER["score_translations"](key, predicted)


def print_scores(methods):
    keys = {code: SCORER["read_tsv"](SNIPPETS / f"{code}-dev.tsv") for code in LANGUAGES}
    corpora = {code: read_corpus(code, TermList(row["english"] for row in keys[code])) for code in LANGUAGES}
    print("| method | zh accuracy | zh precision | ja accuracy | ja precision | mixed script |")
    for name in methods:
        chosen = {code: corpora[code].translate(load_method(name, code, Settings())) for code in LANGUAGES}
        scores = [score(keys[code], chosen[code]) for code in LANGUAGES]
        mixed = sum(round(one["mixed_script_accuracy"] * one["mixed_script"]) for one in scores)
        cells = " | ".join(f"{one['accuracy']:.3f} | {one['precision']:.3f}" for one in scores)
        print(f"| {name} | {cells} | {mixed} of {sum(one['mixed_script'] for one in scores)} |")


def print_pairs(count):
    """Chinese pairs that the default keeps without a term list, for someone to judge. None had a training label."""
    kept = read_corpus("zh", None).translate(load_method(METHODS[0], "zh", Settings()))
    _, labelled = training_data("zh")
    print(f"{len(kept):,} pairs")
    for key in random.Random(0).sample(sorted(kept.keys() - labelled.keys()), count):
        print(kept[key].english, kept[key].candidate, kept[key].snippets[0]["text"], sep="\t")


def cross_validate(folds):
    """A term counts if a labelled translation stands near it."""
    start = japanese_start(Selector.load(shipped_selector(METHODS[0], "zh"), "zh"))
    corpus, known = training_data("ja")
    rights = []
    for fold in range(folds):
        unseen = {key for key in corpus.wanted if crc32(key.encode()) % folds == fold}
        fitted = copy(corpus)
        fitted.withhold(unseen)
        selector = train_selector(fitted, {key: known[key] for key in known.keys() - unseen}, start)
        chosen = corpus.translate(Aligned("ja", selector, Settings().threshold))
        for key in unseen:
            near = corpus.language.key("|".join(one.before + one.english + one.after for one in corpus.passages[key]))
            if any(translation in near for translation in known[key]):
                rights.append(key in chosen and chosen[key].candidate_key in known[key])
    print(f"ja accuracy {sum(rights) / len(rights):.3f} on {len(rights)} terms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--sample-pairs", type=int, metavar="N", help="print N random pairs instead")
    parser.add_argument("--folds", type=int, metavar="N", help="cross-validate instead")
    arguments = parser.parse_args()
    if arguments.sample_pairs:
        print_pairs(arguments.sample_pairs)
    elif arguments.folds:
        cross_validate(arguments.folds)
    else:
        print_scores(arguments.methods)
