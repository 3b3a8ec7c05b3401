"""The options that say how to read records, shared by every command that does."""

import argparse


def add_input_options(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    group = parser.add_argument_group("input")
    add = group.add_argument
    add("--id-column", metavar="NAME", default="record_id", help="column of record ids (default: record_id)")
    add("--text-column", metavar="NAME", default="text", help="column of text (default: text)")
    add("--encoding", metavar="NAME", help="such as cp932 or utf-8 (default: detected for each file)")
    return group
