"""The coding job: read, skip what is done, code, write."""

import importlib.metadata
import json
import math
import secrets
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame, Observation, SparkSession
from pyspark.sql import functions as F

from byomei.coding.coder import Coder
from byomei.spark.failures import one_line_failures
from byomei.spark.forgotten import mark_forgotten
from byomei.spark.incoming import RecordLayout, read_incoming
from byomei.spark.locations import Location
from byomei.spark.plan import Action, latest_versions, needs_new_row, plan, record_row, stored_reason
from byomei.spark.progress import progress_bar
from byomei.spark.readers import list_inputs
from byomei.spark.store import Store
from byomei.spark.tables import Table
from byomei.spark.udf import coding_udf

# A task of some seconds: long beside its overhead, short enough to share out evenly and to move the progress bar.
_BYTES_PER_TASK = 6_000_000
# Less than this is coded sooner than one more worker can load the coder.
_LEAST_BYTES_PER_WORKER = 300_000
_MOST_IDS_BROADCAST = 2_000_000
_REJECTIONS_SHOWN = 10


@dataclass(frozen=True)
class Summary:
    """`run` is the row in `runs`. `rejections` names the first few, each with its reason."""

    run: dict[str, Any]
    folder: str
    rejections: list[tuple[str, str]]
    unread_files: list[str]
    interrupted_run: str | None


@dataclass
class _Tally:
    """What the plan holds; then, with the coder's failures moved over, what the run did."""

    actions: Counter[str]
    outdated: int
    bytes_to_code: int
    has_unscored_rows: bool
    replaces_codes: bool
    replaces_records: bool
    codes: int = 0
    mentions: int = 0


def code_records(
    spark: SparkSession,
    inputs: Sequence[str],
    out: str,
    coder: Coder,
    layout: RecordLayout,
    *,
    device: str = "auto",
    shared: bool = False,
    settings: Mapping[str, Any] | None = None,
) -> Summary:
    """Brings the tables under `out` up to date with `inputs`. `settings` is only recorded, in `runs`."""
    run = _new_run(coder, layout, {**(settings or {}), "device": device})
    with one_line_failures(), ExitStack() as cleanup:
        store = Store(Location(spark, out))
        listing = list_inputs(spark, inputs, store.folder)
        interrupted = cleanup.enter_context(store.writing(shared))
        kept_names = store.names_for(layout.kept_columns)
        records = Table(store.folder, "records", list(dict.fromkeys([*store.kept_columns(), *kept_names])))

        # The input is parsed once. Only hashes are shuffled to plan; then only the text to be coded is.
        incoming = read_incoming(spark, listing, layout).persist(StorageLevel.DISK_ONLY)
        cleanup.callback(incoming.unpersist)
        values = {name: F.col("new.kept")[place] for place, name in enumerate(kept_names)}
        versions = mark_forgotten(
            latest_versions(incoming, kept_names), store.forgotten, values | {"record_id": F.col("new.record_id")}
        )
        planned = plan(versions, records.read().to(records.schema), coder.fingerprint).persist()
        cleanup.callback(planned.unpersist)
        tally = _tally(planned)
        rejections = _rejections(planned) if tally.actions[Action.REJECT] else []

        row = record_row(records.schema.names, kept_names, run)
        if tally.actions[Action.CODE] or tally.has_unscored_rows:
            rejections += _code_and_stage(store, planned, incoming, row, tally, coder, device)
        # Delta would compute the plan afresh after each write to `records`.
        planned.unpersist()
        run |= _counts(tally)
        store.commit(run, tally.replaces_codes, tally.replaces_records)
    return Summary(run, str(store.folder), rejections[:_REJECTIONS_SHOWN], listing.unread, interrupted)


def _new_run(coder: Coder, layout: RecordLayout, settings: dict[str, Any]) -> dict[str, Any]:
    started = datetime.now(UTC)
    reading = {"updated_column": layout.updated_column, "keep_column": layout.kept_columns, "encoding": layout.encoding}
    return {
        "run_id": f"{started:%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}",
        "started_at": started.isoformat(),
        "model_id": coder.model_id,
        "coder_fingerprint": coder.fingerprint,
        "catalogue_edition": coder.catalogue.edition,
        "threshold": coder.threshold,
        "id_column": layout.id_column,
        "text_column": layout.text_column,
        "settings": json.dumps(settings | reading, ensure_ascii=False),
        "byomei_version": importlib.metadata.version("byomei"),
    }


def _tally(planned: DataFrame) -> _Tally:
    is_scored = F.col("action") == Action.CODE.value
    totals = planned.agg(
        *(F.count_if(F.col("action") == action.value).alias(action) for action in Action),
        F.count_if(F.col("is_outdated") & ~is_scored).alias("outdated"),
        F.sum(F.when(is_scored, F.col("new.size"))).alias("bytes"),
        F.count_if(needs_new_row()).alias("unscored_rows"),
        F.count_if(is_scored & F.col("old.coder_fingerprint").isNotNull()).alias("recoded"),
        F.count_if((is_scored | needs_new_row()) & F.col("old").isNotNull()).alias("rewritten"),
    ).collect()[0]
    return _Tally(
        Counter({action: totals[action.value] for action in Action}),
        outdated=totals["outdated"],
        bytes_to_code=totals["bytes"] or 0,
        has_unscored_rows=totals["unscored_rows"] > 0,
        replaces_codes=totals["recoded"] > 0,
        replaces_records=totals["rewritten"] > 0,
    )


def _rejections(planned: DataFrame) -> list[tuple[str, str]]:
    rejected = planned.where(F.col("action") == Action.REJECT.value).orderBy("new.source")
    named = rejected.select(F.coalesce("new.record_id", "new.source"), stored_reason())
    return [(name, reason) for name, reason in named.take(_REJECTIONS_SHOWN)]


def _code_and_stage(
    store: Store, planned: DataFrame, incoming: DataFrame, row: Column, tally: _Tally, coder: Coder, device: str
) -> list[tuple[str, str]]:
    """Scores each record once. Updates `tally`, and returns the first few records that the coder failed on."""
    count = tally.actions[Action.CODE]
    context = planned.sparkSession.sparkContext
    unscored = planned.where(needs_new_row()).coalesce(context.defaultParallelism)
    if not count:
        store.stage(unscored.select(row.alias("record")))
        return []
    print(f"Coding {count:,} new or changed {'record' if count == 1 else 'records'}", file=sys.stderr)
    pending = planned.where(F.col("action") == Action.CODE.value).withColumn("row_id", F.col("new.row_id"))
    texts = _with_text(pending, incoming, count, _task_count(tally.bytes_to_code, count, context.defaultParallelism))
    broadcast, observation = context.broadcast(coder), Observation()
    with progress_bar(context, count, "records") as progress:
        coded = texts.withColumn("result", coding_udf(broadcast, device, progress)("text"))
        coded = coded.withColumn("reason", F.col("result.coding_error")).drop("text", "row_id")
        coded = coded.observe(
            observation,
            F.sum(F.size("result.codes")).alias("codes"),
            F.sum(F.size("result.mentions")).alias("mentions"),
            F.count("reason").alias("failed"),
            F.count_if(F.col("reason").isNotNull() & F.col("is_outdated")).alias("still_outdated"),
        )
        rows = coded.unionByName(unscored, allowMissingColumns=True) if tally.has_unscored_rows else coded
        store.stage(rows.select(row.alias("record"), "result.*"))
    broadcast.destroy()
    seen = observation.get
    tally.codes, tally.mentions = seen["codes"], seen["mentions"]
    tally.outdated += seen["still_outdated"]
    tally.actions.update({Action.CODE: -seen["failed"], Action.REJECT: seen["failed"]})
    if not seen["failed"]:
        return []
    failed = store.staged().where(F.col("coding_error").isNotNull()).select("record.record_id", "record.reason")
    return [(name, reason) for name, reason in failed.take(_REJECTIONS_SHOWN)]


def _with_text(pending: DataFrame, incoming: DataFrame, count: int, tasks: int) -> DataFrame:
    """The pending records with their text, in `tasks` partitions. Text is shuffled once, and only if it is needed."""
    texts = incoming.select("row_id", "text")
    if count <= _MOST_IDS_BROADCAST:
        texts = texts.join(F.broadcast(pending.select("row_id")), "row_id", "left_semi")
    return texts.repartition(tasks, "row_id").join(pending.repartition(tasks, "row_id").hint("shuffle_hash"), "row_id")


def _task_count(size: int, count: int, cores: int) -> int:
    workers = min(cores, count, math.ceil(size / _LEAST_BYTES_PER_WORKER))
    return workers * math.ceil(size / workers / _BYTES_PER_TASK)


def _counts(tally: _Tally) -> dict[str, int]:
    actions = tally.actions
    return {
        "records_read": actions.total() - actions[Action.ABSENT],
        "records_coded": actions[Action.CODE],
        "records_unchanged": actions[Action.UNCHANGED],
        "records_superseded": actions[Action.SUPERSEDED],
        "records_forgotten": actions[Action.FORGOTTEN],
        "records_rejected": actions[Action.REJECT],
        "records_outdated": tally.outdated,
        "codes_written": tally.codes,
        "mentions_written": tally.mentions,
    }
