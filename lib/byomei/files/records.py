"""The records in a job's inputs, read without Spark."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from byomei.files.columns import Columns
from byomei.files.inputs import Listing, scan_input
from byomei.files.sources import Source
from byomei.files.tables import scan_delta


def read_records(
    inputs: Iterable[str], id_column: str = "record_id", text_column: str = "text", encoding: str | None = None
) -> Iterator[tuple[str, str]]:
    """The id and text of every row that is not broken, as `byomei code` reads them. An id may come more than once."""
    listing = Listing()
    for path in inputs:
        listing.add_local(str(path))
    columns = Columns({id_column: (), text_column: ()})
    tables = chain(
        (scan_input(file, Source(file.path, encoding), columns, (id_column, text_column)) for file in listing.files),
        (scan_delta(Path(table), columns) for table in listing.delta_tables),
    )
    for row in chain.from_iterable(tables):
        if not row.problem:
            yield row.values[id_column].strip(), row.values[text_column]
