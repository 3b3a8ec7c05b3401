"""The input's rows as records: their ids, hashes and kept columns, and why any cannot be coded."""

from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from byomei.coding.coder import MAX_RECORD_CHARACTERS
from byomei.files.columns import Columns
from byomei.files.inputs import Listing
from byomei.spark.readers import PROBLEM, SOURCE, read_rows
from byomei.spark.udf import TOO_LONG

# A row that was split in the wrong place has text where its id should be, and that must not be stored or shown.
_PLAIN_ID = r"^[\w.:/-]{1,64}$"
_PROSE = r"[\r\n。、]|.{201}"


@dataclass(frozen=True)
class RecordLayout:
    """Where records stand in the input."""

    id_column: str = "record_id"
    text_column: str = "text"
    updated_column: str | None = None
    kept_columns: Sequence[str] = ()
    encoding: str | None = None


def read_incoming(spark: SparkSession, listing: Listing, layout: RecordLayout) -> DataFrame:
    """A row per input row. `reason` says why it cannot be coded; `kept` is an array, in the layout's order."""
    wanted = [layout.id_column, layout.text_column, layout.updated_column, *layout.kept_columns]
    columns = Columns({name: () for name in wanted if name is not None})
    rows = read_rows(spark, listing, columns, layout.encoding, note=(layout.id_column, layout.text_column))
    # The user's headers may hold anything, such as dots, so columns go by place from here on.
    rows = rows.toDF(*(f"c{place}" for place in range(len(columns.names))), SOURCE, PROBLEM)
    given_id, text, given_time, *kept = (
        F.lit("") if name is None else F.col(f"c{columns.names.index(name)}") for name in wanted
    )
    record_id, updated = _stripped(given_id), _stripped(given_time)
    is_whole = F.col(PROBLEM).isNull() & ~given_id.rlike(_PROSE)
    is_too_long = (F.octet_length(text) > MAX_RECORD_CHARACTERS) & (F.length(text) > MAX_RECORD_CHARACTERS)
    has_time = version_order(updated).isNotNull()
    reason = (
        F.when(~is_whole, F.concat(F.lit("broken row: "), F.coalesce(F.col(PROBLEM), F.lit("the id looks like text"))))
        .when(record_id.isNull(), "no id")
        .when(_is_blank(text), "no text")
        .when(is_too_long, TOO_LONG)
        .when(updated.isNotNull() & ~has_time, f"{layout.updated_column} is neither a year-first date nor a number")
    )
    return rows.select(
        F.monotonically_increasing_id().alias("row_id"),
        F.when(~is_too_long, text).alias("text"),
        F.when(is_whole | record_id.rlike(_PLAIN_ID), record_id).alias("record_id"),
        F.octet_length(text).alias("size"),
        F.sha2(text, 256).alias("text_hash"),
        F.when(is_whole & has_time, updated).alias("updated"),
        F.array(*(F.when(is_whole, _stripped(cell)) for cell in kept)).cast("array<string>").alias("kept"),
        F.col(SOURCE).alias("source"),
        reason.alias("reason"),
    )


def _stripped(cell: Column) -> Column:
    return F.nullif(F.regexp_replace(cell, r"(?U)^\s+|\s+$", ""), F.lit(""))


def _is_blank(text: Column) -> Column:
    # A look at the start settles nearly every record, and spares decoding the whole of each.
    return ~F.substring(text, 1, 8).rlike(r"(?U)\S") & ~text.rlike(r"(?U)\S")


def version_order(updated: Column) -> Column:
    """A number that rises with a version's date and time, or with its serial number. Null if it is neither."""
    plain = F.translate(updated, "０１２３４５６７８９／：．－　時分秒", "0123456789/:.- ::")
    plain = F.regexp_replace(plain, r"^((?:19|20)\d\d)([01]\d)([0-3]\d)(?=$|[ T]|\d{4}$|\d{6}$)", "$1-$2-$3 ")
    plain = F.regexp_replace(plain, r"^(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)日?[ T]*", "$1-$2-$3 ")
    plain = F.regexp_replace(F.regexp_replace(plain, r" (\d\d)(\d\d)(\d\d)?$", " $1:$2:$3"), r"[ :]+$", "")
    moment = F.unix_micros(plain.try_cast("timestamp")).cast("double")
    return F.when(plain.rlike(r"^\d{4}-\d\d?-\d"), moment).when(plain.rlike(r"^\d+(\.\d+)?$"), plain.cast("double"))
