"""Erase records from the tables, and keep later exports from bringing them back.

Example: byomei forget results --record-id 000123
         byomei forget results --column patient_id --value P0042

This also drops the history of the codes, mentions and records tables. It cannot be undone.
"""

import argparse

from byomei.cli.code import NEEDS_ATTENTION, add_shared_option
from byomei.errors import ByomeiError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the --out folder of `byomei code`")
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--record-id", metavar="ID", nargs="+", action="extend", help="records to erase")
    which.add_argument("--column", metavar="NAME", help="a kept column, such as a patient id; needs --value")
    parser.add_argument("--value", nargs="+", action="extend", help="erase every record with this value in --column")
    add_shared_option(parser)


def run(arguments: argparse.Namespace) -> int:
    if bool(arguments.column) != bool(arguments.value):
        raise ByomeiError("--column and --value go together")

    from byomei.spark.forget_job import forget
    from byomei.spark.session import start_session

    column, values = arguments.column or "record_id", arguments.value or arguments.record_id
    result = forget(
        start_session("byomei forget", light_jvm=True), arguments.folder, column, values, shared=arguments.shared
    )
    if result.has_dropped_history:
        print(
            f"Erased {result.records:,} {'record' if result.records == 1 else 'records'}; later exports will skip them."
        )
        print("The tables' history was dropped: earlier versions can no longer be read.")
    if result.other_files:
        print(f"The folder also holds files that are not tables, such as {result.other_files[0]}: check them yourself.")
    if result.unknown:
        print(f"Not found, so not forgotten: {column} {', '.join(result.unknown)}")
    return NEEDS_ATTENTION if result.unknown else 0
