"""Delta tables, each defined by its file in schemas/."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib import resources
from typing import Any

from delta.tables import DeltaTable
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructField, StructType

from byomei.errors import ByomeiError
from byomei.files.table_format import FORMAT_PROPERTY, FORMAT_VERSION, check_format
from byomei.spark.locations import Location

_DDL = re.compile(r"CREATE TABLE \w+ \((?P<columns>.+)\)\s*USING delta\s+COMMENT '(?P<comment>.+)';", re.DOTALL | re.I)

_PROPERTIES = {
    FORMAT_PROPERTY: str(FORMAT_VERSION),
    # Statistics would copy ids and mentions into the log.
    "delta.dataSkippingNumIndexedCols": "0",
    # deltalake cannot read a table that has deletion vectors.
    "delta.enableDeletionVectors": "false",
}

# A table of a file or two is rewritten by any MERGE, and a plain rewrite does it without a shuffle.
_LARGEST_TABLE_REWRITTEN = 256 << 20


def _definition(name: str) -> re.Match[str]:
    definition = _DDL.search(resources.files("byomei").joinpath(f"data/schemas/{name}.sql").read_text("utf-8"))
    assert definition, f"schemas/{name}.sql is not a commented CREATE TABLE"
    return definition


def table_schema(name: str) -> StructType:
    """Needs a running session."""
    schema = StructType.fromDDL(_definition(name)["columns"])
    assert isinstance(schema, StructType)
    return schema


class Table:
    """The table `folder/name`. Each write is one commit, and the first one creates the table."""

    def __init__(self, folder: Location, name: str, kept_columns: Sequence[str] = ()) -> None:
        self.name = name
        self.location = folder / name
        self._spark = folder.spark
        self._kept_columns = kept_columns
        self._sql_name = f"delta.`{self.location.uri.replace('`', '``')}`"

    @cached_property
    def schema(self) -> StructType:
        kept = [
            StructField(name, StringType(), metadata={"comment": "Kept from the input"}) for name in self._kept_columns
        ]
        return StructType([*table_schema(self.name), *kept])

    def exists(self) -> bool:
        # A first write that was killed leaves a log folder with no commit in it.
        return (self.location / "_delta_log").exists() and DeltaTable.isDeltaTable(self._spark, self.location.uri)

    def check(self) -> None:
        """Refuses a table of a newer format, or one that is someone else's."""
        if self.exists():
            properties = self._spark.sql(f"SHOW TBLPROPERTIES {self._sql_name}").collect()
            check_format({row.key: row.value for row in properties}, str(self.location))
        elif self.location.exists() and not (self.location / "_delta_log").exists() and self._holds_other_files():
            raise ByomeiError(f"{self.location} holds files that byomei did not write: choose another folder")

    def _holds_other_files(self) -> bool:
        return any(not uri.rpartition("/")[2].startswith(("part-", ".")) for uri, _ in self.location.files())

    def read(self) -> DataFrame:
        """The stored rows: none before the first write."""
        if self.exists():
            return self._spark.read.format("delta").load(self.location.uri)
        return self._spark.sql("SELECT 1 WHERE false").drop("1").to(self.schema)

    def append(self, rows: DataFrame) -> None:
        self._write(rows, "append")

    def overwrite(self, rows: DataFrame) -> None:
        self._write(rows, "overwrite")

    def _write(self, rows: DataFrame, mode: str) -> None:
        self.check()
        rows = rows.to(self.schema)
        if self.exists():
            rows.write.format("delta").mode(mode).option("mergeSchema", True).save(self.location.uri)
            return
        # Delta will not create a table over the files of a first write that was killed.
        self.location.delete()
        writer = rows.writeTo(self._sql_name).using("delta")
        for key, value in (_PROPERTIES | {"comment": _definition(self.name)["comment"]}).items():
            writer = writer.tableProperty(key, value)
        writer.create()

    def replace(self, old: DataFrame, key: Column, rows: DataFrame | None = None) -> None:
        """In one commit, deletes the stored rows that share a `key` with a row of `old`, and adds `rows`."""
        if not self.exists():
            self.append(self.read() if rows is None else rows)
            return
        stored = self.read()
        keys = old.select(key.alias("_key"))
        if new_columns := [f"`{field.name}` STRING" for field in self.schema if field.name not in stored.columns]:
            self._spark.sql(f"ALTER TABLE {self._sql_name} ADD COLUMNS ({', '.join(new_columns)})")
            stored = self.read()
        added = stored.limit(0) if rows is None else rows.to(stored.schema)
        if self._delta().detail().collect()[0]["sizeInBytes"] <= _LARGEST_TABLE_REWRITTEN:
            remaining = stored.join(keys, key == F.col("_key"), "left_anti")
            remaining.unionByName(added).write.format("delta").mode("overwrite").save(self.location.uri)
            return
        # An added row has no key to match, and travels as a struct so that `key` can only mean the stored columns.
        changes = keys.distinct().unionByName(added.select(F.struct("*").alias("_row")), allowMissingColumns=True)
        merge = self._delta().merge(changes, key == F.col("_key")).whenMatchedDelete()
        values: dict[str, str | Column] = {f"`{name}`": F.col("_row")[name] for name in stored.columns}
        merge.whenNotMatchedInsert(F.col("_row").isNotNull(), values).execute()

    def version(self) -> int:
        return self._log().snapshot().version()

    def compact(self) -> None:
        """Joins small files, and deletes those that have been out of use for Delta's week of retention."""
        self._delta().optimize().executeCompaction()
        self._delta().vacuum()

    def drop_history(self) -> None:
        """Deletes every file that only an earlier version needs. Call it under `without_retention_check`."""
        if not self.exists():
            self.location.delete()
            return
        self._delta().vacuum(0)
        self._log().checkpoint()
        version = self.version()
        for uri, _ in sorted((self.location / "_delta_log").files()):
            if (entry := re.search(r"/(\d{20})\.[^/]+$", uri)) and int(entry[1]) < version:
                Location(self._spark, uri).delete()

    def _delta(self) -> DeltaTable:
        return DeltaTable.forPath(self._spark, self.location.uri)

    def _log(self) -> Any:
        return self._delta()._jdt.deltaLog()


@contextmanager
def without_retention_check(spark: SparkSession) -> Iterator[None]:
    """Delta refuses to delete recent files, lest another writer needs them. A job here is its folder's one writer."""
    setting = "spark.databricks.delta.retentionDurationCheck.enabled"
    before = spark.conf.get(setting, "true")
    spark.conf.set(setting, "false")
    try:
        yield
    finally:
        spark.conf.set(setting, str(before))
