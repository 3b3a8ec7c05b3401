"""Train a selector for `byomei mine` from known pairs of terms. It runs on one machine, without Spark.

Example: byomei train-selector snippets.jsonl --pairs glossary.csv --language ja --out ja.safetensors
"""

import argparse
from pathlib import Path

from byomei.cli.mine import add_snippet_options
from byomei.errors import ByomeiError
from byomei.mining.settings import METHODS, Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--pairs", metavar="FILE", action="append", required=True, help="table of english and translation")
    add("--out", metavar="FILE", type=Path, required=True, help="the selector to write")
    add("--method", choices=METHODS[:2], default=METHODS[0], help="default: %(default)s")
    add("--from-scratch", action="store_true", help="aligned: do not start from the shipped selector")
    add_snippet_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from byomei.mining.corpus import Corpus
    from byomei.mining.inputs import read_pairs, read_snippets
    from byomei.mining.language import load_language
    from byomei.mining.methods import shipped_selector
    from byomei.mining.selector import Selector
    from byomei.mining.selector_training import train_selector
    from byomei.mining.sightings import TermList
    from byomei.mining.tree import save_tree
    from byomei.mining.tree_training import train_tree

    out, language, settings = arguments.out, load_language(arguments.language), Settings.from_options(arguments)
    if out.is_dir() or not out.parent.is_dir():
        raise ByomeiError(f"--out must name a file in a folder that exists, not {out}")
    if out.resolve() in {Path(path).resolve() for path in (*arguments.snippets, *arguments.pairs)}:
        raise ByomeiError(f"--out would replace the input {out}")
    known = read_pairs(arguments.pairs, language)
    corpus = Corpus(
        read_snippets(arguments.snippets, arguments.encoding), language, TermList(known.terms), settings.sample
    )
    try:
        if arguments.method == "tree":
            save_tree(train_tree(corpus, known.translations, settings), out, language.code)
        else:
            shipped = Selector.load(shipped_selector(arguments.method, language.code), language.code)
            train_selector(corpus, known.translations, None if arguments.from_scratch else shipped).save(
                out, language.code
            )
    except OSError as error:
        raise ByomeiError(f"cannot write {out}: {error.strerror}") from None
    print(f"Wrote {out}. The snippets hold {len(corpus.wanted):,} of the {len(known.translations):,} known terms.")
