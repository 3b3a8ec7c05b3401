"""A stored table as a spreadsheet."""

from typing import Any

from byomei.files.spreadsheet import write_spreadsheet
from byomei.review.stored import StoredResults, each_row

_ORDERS = {
    "codes": [("is_principal", "descending"), ("probability", "descending"), ("icd10", "ascending")],
    "mentions": [("begin", "ascending")],
    "records": [],
}


def export(results: StoredResults, table: str, path: str) -> int:
    """Returns the number of rows."""
    rows = results.read(table).sort_by([("record_id", "ascending"), *_ORDERS[table]])
    cells = ([_cell(column, value) for column, value in row.items()] for row in each_row(rows))
    write_spreadsheet(path, rows.column_names, cells)
    return rows.num_rows


def join_evidence(texts: list[str]) -> str:
    return " / ".join(dict.fromkeys(" ".join(text.split()) for text in texts))


def _cell(column: str, value: Any) -> object:
    if column == "evidence":
        return join_evidence([span["text"] for span in value])
    if isinstance(value, list):
        return " ".join(value)
    return round(value, 4) if isinstance(value, float) else value
