"""The baseline of batch.py, a Spark job that only tokenises: python batch_baseline.py RECORDS.csv OUT"""

import sys
from collections.abc import Iterator

import pandas as pd
from pyspark.sql import functions as F

from byomei.spark.session import start_session
from byomei.text.sudachi import tokenizer


def count_tokens(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
    tokenise = tokenizer().tokenize
    for texts in batches:
        yield texts.map(lambda text: len([(word.normalized_form(), word.begin()) for word in tokenise(text)]))


if __name__ == "__main__":
    spark = start_session("tokenise only")
    records = spark.read.csv(sys.argv[1], "record_id string, text string", header=True, multiLine=True, escape='"')
    shared_out = records.repartition(4 * spark.sparkContext.defaultParallelism, "record_id")
    counted = shared_out.select("record_id", F.pandas_udf(count_tokens, "int")("text").alias("tokens"))
    counted.write.format("delta").save(sys.argv[2])
