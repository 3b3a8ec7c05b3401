"""Write the codes as CSV that Japanese Excel opens correctly.

Example: byomei export results --out codes.csv
"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", metavar="DIR", help="the folder that `byomei code` wrote")
    add("--out", metavar="FILE", help="default: the table's name, such as codes.csv")
    add("--table", choices=("codes", "mentions", "records"), default="codes", help="default: codes")


def run(arguments: argparse.Namespace) -> None:
    from byomei.files.spreadsheet import EXCEL_ROWS
    from byomei.review.export import export
    from byomei.review.stored import StoredResults

    out = arguments.out or f"{arguments.table}.csv"
    rows = export(StoredResults(arguments.results), arguments.table, out)
    print(f"{out}: {rows:,} rows of {arguments.table}")
    if rows >= EXCEL_ROWS:
        print(f"Excel shows only the first {EXCEL_ROWS:,} lines; load the file with Power Query instead.")
