"""Rebuild the shipped selectors and trees from ../shared/data/snippets. It takes about five minutes.

    python benchmarks/mining_selectors.py

The dev terms are withheld from everything: labels, self-training and word alignment.
"""

import re
from dataclasses import replace
from pathlib import Path

import opencc
import torch

from byomei.files.tables import read_table
from byomei.mining.alignment import link_table, merge_links, native_pieces
from byomei.mining.cleaning import clean
from byomei.mining.corpus import Corpus
from byomei.mining.inputs import Snippet, read_pairs, read_snippets
from byomei.mining.language import load_language
from byomei.mining.methods import shipped_selector
from byomei.mining.selector_training import train_selector
from byomei.mining.settings import Settings
from byomei.mining.sightings import TermList, term_key
from byomei.mining.tree import save_tree
from byomei.mining.tree_training import train_tree

SNIPPETS = Path(__file__).resolve().parents[2] / "shared" / "data" / "snippets"
LABELS = Path(__file__).resolve().parents[1] / "corpus" / "mining"
LISTED_STRENGTH = 0.7


def glossary(code):
    """Made-up glossary lines of the training pairs. Without them a tree learns that no translation follows its term."""
    rows = read_table(SNIPPETS / f"{code}-train.tsv", {"english": (), "listed": ()})
    entries = [f"{row['english']} {row['listed'].split('|')[0]}." for row in rows]
    return [Snippet(f"glossary/{at}", "", " ".join(entries[at : at + 3])) for at in range(0, len(entries), 6)]


def dev_keys(code):
    dev = {term_key(clean(row["english"])) for row in read_table(SNIPPETS / f"{code}-dev.tsv", {"english": ()})}
    return {form for key in dev for form in (key, key + "s", key.removesuffix("s"))}


def training_data(code, more_snippets=()):
    language = load_language(code)
    known = read_pairs([SNIPPETS / f"{code}-train.tsv", LABELS / f"{code}-pairs.tsv"], language)
    snippets = [*read_snippets([SNIPPETS / f"{code}.jsonl.gz"]), *more_snippets]
    corpus = Corpus(snippets, language, TermList(known.terms), Settings().sample)
    corpus.withhold(dev_keys(code))
    return corpus, known.translations


def in_japanese_spelling(links):
    traditional, japanese = opencc.OpenCC("s2t").convert, opencc.OpenCC("t2jp").convert
    return {
        piece: {japanese(traditional(other)): strength for other, strength in known.items()}
        for piece, known in links.items()
    }


def listed_links():
    """The Japanese word list as links. The snippets are too few to teach what 孤発性 or 晩発性 means."""
    language, withheld, links = load_language("ja"), dev_keys("ja"), []
    for row in read_table(LABELS / "ja-words.tsv", {"english": (), "translation": ()}):
        units = re.findall("[ァ-ヺー]+|.", language.fold(row["translation"]))[::-1]
        # One character of a longer word says little.
        pieces = [piece for piece in native_pieces(units) if len(piece) > 1 or len(units) == 1]
        links += [(row["english"], piece, LISTED_STRENGTH) for piece in pieces if row["english"] not in withheld]
    return link_table(links)


def japanese_start(chinese):
    """Japanese has few examples, so it starts from what Chinese taught about layouts, lengths and characters."""
    return replace(chinese, links=merge_links(in_japanese_spelling(chinese.links), listed_links()))


def main():
    torch.set_num_threads(1)  # for the same weights on any machine
    start = None
    for code in ("zh", "ja"):
        tree = train_tree(*training_data(code, glossary(code)), Settings())
        save_tree(tree, shipped_selector("tree", code), code)
        selector = train_selector(*training_data(code), start)
        selector.save(shipped_selector("aligned", code), code)
        start = japanese_start(selector)


if __name__ == "__main__":
    main()
