"""Code one text, and show its codes, their evidence and what was left out.

Example: byomei explain "2型糖尿病で通院中。肺炎は否定的。父が胃癌。" --plot matrix.png
"""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from byomei.cli.coder_options import add_coder_options, load_coder
from byomei.errors import ByomeiError
from byomei.files.sources import Source
from byomei.review.explanation import explain

if TYPE_CHECKING:
    from byomei.coding.coder import Coder

_PLOT_FORMATS = ("png", "svg", "pdf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("text", metavar="TEXT", help="the record; - reads standard input, which keeps it out of the shell's history")
    add(
        "--plot",
        metavar="FILE",
        nargs="?",
        const="similarity.png",
        help="draw a name's similarity matrix against the text, as .png, .svg or .pdf (default: similarity.png)",
    )
    add("--name", help="the disease name to draw (default: that of the principal code)")
    add_coder_options(parser)


def run(arguments: argparse.Namespace) -> None:
    text = _read_text(arguments.text)
    if arguments.name and not arguments.plot:
        raise ByomeiError("--name chooses what --plot draws; add --plot FILE")
    if arguments.plot and _format(arguments.plot) not in _PLOT_FORMATS:
        raise ByomeiError("the file for --plot must end in .png, .svg or .pdf")
    coder = load_coder(arguments)
    print(f"Catalogue: {coder.catalogue.edition}", file=sys.stderr)
    [record] = coder.code([text])
    print(explain(text, record, colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR")))
    if arguments.plot:
        codes = sorted(record.codes, key=lambda code: (not code.is_principal, -code.probability))
        names = [code.name for code in codes] + [mention.name for mention in record.mentions]
        if not (arguments.name or names):
            raise ByomeiError("the text names no disease to draw; choose one with --name")
        _draw(coder, arguments.name or names[0], text, arguments.plot)


def _read_text(argument: str) -> str:
    # Through bytes, so that text in cp932 is read as such, whether piped or pasted.
    content = sys.stdin.buffer.read() if argument == "-" else os.fsencode(argument)
    with Source("the text", content=content).open_text() as file:
        text = file.read()
    if not text.strip():
        raise ByomeiError("the text is empty")
    return text


def _format(path: str) -> str:
    return Path(path).suffix[1:].lower()


def _draw(coder: "Coder", name: str, text: str, path: str) -> None:
    from byomei.files.private import private_file
    from byomei.review.similarity_plot import similarity_plot

    view = coder.similarity(name, text)
    figure = similarity_plot(name, view.matrix, view.rows, view.columns)
    with private_file(path) as file:
        figure.savefig(file, format=_format(path), bbox_inches="tight")
    print(f"\nSimilarity matrix: {path}")
