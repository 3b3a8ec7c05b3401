"""List diagnoses that the text states but nobody registered (病名漏れ), and the reverse.

Example: byomei audit results --registered registered.csv --by admission_id --out audit.csv
"""

import argparse
from collections import Counter


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", metavar="DIR", help="the folder that `byomei code` wrote")
    add("--registered", metavar="FILE", required=True, help="a table of COLUMN (or record_id) and icd10")
    add("--by", metavar="COLUMN", default="record_id", help="a column kept with --keep-column (default: record_id)")
    add("--out", metavar="FILE", default="audit.csv", help="default: audit.csv")
    add("--only-registered", action="store_true", help="pass over the groups that have no row in the registered file")


def run(arguments: argparse.Namespace) -> None:
    from byomei.files.private import refuse_overwriting
    from byomei.review.audit import FINDINGS, audit, groups_of_records, write_findings
    from byomei.review.stored import StoredResults

    refuse_overwriting(arguments.out, [arguments.registered])
    results, by = StoredResults(arguments.results), arguments.by
    groups = groups_of_records(results, by)
    known = set(groups.values()) - {""}
    registered, uncoded = _read_registered(arguments.registered, by, groups)
    audited = registered.keys() if arguments.only_registered else known
    findings = audit(results, {name: group for name, group in groups.items() if group in audited}, registered)
    write_findings(arguments.out, by, findings)

    print(f"{arguments.out}: {len(findings):,} findings in {len(audited):,} groups by {by}")
    counts = Counter(finding.finding for finding in findings)
    for kind, japanese in FINDINGS.items():
        print(f"{counts[kind]:>7,}  {kind:<14} {japanese}")
    notes = {
        "Groups with no row in the registered file": len(known - registered.keys()),
        "Not audited, registered ids with no coded record": uncoded,
        f"Not audited, records with no {by}": sum(not group for group in groups.values()),
        "Rejected records, whose text may support a code": results.count_rejected(),
    }
    for note, count in notes.items():
        if count:
            print(f"{note}: {count:,}")


def _read_registered(path: str, by: str, groups: dict[str, str]) -> tuple[dict[str, set[str]], int]:
    """Each group's codes, from a table by group or by record, and the number of its ids that were never coded."""
    from byomei.files.columns import MissingColumnError
    from byomei.training.labels import read_labels

    try:
        labels, group_of = read_labels(path, id_column=by), {group: group for group in groups.values() if group}
    except MissingColumnError as no_group_column:
        try:
            labels, group_of = read_labels(path), groups
        except MissingColumnError:
            raise no_group_column from None
    labels.check_ids(group_of)
    registered: dict[str, set[str]] = {}
    for name, codes in labels.codes("possible").items():
        if group := group_of.get(name):
            registered.setdefault(group, set()).update(codes)
    return registered, len(labels.by_coder.keys() - group_of.keys())
