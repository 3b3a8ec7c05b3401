"""Rows of cells from delimited text and from workbooks."""

import csv
import datetime
import re
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple

from byomei.errors import ByomeiError

DELIMITERS = (",", "\t", ";", "|")

# Far over the longest record, so that one is rejected by name; yet it bounds what an unclosed quote can swallow.
csv.field_size_limit(max(csv.field_size_limit(), 20_000_000))


class Cells(NamedTuple):
    line: int
    cells: list[str]
    problem: str | None = None


def split_line(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter), [])


def delimited_cells(lines: Iterable[str], delimiter: str, first_line: int = 1) -> Iterator[Cells]:
    """A badly quoted row costs only its own first line: the lines that it swallowed are read again."""
    unread = iter(lines)
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(unread, ""):
            taken.append(line)
            yield line

    number = first_line
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, strict=True):
                yield Cells(number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            # Tab-separated files are often written with no quoting at all, so there a quote is only a character.
            problem = None if delimiter == "\t" else "a quote is unclosed or not doubled"
            yield Cells(number, taken[0].rstrip("\r\n").split(delimiter), problem)
            again.extendleft(reversed(taken[1:]))
            number += 1
            taken.clear()


def workbook_sheets(stream: IO[bytes], name: str) -> Iterator[Iterator[Cells]]:
    import openpyxl

    try:
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, OSError):
        raise ByomeiError(f"{name} is not a readable .xlsx workbook; if it is a zip archive, unpack it") from None
    for sheet in workbook.worksheets:
        # Some exporters state a wrong size, which would hide the rows beyond it.
        sheet.reset_dimensions()
        yield (Cells(number, [_as_shown(cell) for cell in row]) for number, row in enumerate(sheet.iter_rows(), 1))


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        # A workbook stores control characters, such as the CR of a line break, in this form.
        return re.sub(r"_x(00[01][0-9A-Fa-f])_", lambda escape: chr(int(escape[1], 16)), value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if type(value) in (int, float) and value == int(value):
        # The id 000123 is the number 123 under the format 000000.
        return str(int(value)).zfill(0 if cell.number_format.strip("0") else len(cell.number_format))
    return "" if value is None else str(value)
