"""The coding job's folder, and how a run's results reach its tables whole.

Delta commits one table at a time. So a run first stages all its results, then writes a manifest, and only then
changes the tables. Publishing can be repeated, and a run that finds a manifest finishes that one first.
"""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from byomei.errors import ByomeiError
from byomei.files.table_format import FORMAT_PROPERTY, FORMAT_VERSION, check_format, stored_name
from byomei.spark.locations import Location, without_wildcards
from byomei.spark.output import writing_to
from byomei.spark.plan import record_key
from byomei.spark.tables import Table, table_schema, without_retention_check

_STAGING = "_staging"
_TABLES = ("codes", "mentions", "records", "runs", "forgotten")
_RUNS_BETWEEN_COMPACTIONS = 10


class Store:
    def __init__(self, folder: Location) -> None:
        self.folder = folder
        self.codes, self.mentions, self.records, self.runs, self.forgotten = (Table(folder, name) for name in _TABLES)
        self._staging = folder / _STAGING
        self._staged_rows = self._staging / "rows"
        self._manifest = self._staging / "manifest.json"

    @contextmanager
    def writing(self, shared: bool) -> Iterator[str | None]:
        """Takes the folder, and yields the id of an interrupted run that it has finished, if there was one."""
        with writing_to(self.folder, (*_TABLES, _STAGING), shared):
            for table in (self.codes, self.mentions, self.records, self.runs, self.forgotten):
                table.check()
            interrupted = None
            if self._manifest.exists():
                manifest = json.loads(self._manifest.read_text())
                check_format(manifest, str(self._manifest))
                self._publish(manifest, is_repeat=True)
                interrupted = manifest["run"]["run_id"]
            self._staging.delete()
            yield interrupted

    def holds_results(self) -> bool:
        return self.records.exists() or self._staging.exists()

    def drop_history(self) -> None:
        with without_retention_check(self.folder.spark), ThreadPoolExecutor() as pool:
            list(pool.map(Table.drop_history, (self.codes, self.mentions, self.records)))

    def other_files(self) -> list[str]:
        """What the folder holds besides the tables."""
        paths = (uri.removeprefix(f"{self.folder.uri}/") for uri, _ in self.folder.files())
        return [path for path in paths if path.partition("/")[0] not in _TABLES and not path.startswith(".")]

    def kept_columns(self) -> list[str]:
        """Those that any earlier run kept."""
        return [name for name in self.records.read().columns if name not in self.records.schema.names]

    def names_for(self, kept_columns: Sequence[str]) -> list[str]:
        """Each kept column's name in the tables. One that is stored already keeps its spelling."""
        own = {*table_schema("codes").names, *table_schema("records").names}
        stored = {name.lower(): name for name in self.kept_columns()} if kept_columns else {}
        names = [stored.get(name.lower(), name) for name in map(stored_name, kept_columns)]
        for name in names:
            if name.lower() in own or [other.lower() for other in names].count(name.lower()) > 1:
                raise ByomeiError(f"cannot keep the column {name}: the tables already have a column of that name")
        return names

    def stage(self, rows: DataFrame) -> None:
        """`rows` has the struct `record` and, if any was scored, `codes`, `mentions` and `coding_error`."""
        rows.write.parquet(self._staged_rows.uri)

    def staged(self) -> DataFrame:
        return self.folder.spark.read.parquet(without_wildcards(self._staged_rows.uri))

    def commit(self, run: dict[str, Any], replaces_codes: bool, replaces_records: bool) -> None:
        """Makes what is staged, if anything, part of the tables. `run` is the row for `runs`."""
        manifest = {
            FORMAT_PROPERTY: FORMAT_VERSION,
            "run": run,
            "has_rows": self._staged_rows.exists(),
            "replaces_codes": replaces_codes,
            "replaces_records": replaces_records,
        }
        self._manifest.write_text(json.dumps(manifest))
        self._publish(manifest, is_repeat=False)
        if self.runs.version() % _RUNS_BETWEEN_COMPACTIONS == _RUNS_BETWEEN_COMPACTIONS - 1:
            with ThreadPoolExecutor() as pool:
                list(pool.map(Table.compact, (self.codes, self.mentions, self.records, self.runs)))

    def _publish(self, manifest: dict[str, Any], is_repeat: bool) -> None:
        run = manifest["run"]
        if manifest["has_rows"]:
            self._publish_rows(
                run["records_coded"] > 0,
                replaces_codes=is_repeat or manifest["replaces_codes"],
                replaces_records=is_repeat or manifest["replaces_records"],
            )
        for table in (self.codes, self.mentions, self.records):
            if not table.exists():
                table.append(table.read())
        if not is_repeat or self.runs.read().where(F.col("run_id") == run["run_id"]).isEmpty():
            row = json.dumps(run | {"finished_at": datetime.now(UTC).isoformat()})
            one_row = self.folder.spark.range(1, numPartitions=1)
            self.runs.append(one_row.select(F.from_json(F.lit(row), self.runs.schema).alias("run")).select("run.*"))
        # The manifest goes first: it must never point at rows that are half deleted.
        self._manifest.delete()
        self._staging.delete()

    def _publish_rows(self, has_scored: bool, replaces_codes: bool, replaces_records: bool) -> None:
        staged = self.staged()
        records = staged.select("record.*")
        kept = [name for name in records.columns if name not in self.records.schema.names]
        carried = [F.col("record")[name].alias(name) for name in ("record_id", "run_id", *kept)]
        writes: list[tuple[Table, DataFrame, Column, DataFrame | None]] = [
            (Table(self.folder, "records", kept), records, record_key(), records if replaces_records else None)
        ]
        if has_scored:
            scored = staged.where(F.col("codes").isNotNull() & F.col("coding_error").isNull())
            replaced = scored.select("record.record_id") if replaces_codes else None
            for table in (Table(self.folder, "codes", kept), self.mentions):
                rows = scored.select(*carried, F.explode(table.name).alias("_row"))
                columns = [F.col(f"`{name}`") for name in rows.columns if name in table.schema.names]
                writes.append((table, rows.select(*columns, "_row.*"), F.col("record_id"), replaced))
        # Much of a commit is planning on one thread, so the tables are written side by side.
        with ThreadPoolExecutor() as pool:
            for write in [
                pool.submit(table.append, rows) if old is None else pool.submit(table.replace, old, key, rows)
                for table, rows, key, old in writes
            ]:
                write.result()
