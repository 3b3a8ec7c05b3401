"""The paper's initial word embeddings, from the user's own text."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.ml.feature import Word2Vec
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from byomei.coding.paper_words import words_of
from byomei.training.paper_fitting import DIMENSIONS
from byomei.training.settings import Settings

# These bound the model's size, and the time that word2vec takes on its one core.
_MOST_WORDS = 100_000
_TOKENS = 50_000_000
_MOST_PASSES = 5
_WORDED = "record_id string, group string, words array<string>"


def word_vectors(records: DataFrame, settings: Settings) -> dict[str, list[float]]:
    """From `record_id`, `group` and `text`. Only words that are in enough records and groups get a vector."""
    worded = records.mapInArrow(_tokenise, _WORDED).persist(StorageLevel.DISK_ONLY)
    try:
        counts = (
            worded.select("group", F.explode(F.array_distinct("words")).alias("word"))
            .groupBy("word")
            .agg(F.count("*").alias("records"), F.count_distinct("group").alias("groups"))
            .where((F.col("records") >= settings.min_records) & (F.col("groups") >= settings.min_groups))
        )
        common = {row["word"] for row in counts.orderBy(F.desc("records"), "word").take(_MOST_WORDS)}
        if len(common) < 2:
            return {}
        tokens = worded.agg(F.sum(F.size("words"))).collect()[0][0]

        def keep_common(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                kept = [[word for word in words if word in common] for words in batch["words"].to_pylist()]
                yield pa.record_batch({"words": pa.array(kept, pa.list_(pa.string()))})

        # One partition in one order, so that the seed gives the same vectors on any cluster.
        drawn = worded.withColumn("draw", F.pmod(F.xxhash64("record_id"), F.lit(tokens))).where(F.col("draw") < _TOKENS)
        ordered = drawn.repartition(1).sortWithinPartitions("draw", "record_id").select("words")
        passes = max(1, min(_MOST_PASSES, _TOKENS // tokens))
        word2vec = Word2Vec(vectorSize=DIMENSIONS, minCount=1, maxIter=passes, seed=settings.seed, inputCol="words")
        model = word2vec.fit(ordered.mapInArrow(keep_common, "words array<string>"))
        return {word: vector.toArray().tolist() for word, vector in model.getVectors().toLocalIterator()}
    finally:
        worded.unpersist()


def _tokenise(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        words = pa.array(map(words_of, batch["text"].to_pylist()), pa.list_(pa.string()))
        yield pa.record_batch({"record_id": batch["record_id"], "group": batch["group"], "words": words})
