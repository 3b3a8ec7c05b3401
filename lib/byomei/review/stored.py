"""The coding job's tables, read with no JVM."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError, TableNotFoundError

from byomei.errors import ByomeiError
from byomei.files.table_format import check_format

Row = dict[str, Any]


class StoredResults:
    """A folder written by `byomei code`. Each table is read at the version that it had when first used."""

    def __init__(self, folder: str) -> None:
        self.folder = folder.rstrip("/")
        self._tables: dict[str, DeltaTable] = {}

    def columns(self, table: str) -> list[str]:
        return [field.name for field in self._table(table).schema().fields]

    def read(self, table: str, columns: list[str] | None = None, ids: Collection[str] | None = None) -> pa.Table:
        """The table's rows; with `ids`, only those records' rows are ever held together."""
        wanted = None if ids is None else pa.array(list(ids), pa.string())
        try:
            scan = pa.RecordBatchReader.from_stream(self._table(table).scan(columns))
            schema = pa.schema(field.with_type(_without_views(field.type)) for field in scan.schema)
            batches = (batch.cast(schema) for batch in scan)
            if wanted is not None:
                batches = (batch.filter(pc.is_in(batch["record_id"], wanted)) for batch in batches)
            return pa.Table.from_batches(batches, schema)
        except (DeltaError, OSError, pa.ArrowInvalid) as error:
            raise ByomeiError(f"cannot read {self.folder}/{table}: {str(error).splitlines()[0]}") from None

    def rows_by_record(self, table: str, ids: Collection[str]) -> defaultdict[str, list[Row]]:
        rows = defaultdict(list)
        for row in each_row(self.read(table, ids=ids)):
            rows[row["record_id"]].append(row)
        return rows

    def coded_records(self, column: str = "text_hash") -> dict[str, Any]:
        """That column of each record that has stored codes, or was found to have none. A later rejection keeps them."""
        records = self.read("records", list({"record_id", "model_id", column}))
        records = records.filter(pc.is_valid(records["model_id"]))
        return dict(zip(records["record_id"].to_pylist(), records[column].to_pylist(), strict=True))

    def count_rejected(self) -> int:
        return self.read("records", ["outcome"]).filter(pc.field("outcome") == "rejected").num_rows

    def names(self) -> list[tuple[str, str]]:
        """Each code and name in use, commonest first."""
        both = pa.concat_tables(self.read(table, ["icd10", "name"]) for table in ("codes", "mentions"))
        counted = both.group_by(["icd10", "name"]).aggregate([([], "count_all")])
        ranked = counted.sort_by([("count_all", "descending"), ("name", "ascending")])
        return [(row["icd10"], row["name"]) for row in each_row(ranked)]

    def latest_run(self) -> Row | None:
        """None where the first run was killed before it could write `runs`."""
        if not DeltaTable.is_deltatable(f"{self.folder}/runs"):
            return None
        return max(each_row(self.read("runs")), key=lambda run: run["started_at"], default=None)

    def _table(self, name: str) -> DeltaTable:
        if name not in self._tables:
            path = f"{self.folder}/{name}"
            if "://" not in path and not Path(self.folder).is_dir():
                raise ByomeiError(f"{self.folder} is not a folder; give the --out folder of `byomei code`")
            try:
                table = DeltaTable(path)
            except TableNotFoundError:
                raise ByomeiError(
                    f"{self.folder} has no {name} table; give the --out folder of `byomei code`"
                ) from None
            except (DeltaError, OSError) as error:
                raise ByomeiError(f"cannot read {path}: {str(error).splitlines()[0]}") from None
            check_format(table.metadata().configuration, path)
            self._tables[name] = table
        return self._tables[name]


def each_row(table: pa.Table) -> Iterator[Row]:
    for batch in table.to_batches(max_chunksize=10_000):
        yield from batch.to_pylist()


def _without_views(kind: pa.DataType) -> pa.DataType:
    """deltalake gives string views, which pyarrow can neither filter nor sort."""
    if pa.types.is_list(kind):
        return pa.list_(_without_views(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct(field.with_type(_without_views(field.type)) for field in kind)
    return pa.string() if pa.types.is_string_view(kind) else kind
