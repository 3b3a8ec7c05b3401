"""The `byomei` command. Each subcommand is a module here with `add_arguments` and `run`.

A subcommand's docstring is its help: a summary line, then an example. It imports torch or Spark inside `run`,
so that `--help` and the other commands start quickly.
"""

import argparse
import importlib
import importlib.metadata
import io
import sys
from collections.abc import Sequence

from byomei.errors import ByomeiError

COMMANDS = (
    "code",
    "lookup",
    "explain",
    "report",
    "audit",
    "export",
    "train",
    "evaluate",
    "forget",
    "bundle",
    "mine",
    "train-selector",
    "tree-rules",
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="byomei",
        description="ICD-10 coding of Japanese clinical records.",
        epilog="Example: byomei code records.csv --out results",
    )
    parser.add_argument("--version", action="version", version=importlib.metadata.version("byomei"))
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = importlib.import_module(f"byomei.cli.{name.replace('-', '_')}")
        command = commands.add_parser(
            name,
            help=str(module.__doc__).splitlines()[0],
            description=module.__doc__,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    # Under cron or a Windows pipe, the output's encoding may have no Japanese.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = build_parser().parse_args(argv)
    try:
        return arguments.run(arguments) or 0
    except ByomeiError as error:
        print(f"byomei: {error}", file=sys.stderr)
        return 1
