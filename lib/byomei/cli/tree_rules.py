"""Print the rules of the decision tree behind `byomei mine --method tree`.

Example: byomei tree-rules --language zh
"""

import argparse
from pathlib import Path

from byomei.mining.settings import LANGUAGES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--language", choices=LANGUAGES, required=True)
    parser.add_argument("--selector", metavar="FILE", type=Path, help="your own tree (default: the shipped one)")


def run(arguments: argparse.Namespace) -> None:
    from byomei.mining.methods import shipped_selector
    from byomei.mining.tree import load_tree, rules

    path = arguments.selector or shipped_selector("tree", arguments.language)
    print(*rules(load_tree(path, arguments.language)), sep="\n")
