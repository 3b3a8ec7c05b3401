"""Mine Chinese or Japanese translations of English terms from stored snippets.

Example: byomei mine snippets.jsonl --out mined --language ja --terms terms.txt
"""

import argparse
import sys

from byomei.mining.settings import LANGUAGES, METHODS, Settings


def add_snippet_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("snippets", metavar="SNIPPETS", nargs="+", help="tables of url, title and summary")
    parser.add_argument("--language", choices=LANGUAGES, required=True, help="of the snippets")
    parser.add_argument(
        "--encoding", metavar="NAME", help="of the snippets, such as gb18030 or big5 (default: detected)"
    )
    Settings.add_options(parser)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", required=True, help="folder of the Delta tables")
    parser.add_argument("--terms", metavar="FILE", help="English terms, one a line (default: find them in the text)")
    parser.add_argument("--method", choices=METHODS, default=METHODS[0], help="default: %(default)s")
    parser.add_argument("--selector", metavar="FILE", help="from `byomei train-selector` (default: the shipped one)")
    add_snippet_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from byomei.mining.inputs import read_terms
    from byomei.spark.failures import one_line_failures
    from byomei.spark.mining import mine
    from byomei.spark.session import start_session

    settings = Settings.from_options(arguments)
    terms = read_terms(arguments.terms) if arguments.terms is not None else None
    with one_line_failures():
        summary = mine(
            start_session("byomei mine"),
            arguments.snippets,
            arguments.out,
            arguments.language,
            terms,
            arguments.method,
            settings,
            arguments.selector,
            arguments.encoding,
        )
    if unread := summary.unread_files:
        print(f"Passed over {len(unread):,} files of unknown kind, such as {unread[0]}", file=sys.stderr)
    listed = f" of {len(set(terms)):,}" if terms else ""
    aside = f"{summary.rejected:,} rejected" + " (see rejected_snippets)" * bool(summary.rejected)
    print(f"Read {summary.snippets:,} snippets, {aside}.")
    print(f"Translated {summary.translations:,}{listed} terms into {arguments.out}.")
