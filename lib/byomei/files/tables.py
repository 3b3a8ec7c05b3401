"""Tables of CSV, TSV, .xlsx, JSON Lines, Parquet or Delta, gzipped or not. The content tells the format."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import orjson

from byomei.errors import ByomeiError
from byomei.files.cells import DELIMITERS, Cells, delimited_cells, split_line, workbook_sheets
from byomei.files.columns import Columns, Headers, MissingColumnError
from byomei.files.sources import Source

__all__ = ["MissingColumnError", "Row", "read_cells", "read_lines", "read_table", "scan_table"]

FilePath = str | os.PathLike[str]

_TITLE_LINES = 50
_JSON_OBJECTS_SAMPLED = 200
_ZIP_MAGIC, _PARQUET_MAGIC, _OLD_EXCEL_MAGIC = b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"


class Row(NamedTuple):
    """`values` has every wanted column, with "" for an absent one. With a `problem`, they are only guesses."""

    line: int
    values: dict[str, str]
    problem: str | None = None


def read_table(
    path: FilePath, required: Headers, optional: Headers | None = None, encoding: str | None = None
) -> Iterator[dict[str, str]]:
    """Each row's wanted columns, as unstripped text. An empty cell or an absent optional column gives ""."""
    columns = Columns(required, optional or {})
    if Path(path).is_dir():
        rows = scan_delta(Path(path), columns)
    else:
        rows = scan_table(Source(os.fspath(path), encoding), columns, allow_short_rows=True)
    for row in rows:
        if row.problem:
            raise ByomeiError(f"{path}, line {row.line}: {row.problem}")
        yield row.values


def read_cells(path: FilePath, encoding: str | None = None) -> Iterator[list[str]]:
    """The rows that are not blank, for a file with no header."""
    source = Source(os.fspath(path), encoding)
    for row in _workbook_cells(source) if _magic(source) == _ZIP_MAGIC else _headerless_cells(source):
        if row.problem:
            raise ByomeiError(f"{path}, line {row.line}: {row.problem}")
        if not _is_blank(row.cells):
            yield row.cells


def read_lines(path: FilePath, encoding: str | None = None) -> Iterator[str]:
    """The stripped lines that are not blank; of a workbook, each row's first filled cell."""
    source = Source(os.fspath(path), encoding)
    if _magic(source) == _ZIP_MAGIC:
        yield from (next(filter(None, map(str.strip, cells))) for cells in read_cells(path))
        return
    with source.open_text() as text:
        for line in text:
            # A spreadsheet pads a one-column list with delimiters, and quotes a term that holds one.
            line = line.strip().rstrip(",;").strip()
            if line.startswith('"') and line.endswith('"') and len(cells := split_line(line, ",")) == 1:
                line = cells[0].strip()
            if line:
                yield line


def scan_table(source: Source, columns: Columns, allow_short_rows: bool = False) -> Iterator[Row]:
    """Streams one file's rows, broken ones included. A file with nothing in it has no rows.

    `allow_short_rows` suits typed files, whose rows may stop after the last required column.
    """
    magic = _magic(source)
    if magic == _ZIP_MAGIC:
        with source.open_bytes() as stream:
            yield from _workbook_rows(stream, columns, source.name)
    elif magic == _PARQUET_MAGIC:
        with source.open_bytes() as stream:
            yield from _parquet_rows(stream, columns, source.name)
    else:
        with source.open_text() as text:
            yield from _text_rows(text, columns, source.name, allow_short_rows)


def _magic(source: Source) -> bytes:
    with source.open_bytes() as stream:
        magic = stream.read(4)
    if magic == _OLD_EXCEL_MAGIC:
        raise ByomeiError(f"{source.name} is an old or password-protected Office file: save it as plain .xlsx or CSV")
    return magic


def _is_blank(cells: list[str]) -> bool:
    # Old Windows programs end a file with Ctrl-Z.
    return all(not cell or cell.isspace() or cell == "\x1a" for cell in cells)


def _workbook_cells(source: Source) -> Iterator[Cells]:
    with source.open_bytes() as stream:
        yield from chain.from_iterable(workbook_sheets(stream, source.name))


def _headerless_cells(source: Source) -> Iterator[Cells]:
    with source.open_text() as text:
        head = list(islice(text, _TITLE_LINES))
        delimiter = max(DELIMITERS, key=lambda delimiter: sum(len(split_line(line, delimiter)) for line in head))
        yield from delimited_cells(chain(head, text), delimiter)


def _text_rows(text: IO[str], columns: Columns, name: str, allow_short_rows: bool) -> Iterator[Row]:
    head = list(islice(text, _TITLE_LINES))
    start = "".join(line[:80].strip() for line in head)
    lines = chain(head, text)
    if start.startswith("{"):
        yield from _json_rows(
            ((n, _parse_json(line)) for n, line in enumerate(lines, 1) if line.strip()), columns, name
        )
    elif start.startswith("[{") or start == "[]":
        if (objects := _parse_json("".join(lines))) is None:
            raise ByomeiError(f"{name} is not valid JSON")
        yield from _json_rows(enumerate(objects, 1), columns, name)
    elif start or len(head) == _TITLE_LINES:
        # The header is the first line, under any delimiter, that names the columns; what stands above it is a title.
        readings = [
            (Cells(number, split_line(line[:100_000], delimiter)), delimiter)
            for number, line in enumerate(head, 1)
            for delimiter in DELIMITERS
        ]
        header, delimiter = min(readings, key=lambda reading: _header_rank(reading[0], columns))
        body = delimited_cells(islice(lines, header.line, None), delimiter, header.line + 1)
        yield from _rows_under(header, body, columns, name, allow_short_rows)


def _header_rank(row: Cells, columns: Columns) -> tuple[int, int, int]:
    return len(columns.missing(row.cells)), row.line, -len(row.cells)


def _workbook_rows(stream: IO[bytes], columns: Columns, name: str) -> Iterator[Row]:
    """Reads every sheet that has the header, and passes over cover sheets and notes."""
    refusals = []
    has_table = False
    for sheet in workbook_sheets(stream, name):
        head = list(islice(sheet, _TITLE_LINES))
        if all(_is_blank(row.cells) for row in head):
            continue
        header = min(head, key=lambda row: _header_rank(row, columns))
        # A workbook omits empty cells, and a remark beside the table shifts nothing.
        width = len(header.cells)
        body = (Cells(row.line, (row.cells + [""] * width)[:width]) for row in chain(head[header.line :], sheet))
        try:
            yield from _rows_under(header, body, columns, name, allow_short_rows=False)
            has_table = True
        except MissingColumnError as refusal:
            refusals.append(refusal)
    if refusals and not has_table:
        raise max(refusals, key=lambda refusal: refusal.has_header)


def _rows_under(
    header: Cells, body: Iterable[Cells], columns: Columns, name: str, allow_short_rows: bool
) -> Iterator[Row]:
    places = columns.require(header.cells, f"{name}, line {header.line}")
    absent = dict.fromkeys(columns.names, "")
    width = max((place + 1 for place, cell in enumerate(header.cells) if cell.strip()), default=0)
    least = max((places[column] + 1 for column in columns.required), default=0) if allow_short_rows else width
    for line, cells, problem in body:
        if _is_blank(cells) or cells == header.cells:
            continue
        if not problem and (len(cells) < least or not _is_blank(cells[len(header.cells) :])):
            problem = f"the row has {len(cells)} fields where the header has {width}"
        yield Row(line, absent | {column: cells[at] for column, at in places.items() if at < len(cells)}, problem)


def _parse_json(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return None


def _json_rows(objects: Iterator[tuple[int, Any]], columns: Columns, name: str) -> Iterator[Row]:
    head = list(islice(objects, _JSON_OBJECTS_SAMPLED))
    if keys := list(dict.fromkeys(key for _, item in head if isinstance(item, dict) for key in item)):
        if columns.missing(keys):
            columns.require(keys, name)
    elif head:
        raise ByomeiError(f"{name} is not JSON Lines: write each record as one JSON object on one line")
    absent = dict.fromkeys(columns.names, "")
    keys, places = [], {}
    for line, item in chain(head, objects):
        if not isinstance(item, dict):
            yield Row(line, absent.copy(), "the line is not a JSON object")
            continue
        if list(item) != keys:
            keys = list(item)
            places = columns.locate(keys)
        yield Row(line, absent | {column: _as_text(item[keys[at]]) for column, at in places.items()})


def _as_text(value: Any) -> str:
    if isinstance(value, list | dict):
        return orjson.dumps(value, default=str).decode()
    return "" if value is None else str(value)


def _parquet_rows(stream: IO[bytes], columns: Columns, name: str) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(stream)
        headers = _headers_by_column(file.schema_arrow.names, columns, name)
        yield from _arrow_rows(file.iter_batches(1024, columns=list({*headers.values()})), headers, columns)
    except pyarrow.ArrowException:
        raise ByomeiError(f"{name}: the Parquet file is cut short or damaged") from None


def scan_delta(folder: Path, columns: Columns) -> Iterator[Row]:
    import deltalake

    if not deltalake.DeltaTable.is_deltatable(str(folder)):
        raise ByomeiError(f"{folder} is a folder, but not a Delta table")
    dataset = deltalake.DeltaTable(folder).to_pyarrow_dataset()
    headers = _headers_by_column(dataset.schema.names, columns, str(folder))
    yield from _arrow_rows(dataset.to_batches(columns=list({*headers.values()})), headers, columns)


def _headers_by_column(header: list[str], columns: Columns, name: str) -> dict[str, str]:
    return {column: header[at] for column, at in columns.require(header, name).items()}


def _arrow_rows(batches: Iterable[Any], headers: Mapping[str, str], columns: Columns) -> Iterator[Row]:
    absent = dict.fromkeys(columns.names, "")
    for number, item in enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1):
        yield Row(number, absent | {column: _as_text(item[header]) for column, header in headers.items()})
