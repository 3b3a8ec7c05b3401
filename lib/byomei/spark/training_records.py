"""The records to train on: joined to their labels, split by group, and worked on shard by shard."""

import math
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import groupby
from typing import Any

import pyarrow as pa
from pyspark import Broadcast, StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import StructType

from byomei.errors import ByomeiError
from byomei.spark.arrow import to_arrow
from byomei.spark.incoming import RecordLayout, read_incoming
from byomei.spark.plan import latest_versions
from byomei.spark.progress import progress_bar
from byomei.spark.readers import list_inputs
from byomei.spark.udf import on_this_worker
from byomei.training.checked_labels import CheckedLabels
from byomei.training.labels import Labels
from byomei.training.settings import Settings
from byomei.training.shards import SHARD_RECORDS, LabelledRecord, Result, Side, Spill, Tool, in_shards

# More held-out records than this would only cost time, and the paper's recipe keeps their scores in memory.
_MOST_HELD_OUT = 10_000
_RECORDS_PER_TASK = 1_000
_LABELS = pa.schema(
    {
        "record_id": pa.string(),
        "codes": pa.list_(pa.string()),
        "unsure": pa.list_(pa.string()),
        "names": pa.map_(pa.string(), pa.string()),
    }
)


class TrainingRecords:
    """`layout` keeps one column, the group's, or none. `cleanup` frees what is cached on the cluster."""

    def __init__(
        self, spark: SparkSession, inputs: Sequence[str], layout: RecordLayout, device: str, cleanup: ExitStack
    ) -> None:
        self._spark, self._device, self._cleanup = spark, device, cleanup
        self._broadcast: tuple[Any, Broadcast[Any]] | None = None
        listing = list_inputs(spark, inputs)
        self.unread_files = listing.unread
        self._incoming = self._cached(read_incoming(spark, listing, layout))
        versions = latest_versions(self._incoming, layout.kept_columns).select("new.*")
        group = F.col("kept")[0] if layout.kept_columns else F.col("record_id")
        # With no group, a record might be a held-out patient's.
        reason = F.coalesce("reason", F.when(group.isNull(), f"no {''.join(layout.kept_columns)}"))
        self._versions = self._cached(
            versions.select("row_id", "record_id", group.alias("group"), reason.alias("reason"))
        )
        self.left_out: Counter[str] = Counter()
        self.counts: dict[str, int] = {}

    def split(self, labels: Labels, checked: CheckedLabels, settings: Settings) -> None:
        """Fills `counts` and `left_out`."""
        self._check_ids(labels)
        given = self._spark.createDataFrame(pa.Table.from_pylist(list(checked.rows()), _LABELS))
        usable = self._versions.where(F.col("reason").isNull()).join(given, "record_id", "left")
        sides = _sides(usable.where(F.col("codes").isNotNull()), settings)
        placed = usable.join(F.broadcast(sides), "group", "left").fillna(Side.TRAINING.value, "side")
        counts = placed.where(F.col("codes").isNotNull()).groupBy("side").count().collect()
        self.counts = {side.value: next(count for name, count in counts if name == side) for side in Side}
        shards = F.create_map(
            *(F.lit(cell) for side, count in self.counts.items() for cell in (side, -(-count // SHARD_RECORDS)))
        )
        records = placed.join(self._incoming.select("row_id", "text"), "row_id", "inner").withColumn(
            "bucket", F.pmod(F.xxhash64("group", F.lit("bucket")), shards[F.col("side")])
        )
        cores = self._spark.sparkContext.defaultParallelism
        tasks = cores * math.ceil(sum(self.counts.values()) / _RECORDS_PER_TASK / cores)
        self._records = self._cached(records.repartition(tasks, "bucket"))

    def _check_ids(self, labels: Labels) -> None:
        known = set()
        for record_id, reason in self._versions.select("record_id", "reason").toLocalIterator():
            known.add(record_id or "")
            if reason or record_id not in labels.by_coder:
                self.left_out[reason or "no label"] += 1
        if not known:
            raise ByomeiError("the input holds no records")
        labels.check_ids(known)
        self.left_out += Counter({"a label but no record": len(labels.by_coder.keys() - known)})

    def training_text(self) -> DataFrame:
        """The `record_id`, `group` and `text` of every record that is not held out, labelled or not."""
        return self._records.where(F.col("side") == Side.TRAINING.value).select("record_id", "group", "text")

    def shards(self, side: Side) -> Iterator[list[LabelledRecord]]:
        """On the driver."""
        rows = self._labelled(side).toLocalIterator()
        return in_shards(_record_of(row.asDict()) for row in rows)

    def over(self, side: Side, work: Callable[[Tool, list[LabelledRecord]], Result], tool: Tool) -> Sequence[Result]:
        """The `ShardMap` that runs on executors. `tool` has a method `to(device)`."""

        def pickled(placed: Tool, records: list[LabelledRecord], key: str) -> pa.RecordBatch:
            return pa.record_batch({"key": [key], "result": [pickle.dumps(work(placed, records))]})

        with ExitStack() as cleanup:
            results = self._computed(side, pickled, tool, "key string, result binary", cleanup)
            return Spill((key, result) for key, result in results.toLocalIterator())

    def rows(
        self, side: Side, work: Callable[[Tool, list[LabelledRecord]], Sequence[Any]], tool: Tool, schema: StructType
    ) -> DataFrame:
        """Like `over`, but the results stay on the cluster, as rows whose fields are their attributes."""
        kind = to_arrow_type(schema)

        def as_rows(placed: Tool, records: list[LabelledRecord], _: str) -> pa.RecordBatch:
            return pa.RecordBatch.from_struct_array(to_arrow(work(placed, records), kind))

        return self._computed(side, as_rows, tool, schema, self._cleanup)

    def _computed(
        self,
        side: Side,
        work: Callable[[Any, list[LabelledRecord], str], pa.RecordBatch],
        tool: Any,
        schema: StructType | str,
        cleanup: ExitStack,
    ) -> DataFrame:
        broadcast, device = self._broadcast_of(tool), self._device
        with progress_bar(self._spark.sparkContext, self.counts[side], f"{side} records") as progress:

            def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
                rows = (row for batch in batches for row in batch.to_pylist())
                for bucket, members in groupby(rows, key=lambda row: row["bucket"]):
                    for number, records in enumerate(in_shards(map(_record_of, members))):
                        yield work(on_this_worker(broadcast.value, device), records, f"{bucket:012}/{number:012}")
                        progress.add(len(records))

            results = self._labelled(side).mapInArrow(run, schema).persist(StorageLevel.DISK_ONLY)
            cleanup.callback(results.unpersist)
            # Read back one partition at a time, the work would also be done one partition at a time.
            results.count()
        return results

    def _labelled(self, side: Side) -> DataFrame:
        labelled = self._records.where((F.col("side") == side.value) & F.col("codes").isNotNull())
        return labelled.select("bucket", *LabelledRecord._fields).sortWithinPartitions("bucket", "group", "record_id")

    def _broadcast_of(self, tool: Any) -> "Broadcast[Any]":
        if self._broadcast is None or self._broadcast[0] is not tool:
            self.release()
            self._broadcast = tool, self._spark.sparkContext.broadcast(tool)
        return self._broadcast[1]

    def release(self) -> None:
        """Frees the last tool that was broadcast."""
        if self._broadcast:
            self._broadcast[1].destroy()
            self._broadcast = None

    def _cached(self, frame: DataFrame) -> DataFrame:
        self._cleanup.callback(frame.persist(StorageLevel.DISK_ONLY).unpersist)
        return frame


def _record_of(row: dict[str, Any]) -> LabelledRecord:
    labels = set(row["codes"]), set(row["unsure"]), dict(row["names"])
    return LabelledRecord(row["record_id"], row["group"], row["text"], *labels)


def _sides(labelled: DataFrame, settings: Settings) -> DataFrame:
    """The held-out groups, each with its side. They are the first by a hash, so more records change few of them."""
    groups = labelled.groupBy("group").count()
    count, records = groups.agg(F.count("*"), F.sum("count")).collect()[0]
    if count < len(Side):
        raise ByomeiError(
            f"training needs {len(Side)} or more labelled records, of different groups; there are {count}"
        )
    held_out = max(2, round(count * min(settings.held_out, _MOST_HELD_OUT / records)))
    first = groups.orderBy(F.xxhash64(F.lit(settings.seed), "group"), "group").take(held_out)
    sides = [Side.TEST.value if 2 * rank < held_out else Side.TUNING.value for rank in range(held_out)]
    return labelled.sparkSession.createDataFrame(pa.table({"group": [row["group"] for row in first], "side": sides}))
