"""Print the ranked ICD-10 codes for disease terms.

Example: byomei lookup 心源性脳塞栓症 DVT
"""

import argparse
import sys

from byomei.cli.coder_options import add_coder_options, load_coder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("terms", metavar="TERM", nargs="+")
    parser.add_argument("--limit", type=int, default=5, help="codes per term (default: 5)")
    add_coder_options(parser)


def run(arguments: argparse.Namespace) -> None:
    coder = load_coder(arguments)
    print(f"Catalogue: {coder.catalogue.edition}", file=sys.stderr)
    for term, matches in zip(arguments.terms, coder.lookup(arguments.terms, arguments.limit), strict=True):
        print(term)
        for match in matches:
            print(f"  {match.icd10:<6} {match.probability:.2f}  {match.name}")
        if not matches:
            print("  no code")
