"""Erasing records from the coding job's folder, for good."""

from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from byomei.errors import ByomeiError
from byomei.files.table_format import stored_name
from byomei.spark.failures import one_line_failures
from byomei.spark.forgotten import mark_forgotten, remember
from byomei.spark.locations import Location
from byomei.spark.plan import record_key
from byomei.spark.store import Store


@dataclass(frozen=True)
class Forgotten:
    """`unknown` are the values that are neither stored nor already forgotten; nothing was done about them."""

    records: int
    has_dropped_history: bool
    unknown: list[str]
    other_files: list[str]


def forget(spark: SparkSession, out: str, column: str, values: Sequence[str], *, shared: bool = False) -> Forgotten:
    """Erases the records whose `column`, record_id or a kept one, holds one of `values`. Safe to repeat."""
    with one_line_failures():
        store = Store(Location(spark, out))
        if not store.holds_results():
            raise ByomeiError(f"{store.folder} holds no tables of `byomei code`")
        with store.writing(shared):
            name = _stored_column(store, column)
            wanted = spark.range(1, numPartitions=1).select(
                F.explode(F.lit(sorted({value.strip() for value in values}))).alias("_value")
            )
            # Collected, because the table that they come from is about to change.
            found = store.records.read().join(wanted, F.col(f"`{name}`") == F.col("_value"), "inner")
            matches = found.select("record_id", "source", "text_hash", "_value").collect()
            marked = mark_forgotten(wanted, store.forgotten, {name: F.col("_value")}).collect()
            new = {match["_value"] for match in matches}
            unknown = [row["_value"] for row in marked if not row["is_forgotten"] and row["_value"] not in new]

            if matches:
                hashed = {(name, value) for value in new} | {("record_id", m[0]) for m in matches if m[0] is not None}
                remember(store.forgotten, spark.createDataFrame(sorted(hashed), "column_name string, value string"))
                erased = spark.createDataFrame(matches, "record_id string, source string, text_hash string, v string")
                store.codes.replace(erased, F.col("record_id"))
                store.mentions.replace(erased, F.col("record_id"))
                # Last, so that a repeat after a crash still finds the records.
                store.records.replace(erased, record_key())
            if has_known := len(unknown) < len(marked):
                store.drop_history()
            return Forgotten(len(matches), has_known, unknown, store.other_files())


def _stored_column(store: Store, column: str) -> str:
    known = ["record_id", *store.kept_columns()]
    for name in known:
        if name.lower() == stored_name(column).lower():
            return name
    raise ByomeiError(f"{column} was not kept with --keep-column; the tables have {', '.join(known)}")
