"""Code records, and write the results to Delta tables.

Example: byomei code records.csv --out results --keep-column patient_id

Run it again with later exports: only new and changed records are coded.
Exit status: 0 done; 1 failed; 2 wrong usage; 3 done, but a record was rejected or a file was not read.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import accumulate, chain
from pathlib import Path
from typing import TYPE_CHECKING

from byomei.cli.coder_options import add_coder_options, load_coder
from byomei.cli.input_options import add_input_options

if TYPE_CHECKING:
    from byomei.spark.code_job import Summary

NEEDS_ATTENTION = 3
# With more input and tables than this, hashing and rewriting them repays a JVM that optimises.
_SMALL_BYTES = 30_000_000

_RECORDED_OPTIONS = ("catalogue", "synonyms", "modifiers", "cues", "rules", "model", "threshold", "exhaustive")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", metavar="INPUT", nargs="+", help="CSV, TSV, .xlsx, JSON Lines, Parquet, a Delta table, or a folder"
    )
    parser.add_argument("--out", metavar="DIR", required=True, help="folder for the tables")
    add_shared_option(parser)
    add = add_input_options(parser).add_argument
    add("--updated-column", metavar="NAME", help="date or version number that shows a record's latest version")
    add("--keep-column", metavar="NAME", action="append", default=[], help="column to carry into codes; repeatable")
    add_coder_options(parser)


def add_shared_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--shared", action="store_true", help="do not restrict local output to its owner")


def run(arguments: argparse.Namespace) -> int:
    from byomei.spark.session import start_session

    # Each takes seconds, and the JVM starts in a process of its own.
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(load_coder, arguments, device="cpu")
        spark = start_session("byomei code", light_jvm=_is_small([*arguments.inputs, arguments.out]))
        coder = loading.result()

    from byomei.coding.devices import resolve_device
    from byomei.spark.code_job import code_records
    from byomei.spark.incoming import RecordLayout

    # On a cluster only the executors need the card.
    if str(spark.sparkContext.master).startswith("local"):
        resolve_device(arguments.device)
    kept = list(dict.fromkeys(arguments.keep_column))
    summary = code_records(
        spark,
        arguments.inputs,
        arguments.out,
        coder,
        RecordLayout(arguments.id_column, arguments.text_column, arguments.updated_column, kept, arguments.encoding),
        device=arguments.device,
        shared=arguments.shared,
        settings={name: getattr(arguments, name) for name in _RECORDED_OPTIONS},
    )
    print("\n".join(_describe(summary)))
    return NEEDS_ATTENTION if summary.run["records_rejected"] or summary.unread_files else 0


def _is_small(paths: list[str]) -> bool:
    files = (file for path in map(Path, paths) for file in chain([path], path.rglob("*")))
    # A file that cannot be read is reported later, by name.
    with suppress(OSError):
        return all(size < _SMALL_BYTES for size in accumulate(file.stat().st_size for file in files if file.is_file()))
    return True


def _describe(summary: "Summary") -> list[str]:
    run = summary.run
    outcomes = [f"{run[f'records_{name}']:,} {name}" for name in ("coded", "unchanged", "rejected")]
    if run["records_superseded"]:
        outcomes.append(f"{run['records_superseded']:,} older than the stored version")
    if run["records_forgotten"]:
        outcomes.append(f"{run['records_forgotten']:,} forgotten")
    lines = [f"Recovered: the results of the interrupted run {summary.interrupted_run}"] * bool(summary.interrupted_run)
    lines += [
        f"Records:   {run['records_read']:,} read: {', '.join(outcomes)}",
        f"Written:   {run['codes_written']:,} codes, {run['mentions_written']:,} mentions",
        f"Catalogue: {run['catalogue_edition']}",
        f"Model:     {run['model_id']}",
    ]
    if run["records_outdated"]:
        lines.append(
            f"Outdated:  {run['records_outdated']:,} stored records are still on an older model, catalogue or setting;"
            " send them again to recode them"
        )
    lines += [f"Rejected:  {name}: {reason}" for name, reason in summary.rejections]
    if (more := run["records_rejected"] - len(summary.rejections)) > 0:
        lines.append(f"Rejected:  {more:,} more; see the records table")
    if unread := summary.unread_files:
        others = f" and {len(unread) - 1:,} more" if len(unread) > 1 else ""
        lines.append(f"Not read:  {unread[0]}{others}: not a kind of file that byomei reads")
    return [*lines, f"Tables:    {summary.folder}/{{codes,mentions,records,runs}}"]
