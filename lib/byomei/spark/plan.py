"""What a run does with each record, given what is stored. These transforms see hashes, never text."""

from collections.abc import Sequence
from enum import StrEnum

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from byomei.spark.incoming import version_order

_CONFLICT = "different versions share this id, and --updated-column does not show the latest"
_UNDATED = "the stored version has an update time and this one has none, so it may be older"


class Action(StrEnum):
    CODE = "code"
    UNCHANGED = "unchanged"
    SUPERSEDED = "superseded"
    FORGOTTEN = "forgotten"
    REJECT = "reject"
    ABSENT = "absent"


def record_key() -> Column:
    """Tells rows of `records` apart: the id or, for a rejected row that has none, its place and content."""
    return F.coalesce(F.col("record_id"), F.concat_ws("\n", "source", "text_hash"))


def latest_versions(incoming: DataFrame, kept_names: Sequence[str]) -> DataFrame:
    """One row per `key`, with the version that counts as the struct `new`."""
    kept = [
        F.col("kept")[place].alias(name.lower()) for name, place in sorted((n, p) for p, n in enumerate(kept_names))
    ]
    kept_hash = F.sha2(F.to_json(F.struct(*kept), {"ignoreNullFields": "false"}), 256) if kept else F.lit(None)
    rows = incoming.drop("text").withColumns(
        {"kept_hash": kept_hash.cast("string"), "order": version_order(F.col("updated"))}
    )
    content = F.concat_ws(" ", "text_hash", "kept_hash", "reason")
    rank = F.coalesce(F.col("order"), F.lit(0.0))
    versions = rows.groupBy(record_key().alias("key")).agg(
        F.max(F.struct(rank, content.alias("content"), "row_id", F.struct("*").alias("row"))).alias("last"),
        F.min(F.struct(-rank, content.alias("content"))).alias("rival"),
        (F.bool_or(F.col("order").isNull()) & (F.min(content) != F.max(content))).alias("is_unordered"),
    )
    is_conflict = F.col("is_unordered") | (F.col("last.content") != F.col("rival.content"))
    reason = F.when(is_conflict, _CONFLICT).otherwise(F.col("last.row.reason"))
    # A conflict has no one time, so it is never passed over as merely old.
    order = F.when(~F.col("is_unordered"), F.col("last.row.order"))
    return versions.select("key", F.col("last.row").withField("reason", reason).withField("order", order).alias("new"))


def plan(versions: DataFrame, stored: DataFrame, fingerprint: str) -> DataFrame:
    """Adds the stored row as `old`, an `action` and a `reason`. `versions` has the column `is_forgotten`.

    Of the records absent from the input, only those that another coder coded are kept, to be counted.
    """
    both = versions.join(stored.select(record_key().alias("key"), F.struct("*").alias("old")), "key", "full_outer")
    has_codes = F.col("old.coder_fingerprint").isNotNull()
    same_text = F.col("new.text_hash") == F.col("old.text_hash")
    same_coder = F.col("old.coder_fingerprint") == fingerprint
    is_older = has_codes & (F.col("new.order") < version_order(F.col("old.updated")))
    is_undated = has_codes & F.col("old.updated").isNotNull() & F.col("new.updated").isNull() & ~same_text
    reason = F.coalesce(F.col("new.reason"), F.when(is_undated, _UNDATED))
    action = (
        F.when(F.col("new").isNull(), Action.ABSENT.value)
        .when(F.col("is_forgotten"), Action.FORGOTTEN.value)
        .when(is_older, Action.SUPERSEDED.value)
        .when(reason.isNotNull(), Action.REJECT.value)
        .when(
            same_text & same_coder & F.col("new.kept_hash").eqNullSafe(F.col("old.kept_hash")), Action.UNCHANGED.value
        )
        .otherwise(Action.CODE.value)
    )
    is_outdated = has_codes & ~same_coder
    return both.where(F.col("new").isNotNull() | is_outdated).select(
        "key", "new", "old", action.alias("action"), reason.alias("reason"), is_outdated.alias("is_outdated")
    )


def needs_new_row() -> Column:
    """For a record that is not scored: whether its row in `records` is out of date all the same."""
    is_restated = F.col("old.reason").eqNullSafe(stored_reason()) & F.col("old.source").eqNullSafe(F.col("new.source"))
    is_redated = F.col("new.updated").isNotNull() & ~F.col("new.updated").eqNullSafe(F.col("old.updated"))
    return ((F.col("action") == Action.REJECT.value) & ~is_restated) | (
        (F.col("action") == Action.UNCHANGED.value) & (is_redated | F.col("old.reason").isNotNull())
    )


def stored_reason() -> Column:
    kept_note = F.when(F.col("old.coder_fingerprint").isNotNull(), "; its earlier codes are kept").otherwise("")
    return F.concat(F.col("reason"), kept_note)


def record_row(columns: Sequence[str], kept_names: Sequence[str], run: dict[str, str]) -> Column:
    """A planned record's new row in `records`, as a struct of `columns`. `run` has the run's and coder's ids."""
    is_rejected = F.col("reason").isNotNull()
    keeps_old_codes = is_rejected & F.col("old.coder_fingerprint").isNotNull()
    verdict = {
        "outcome": F.when(is_rejected, "rejected").otherwise("coded"),
        "reason": stored_reason(),
        "source": F.when(is_rejected, F.col("new.source")),
        "run_id": F.lit(run["run_id"]),
    }
    version = {
        **{name: F.col(f"new.{name}") for name in ("record_id", "text_hash", "kept_hash")},
        **{name: F.when(~is_rejected, run[name]) for name in ("model_id", "coder_fingerprint")},
        **{name: F.col("new.kept")[place] for place, name in enumerate(kept_names)},
        "updated": F.coalesce(F.col("new.updated"), F.col("old.updated")),
    }
    described = {name: F.when(keeps_old_codes, F.col("old")[name]).otherwise(version.get(name)) for name in columns}
    return F.struct(*(cell.alias(name) for name, cell in (described | verdict).items()))
