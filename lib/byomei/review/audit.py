"""The codes that the text states, against the codes that a hospital registered."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import NamedTuple

from byomei.catalogue.icd import is_unspecified
from byomei.errors import ByomeiError
from byomei.files.columns import fold_header
from byomei.files.spreadsheet import write_spreadsheet
from byomei.files.table_format import stored_name
from byomei.review.export import join_evidence
from byomei.review.stored import Row, StoredResults

# In the order in which a group's findings are listed.
FINDINGS = {
    "missing": "病名漏れ",
    "less_specific": "登録が本文より大まか",
    "more_specific": "登録が本文より詳細",
    "unsupported": "本文に根拠なし",
}

# Open codes whose specific forms lie in other categories, with the first and last of those.
_OPEN_CODES = {
    "A099": ("A00", "A08"),
    "C80": ("C00", "C75"),
    "D649": ("D50", "D63"),
    "F03": ("F00", "F02"),
    "I64": ("I60", "I63"),
    "J18": ("J12", "J17"),
    "J189": ("J69", "J69"),
    "J22": ("J20", "J21"),
    "K37": ("K35", "K36"),
    "N19": ("N17", "N18"),
}
_DIABETES_OF_A_TYPE = ("E10", "E11", "E12", "E13")


class Finding(NamedTuple):
    group: str
    finding: str
    icd10: str
    name: str | None
    registered_icd10: str
    status: str
    probability: float | None
    record_ids: str
    evidence: str


def is_less_specific(general: str, specific: str) -> bool:
    """Whether `general` names the same disease with less detail: C16 or C169 for C163, E149 for E112."""
    if general.startswith("E14") and specific.startswith(_DIABETES_OF_A_TYPE):
        return general[3:] in ("", "9", specific[3:])
    if general[:3] == specific[:3]:
        # S7200 and M4809 add a fifth character to S720 and M480; in chapter M, its 9 leaves the site open.
        stem = general[:4] if general[0] == "M" and general[4:] == "9" else general
        is_open = is_unspecified(general) and len(specific) > 3 and not is_unspecified(specific)
        return is_open or (specific.startswith(stem) and specific not in (general, stem))
    return any(
        general.startswith(code) and first <= specific[:3] <= last for code, (first, last) in _OPEN_CODES.items()
    )


def groups_of_records(results: StoredResults, column: str) -> dict[str, str]:
    """Each coded record's value in a kept column, or "" where it has none."""
    columns = [name for name in results.columns("records") if name in results.columns("codes")]
    offered = [name for name in columns if name not in ("model_id", "run_id")]
    if not (stored := next((name for name in offered if fold_header(name) == fold_header(stored_name(column))), None)):
        raise ByomeiError(
            f"{results.folder} has no kept column {column}: use {' or '.join(offered)}, "
            f"or run `byomei code` again with --keep-column {column}"
        )
    return {record_id: (value or "").strip() for record_id, value in results.coded_records(stored).items()}


def audit(results: StoredResults, groups: Mapping[str, str], registered: Mapping[str, Set[str]]) -> list[Finding]:
    """`groups` gives each record's group, and `registered` each group's codes."""
    codes_of = _by_group(results, "codes", groups, ["icd10_secondary", "probability", "evidence"])
    mentions_of = _by_group(results, "mentions", groups, ["text"])
    names = dict(reversed(results.names()))
    findings: list[Finding] = []
    for group in set(groups.values()):
        codes, listed = codes_of(group), registered.get(group, frozenset())
        findings += _stated_findings(group, codes, listed)
        findings += _registered_findings(group, codes, mentions_of(group), listed, names)
    order = list(FINDINGS)
    return sorted(findings, key=lambda f: (f.group, order.index(f.finding), -(f.probability or 0), f.icd10))


def _by_group(
    results: StoredResults, table: str, groups: Mapping[str, str], columns: list[str]
) -> Callable[[str], list[Row]]:
    """Looks up a group's rows. The others stay in Arrow, where millions of them fit."""
    stored = results.read(table, ["record_id", "icd10", "name", "status", *columns], ids=groups)
    stored = stored.sort_by("record_id").combine_chunks()
    positions = defaultdict(list)
    for position, record_id in enumerate(stored["record_id"].to_pylist()):
        positions[groups[record_id]].append(position)
    return lambda group: stored.take(positions[group]).to_pylist() if group in positions else []


def _halves(rows: Iterable[Row]) -> set[str]:
    """Hospitals register either half of a dagger-asterisk pair."""
    return {code for row in rows for code in (row["icd10"], row["icd10_secondary"]) if code}


def _stated_findings(group: str, codes: list[Row], registered: Set[str]) -> Iterator[Finding]:
    stated = {row["icd10"] for row in codes}
    confirmed = {row["icd10"] for row in codes if row["status"] == "present"}
    for code in stated:
        rows = [row for row in codes if row["icd10"] == code]
        halves = _halves(rows)
        # More exact codes speak for this one: those registered, and those of the group's other records.
        others = registered | (confirmed if code in confirmed else stated)
        if halves & registered or any(is_less_specific(half, other) for half in halves for other in others):
            continue
        general = [other for other in registered if any(is_less_specific(other, half) for half in halves)]
        yield _coded_finding(group, "less_specific" if general else "missing", rows, general)


def _registered_findings(
    group: str, codes: list[Row], mentions: list[Row], registered: Set[str], names: Mapping[str, str]
) -> Iterator[Finding]:
    # A symptom that was left out beside its diagnosis is still stated.
    stated = _halves(codes) | {row["icd10"] for row in mentions if row["status"] == "present"}
    for code in registered - stated:
        # The masters code 2型糖尿病 as E11, to which E119 adds no detail.
        if any(is_less_specific(code, other) or code == f"{other}9" for other in stated):
            continue
        if general := [row for row in codes if is_less_specific(row["icd10"], code)]:
            yield _coded_finding(group, "more_specific", general, [code])
            continue
        rows = [row for row in mentions if row["icd10"] == code or is_less_specific(code, row["icd10"])]
        status, evidence = _distinct(rows, "status"), join_evidence([row["text"] for row in rows])
        yield Finding(
            group, "unsupported", code, names.get(code), code, status, None, _distinct(rows, "record_id"), evidence
        )


def _coded_finding(group: str, kind: str, rows: list[Row], registered: list[str]) -> Finding:
    best = max(rows, key=lambda row: (row["status"] == "present", row["probability"]))
    return Finding(
        group,
        kind,
        best["icd10"],
        best["name"],
        " ".join(sorted(registered)),
        best["status"],
        round(best["probability"], 4),
        _distinct(rows, "record_id"),
        join_evidence([span["text"] for row in rows for span in row["evidence"]]),
    )


def _distinct(rows: list[Row], column: str) -> str:
    return " / ".join(dict.fromkeys(row[column] for row in rows))


def write_findings(path: str, column: str, findings: list[Finding]) -> None:
    rows = ([*finding, FINDINGS[finding.finding]] for finding in findings)
    write_spreadsheet(path, [column, *Finding._fields[1:], "finding_ja"], rows)
