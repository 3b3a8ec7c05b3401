"""Counting which phrases go with the codes that the coder missed."""

from collections.abc import Iterator

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from byomei.coding.coder import Coder
from byomei.spark.training_records import TrainingRecords
from byomei.training.local_phrases import Role, record_phrases
from byomei.training.local_terms import CONSISTENCY, Candidate, CodeCounts, LocalTerm, choose_terms
from byomei.training.settings import Settings
from byomei.training.shards import Side

_PHRASES = (
    "record_id string, group string, codes array<string>, missed array<string>, phrases array<struct<"
    "term: string, role: int, novelty: int, own_code: string, is_borne_out: boolean, is_spelled_out: boolean>>"
)


def learn_local_terms(records: TrainingRecords, coder: Coder, settings: Settings) -> list[LocalTerm]:
    schema = StructType.fromDDL(_PHRASES)
    assert isinstance(schema, StructType)
    phrases = records.rows(Side.TRAINING, record_phrases, coder, schema)
    # A term leads to an entry, so it cannot have a code that is only some entry's second.
    codes = {entry.icd10 for entry in coder.catalogue.entries}

    def shortlists() -> Iterator[tuple[CodeCounts, list[Candidate]]]:
        for code, labelled, missed, found in _shortlists(phrases, settings).toLocalIterator():
            if code in codes:
                counts = CodeCounts(code, records.counts[Side.TRAINING], labelled, missed)
                yield counts, [Candidate(*row) for row in found]

    return choose_terms(shortlists(), settings.min_records)


def _shortlists(phrases: DataFrame, settings: Settings) -> DataFrame:
    """A row per code: its counts, and the phrases that go with it often and consistently."""
    is_missed = F.array_contains("missed", F.col("code"))
    is_explained = is_missed & ~F.col("is_borne_out")

    def explained(value: Column) -> Column:
        return F.when(is_explained, value)

    sightings = phrases.select("record_id", "group", "codes", "missed", F.inline("phrases"))
    seen = sightings.groupBy("term").agg(F.count("*").alias("seen")).where(F.col("seen") >= settings.min_records)
    pairs = (
        sightings.withColumn("code", F.explode("codes"))
        .groupBy("term", "code")
        .agg(
            F.count("*").alias("labelled"),
            F.collect_list(explained(F.xxhash64("record_id"))).alias("explains"),
            F.size(F.collect_set(explained(F.xxhash64("group")))).alias("groups"),
            F.avg(explained((F.col("role") == Role.DIAGNOSIS.value).cast("int"))).alias("as_diagnosis"),
            F.avg(explained((F.col("role") == Role.OTHER.value).cast("int"))).alias("as_other"),
            *(F.max(explained(F.col(name))).alias(name) for name in ("novelty", "own_code", "is_spelled_out")),
        )
        .where((F.size("explains") >= settings.min_records) & (F.col("groups") >= settings.min_groups))
    )
    consistent = pairs.join(seen, "term", "inner").where(F.col("labelled") >= CONSISTENCY * F.col("seen"))
    found = consistent.groupBy("code").agg(F.collect_list(F.struct(*Candidate._fields)).alias("found"))
    counts = phrases.select("missed", F.explode("codes").alias("code")).groupBy("code")
    return counts.agg(F.count("*"), F.count_if(is_missed)).join(found, "code", "inner")
