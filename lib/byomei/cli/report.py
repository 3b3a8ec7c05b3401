"""Write one HTML page on which coders check the codes and save labels.

Example: byomei report results --records records.csv --out review.html
"""

import argparse
import json
from functools import partial
from pathlib import Path

from byomei.cli.input_options import add_input_options
from byomei.errors import ByomeiError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", metavar="DIR", help="the folder that `byomei code` wrote")
    add("--records", metavar="INPUT", nargs="+", action="extend", required=True, help="the records to review")
    add("--out", metavar="FILE", default="review.html", help="default: review.html")
    add("--language", choices=("ja", "en"), default="ja", help="default: ja")
    add("--limit", metavar="N", type=int, default=1000, help="most records on the page (default: 1000)")
    add("--skip", metavar="N", type=int, default=0, help="pass over the N least certain records, for a next page")
    add("--catalogue", metavar="FILE", help="suggest its names when a code is added (default: the names in DIR)")
    add_input_options(parser).description = "Where the latest run set one of these, its value is the default."
    parser.set_defaults(id_column=None, text_column=None)


def run(arguments: argparse.Namespace) -> None:
    from byomei.catalogue.masters import read_catalogue
    from byomei.files.private import private_file, refuse_overwriting
    from byomei.files.records import read_records
    from byomei.review.page import render_page
    from byomei.review.report import build_report
    from byomei.review.stored import StoredResults

    if arguments.limit < 1 or arguments.skip < 0:
        raise ByomeiError("--limit is 1 or more, and --skip is 0 or more")
    refuse_overwriting(arguments.out, [*arguments.records, *filter(None, [arguments.catalogue])])
    results = StoredResults(arguments.results)
    names = results.names()
    if arguments.catalogue:
        names += [(entry.icd10, entry.name) for entry in read_catalogue(Path(arguments.catalogue)).entries]
    latest = results.latest_run()
    used = latest or {"id_column": "record_id", "text_column": "text", "settings": "{}"}
    records = partial(
        read_records,
        arguments.records,
        arguments.id_column or used["id_column"],
        arguments.text_column or used["text_column"],
        arguments.encoding or json.loads(used["settings"]).get("encoding"),
    )
    report = build_report(results, records, arguments.limit, arguments.skip)
    page = render_page(report, latest, list(dict.fromkeys(names)), arguments.language)
    with private_file(arguments.out) as file:
        file.write(page.encode())

    shown, coded = len(report.records), report.counts["coded"]
    print(f"{arguments.out}: {shown:,} of {coded:,} records, least certain first. It holds their text.")
    if report.skipped + shown < coded:
        print(f"For the next ones, add --skip {report.skipped + shown}.")
    if report.counts["not_coded"]:
        print(f"Left out: {report.counts['not_coded']:,} records that were rejected or have not been coded.")
    if changed := sum(record["changed"] for record in report.records):
        print(f"Without highlights: {changed:,} records whose text differs from the text that was coded.")
