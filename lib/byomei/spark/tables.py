"""Delta tables, each defined by its file in schemas/."""

import re
from collections.abc import Sequence
from functools import cached_property
from importlib import resources
from typing import Any

from delta.tables import DeltaTable
from pyspark.sql import DataFrame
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

    @property
    def delta(self) -> Any:
        return DeltaTable.forPath(self._spark, self.location.uri)
