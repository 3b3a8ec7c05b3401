"""What the review page shows: counts over the given records, and the least certain of them in full."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import pyarrow.compute as pc

from byomei.catalogue.icd import chapter_of
from byomei.errors import ByomeiError
from byomei.files.spreadsheet import guard_cell
from byomei.files.table_format import text_hash
from byomei.review.highlights import cut_into_pieces
from byomei.review.stored import Row, StoredResults, each_row

CONFIDENT = 0.9

_COMMONEST = 10
# However long the records are, the page stays one that a browser opens at once.
_MOST_CHARACTERS = 5_000_000


@dataclass
class Report:
    counts: dict[str, int]
    commonest: list[Row]
    # How many less certain records come before these.
    skipped: int
    records: list[Row]


def build_report(
    results: StoredResults, read_records: Callable[[], Iterable[tuple[str, str]]], limit: int, skip: int = 0
) -> Report:
    """`read_records` gives ids and texts. It is called twice, so that only the texts on the page are held."""
    hashes = results.coded_records()
    lengths = {record_id: len(text) for record_id, text in read_records() if record_id}
    coded = lengths.keys() & hashes.keys()
    if not coded:
        raise ByomeiError(f"none of these records is coded in {results.folder}; give the input of `byomei code`")
    if skip >= len(coded):
        raise ByomeiError(f"--skip {skip} passes all {len(coded):,} records")

    codes = results.read("codes", ["record_id", "icd10", "name", "status", "probability"], ids=coded)
    lowest = codes.group_by("record_id").aggregate([("probability", "min")])
    certainty = {row["record_id"]: row["probability_min"] for row in each_row(lowest)}
    without_codes = coded - certainty.keys()
    # A record with no code is the least certain if a mention only just failed, and otherwise the most.
    mentions = results.read("mentions", ["record_id", "left_out"], ids=without_codes)
    certainty |= {row["record_id"]: 0.0 for row in each_row(mentions) if row["left_out"] == "unlikely"}
    ranked = sorted(coded, key=lambda record_id: (certainty.get(record_id, 1.0), record_id))
    shown = _within_budget(ranked[skip : skip + limit], lengths)

    counts = {
        "coded": len(coded),
        "codes": codes.num_rows,
        "uncertain": codes.filter(pc.field("probability") < CONFIDENT).num_rows,
        "suspected": codes.filter(pc.field("status") == "suspected").num_rows,
        "without_codes": len(without_codes),
        "not_coded": len(lengths) - len(coded),
    }
    named = codes.group_by(["icd10", "name"]).aggregate([([], "count_all")])
    texts = _texts(read_records(), {record_id: hashes[record_id] for record_id in shown})
    own_codes, own_mentions = results.rows_by_record("codes", shown), results.rows_by_record("mentions", shown)
    records = [_record(name, texts[name], hashes[name], own_codes[name], own_mentions[name]) for name in shown]
    return Report(counts, _commonest(each_row(named)), skip, records)


def _within_budget(record_ids: list[str], lengths: Mapping[str, int]) -> list[str]:
    characters = 0
    for count, record_id in enumerate(record_ids, 1):
        characters += lengths[record_id]
        if characters >= _MOST_CHARACTERS:
            return record_ids[:count]
    return record_ids


def _commonest(named: Iterable[Row]) -> list[Row]:
    records: Counter[str] = Counter()
    names: dict[str, str] = {}
    for row in sorted(named, key=lambda row: (-row["count_all"], row["icd10"], row["name"])):
        records[row["icd10"]] += row["count_all"]
        names.setdefault(row["icd10"], row["name"])
    return [{"icd10": code, "name": names[code], "records": count} for code, count in records.most_common(_COMMONEST)]


def _texts(records: Iterable[tuple[str, str]], hashes: Mapping[str, str]) -> dict[str, str]:
    """Of several versions of a record, the one that was coded."""
    texts: dict[str, str] = {}
    for record_id, text in records:
        if record_id in hashes and (record_id not in texts or text_hash(text) == hashes[record_id]):
            texts[record_id] = text
    if len(texts) < len(hashes):
        raise ByomeiError("the records changed while they were read; a pipe cannot be read twice, so give files")
    return texts


def _record(record_id: str, text: str, stored_hash: str, codes: list[Row], mentions: list[Row]) -> Row:
    # A run that was killed may have stored new spans beside the old hash.
    spans = [*mentions, *(span for code in codes for span in code["evidence"])]
    changed = text_hash(text) != stored_hash or any(text[s["begin"] : s["end"]] != s["text"] for s in spans)
    mentions = [] if changed else sorted(mentions, key=lambda mention: mention["begin"])
    pieces = cut_into_pieces(text, [] if changed else codes, mentions)
    given = {code["icd10"] for code in codes}
    left_out = {(m["icd10"], m["status"]): m for m in mentions if m["left_out"] and m["icd10"] not in given}
    return {
        "id": record_id,
        "cell": guard_cell(record_id),
        "changed": changed,
        "pieces": [(piece.text, [(m.icd10, m.status, m.left_out) for m in piece.marks]) for piece in pieces],
        "codes": [
            _pick(code, "icd10", "name", "status", "is_principal", "probability")
            | {"chapter": chapter_of(code["icd10"]).number}
            for code in sorted(codes, key=lambda c: (not c["is_principal"], -c["probability"], c["icd10"]))
        ],
        "leftOut": [_pick(mention, "icd10", "name", "status", "cue", "left_out") for mention in left_out.values()],
    }


def _pick(row: Row, *columns: str) -> Row:
    return {column: row[column] for column in columns}
