"""CSV that Japanese Excel opens as it was written, and that reads back the same."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence

from byomei.files.private import private_file
from byomei.files.tables import FilePath

EXCEL_ROWS = 1_048_576

# Japanese Excel also takes the full-width signs for the start of a formula.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[-=+@－＝＋＠])")
_NUMBER_OR_DATE = re.compile(r"[.(]?\d[\d .,:/eE+%)-]*|[MTSHR]\d+[-./]\d+[-./]\d+|[A-Za-z]{3}-\d\d?")
# Excel shows and saves twelve digits or more as 1.23E+11.
_KEEPS_ITS_VALUE = re.compile(r"0|[1-9][0-9]{0,10}|[0-9]{4}([-/][0-9]{2}){2}( [0-9:]+)?")


def guard_cell(text: str) -> str:
    """A leading apostrophe disarms a formula. A trailing tab keeps 000123 and 1-2 from becoming 123 and a date."""
    if _FORMULA.match(text):
        return f"'{text}"
    if _NUMBER_OR_DATE.fullmatch(unicodedata.normalize("NFKC", text)) and not _KEEPS_ITS_VALUE.fullmatch(text):
        return f"{text}\t"
    return text


def unguard_cell(cell: str) -> str:
    """The stripped text that `guard_cell` was given."""
    return (cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell).strip()


def write_spreadsheet(path: FilePath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # Without the BOM, Excel reads UTF-8 as cp932.
    with private_file(path) as file, io.TextIOWrapper(file, encoding="utf-8-sig", newline="") as text:
        csv.writer(text).writerow(map(guard_cell, header))
        # Quoted, so that a spreadsheet which splits at semicolons or tabs cannot start a cell in mid-text.
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
            [guard_cell(value) if isinstance(value, str) else value for value in row] for row in rows
        )
