"""The salted hashes that keep forgotten records from coming back."""

import secrets
from collections.abc import Mapping

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from byomei.spark.tables import Table


def _salted_hash(salt: str, value: Column) -> Column:
    return F.sha2(F.concat(F.lit(salt), value), 256)


def _salt(forgotten: Table) -> str | None:
    row = forgotten.read().select("salt").first() if forgotten.exists() else None
    return row["salt"] if row else None


def mark_forgotten(rows: DataFrame, forgotten: Table, values: Mapping[str, Column]) -> DataFrame:
    """Adds `is_forgotten`: whether any of `values`, each under its column's name, has been forgotten."""
    rows = rows.withColumn("is_forgotten", F.lit(False))
    if (salt := _salt(forgotten)) is None:
        return rows
    for name, value in values.items():
        hashes = forgotten.read().where(F.col("column_name") == name.lower()).select("salted_hash").distinct()
        rows = rows.join(F.broadcast(hashes), _salted_hash(salt, value) == F.col("salted_hash"), "left")
        rows = rows.withColumn("is_forgotten", F.col("is_forgotten") | F.col("salted_hash").isNotNull())
        rows = rows.drop("salted_hash")
    return rows


def remember(forgotten: Table, values: DataFrame) -> None:
    """`values` has the columns `column_name` and `value`."""
    salt = _salt(forgotten) or secrets.token_hex(16)
    forgotten.append(
        values.select(
            F.lower("column_name").alias("column_name"),
            F.lit(salt).alias("salt"),
            _salted_hash(salt, F.col("value")).alias("salted_hash"),
        ).coalesce(1)
    )
