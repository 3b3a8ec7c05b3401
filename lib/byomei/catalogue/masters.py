"""A hospital's own catalogue: the claims master or the MEDIS master as published, or a table of name and code."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from byomei.catalogue.entries import Catalogue, Entry
from byomei.catalogue.icd import parse_code
from byomei.errors import ByomeiError
from byomei.files.tables import read_cells, read_table

NAME_HEADERS = ("病名", "傷病名", "傷病名称", "標準病名", "病名表記", "disease", "standard_name")
CODE_HEADERS = ("code", "icd", "icd-10", "icd_10", "icd10_code", "icd10コード", "icdコード", "コード")
_OPTIONAL_HEADERS = {"icd10_secondary": (), "claims_code": ("傷病名コード",)}

Row = list[str]


@dataclass
class _MasterRow:
    identity: str
    successor: str
    abolished: bool
    entry: Entry
    reading: str
    aliases: Sequence[str]


def catalogue_files(path: Path) -> list[Path]:
    """The file itself, or a MEDIS master (given as its nmain file or its folder) with the index beside it."""
    if path.is_dir() and (masters := _named(path, "nmain")):
        path = masters[-1]
    if not path.name.lower().startswith("nmain"):
        return [path]
    indexes = _named(path.parent, "index")
    same_edition = [index for index in indexes if index.name[len("index") :] == path.name[len("nmain") :]]
    return [path, *(same_edition or indexes[-1:])]


def _named(folder: Path, prefix: str) -> list[Path]:
    return sorted(file for file in folder.glob("*.[tT][xX][tT]") if file.name.lower().startswith(prefix))


def read_catalogue(path: Path) -> Catalogue:
    path, *indexes = catalogue_files(path)
    is_text = path.is_file() and path.suffix.lower() not in (".parquet", ".jsonl")
    rows = [[cell.strip() for cell in row] for row in read_cells(path)] if is_text else []
    if claims := _master_rows(path, rows, width=24, marker="B"):
        catalogue = _link(f"claims master {path.name}", map(_claims_row, claims))
    elif medis := _master_rows(path, rows, width=16, marker=r"\d{8}"):
        catalogue = _link(f"MEDIS master {path.name}", _medis_rows(medis, indexes))
    else:
        catalogue = Catalogue(f"table {path.name}", _table_entries(path))
    if not catalogue.entries:
        raise ByomeiError(f"{path} holds no name with an ICD-10 code")
    return catalogue


def _master_rows(path: Path, rows: list[Row], width: int, marker: str) -> list[Row]:
    """The rows whose second cell marks them as this master's, which leaves out a title or a header."""
    marked = [row for row in rows if len(row) > 1 and re.fullmatch(marker, row[1])]
    if not any(len(row) >= width for row in marked):
        return []
    if cut := next((row for row in marked if len(row) < width), None):
        raise ByomeiError(f"{path}: row {rows.index(cut) + 1} has too few columns; is the file cut short?")
    return marked


def _claims_row(row: Row) -> _MasterRow:
    # A spreadsheet drops the leading zeros of a claims code.
    claims_code = row[2].zfill(7)
    entry = Entry(row[5], parse_code(row[15]) or "", parse_code(row[16]), claims_code, row[18].lstrip("0") == "1")
    return _MasterRow(claims_code, row[3].zfill(7), row[0] == "9", entry, row[9], [row[7]])


def _medis_rows(rows: list[Row], indexes: list[Path]) -> Iterable[_MasterRow]:
    terms: dict[str, list[str]] = {}
    for index in indexes:
        for row in read_cells(index):
            if row[2:3] == ["1"]:
                terms.setdefault(row[1], []).append(row[0])
    for row in rows:
        entry = Entry(row[2], parse_code(row[6]) or "", parse_code(row[7]), row[10].zfill(7) if row[10] else None)
        yield _MasterRow(row[1], row[15], row[0] == "1", entry, row[3], terms.get(row[5], []))


def _link(edition: str, master: Iterable[_MasterRow]) -> Catalogue:
    """Names in use become entries. A name that has a successor is only another spelling of it."""
    rows = {row.identity: row for row in master}
    current = {identity: _current_row(row, rows) for identity, row in rows.items()}
    in_use = [row for row in rows.values() if current[row.identity] is row and row.entry.icd10 and not row.abolished]
    positions = {row.identity: position for position, row in enumerate(in_use)}
    catalogue = Catalogue(edition, [row.entry for row in in_use])
    for identity, row in rows.items():
        if (position := positions.get(current[identity].identity)) is not None:
            catalogue.aliases += [(alias, position) for alias in dict.fromkeys([row.entry.name, *row.aliases])]
            catalogue.readings.append((row.reading, position))
    return catalogue


def _current_row(row: _MasterRow, rows: dict[str, _MasterRow]) -> _MasterRow:
    seen = {row.identity}
    while row.successor in rows and row.successor not in seen:
        row = rows[row.successor]
        seen.add(row.identity)
    return row


def _table_entries(path: Path) -> list[Entry]:
    entries = []
    for row in read_table(path, {"name": NAME_HEADERS, "icd10": CODE_HEADERS}, _OPTIONAL_HEADERS):
        name = row["name"].strip()
        code, second = (checked_code(path, row.get(column, "")) for column in ("icd10", "icd10_secondary"))
        if name and code:
            entries.append(Entry(name, code, second, row.get("claims_code", "").strip() or None))
    return entries


def checked_code(path: Path, cell: str) -> str | None:
    """The code in a cell of a user's table; None for an empty cell."""
    code = parse_code(cell)
    if cell.strip() and not code:
        raise ByomeiError(f"{path}: {cell.strip()[:12]!r} is not an ICD-10 code")
    return code
