"""The mining job: read snippets, sight terms, sample each term's places, propose, choose, write."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from byomei.errors import ByomeiError
from byomei.mining.aligned import Aligned
from byomei.mining.inputs import MAX_SNIPPET_CHARACTERS, SNIPPET_COLUMNS
from byomei.mining.methods import load_method
from byomei.mining.settings import Settings
from byomei.mining.sightings import TermList
from byomei.spark import mining_counts, mining_steps
from byomei.spark.locations import Location
from byomei.spark.output import writing_to
from byomei.spark.readers import PROBLEM, SOURCE, list_inputs, read_rows
from byomei.spark.tables import Table

TABLES = ("translations", "translation_candidates", "rejected_snippets")
_TASKS_PER_CORE = 2


class MiningSummary(NamedTuple):
    snippets: int
    rejected: int
    translations: int
    unread_files: list[str]


def mine(
    spark: SparkSession,
    inputs: Sequence[str],
    out: str,
    language: str,
    terms: Sequence[str] | None = None,
    method_name: str = Aligned.name,
    settings: Settings = Settings(),  # noqa: B008 (frozen)
    selector: str | Path | None = None,
    encoding: str | None = None,
) -> MiningSummary:
    """Replaces the language's rows in the tables under `out`. Without `terms`, every glossed term is translated."""
    method = load_method(method_name, language, settings, selector)
    folder = Location(spark, out)
    translations, all_candidates, rejected_snippets = tables = [Table(folder, name) for name in TABLES]
    listing = list_inputs(spark, inputs, folder)
    with writing_to(folder, TABLES), ExitStack() as cleanup:

        def cached(frame: DataFrame) -> DataFrame:
            cleanup.callback(frame.unpersist)
            return frame.persist()

        for table in tables:
            table.check()
        rows = read_rows(spark, listing, SNIPPET_COLUMNS, encoding).withColumn("reason", _rejection_reason())
        tasks = _TASKS_PER_CORE * spark.sparkContext.defaultParallelism
        rows = cached(rows.repartition(max(tasks, int(spark.conf.get("spark.sql.shuffle.partitions") or 1))))
        read, rejected = rows.agg(F.count("*"), F.count("reason")).collect()[0]
        if read == rejected:
            first = rows.select(F.concat_ws(": ", SOURCE, "reason")).first()
            raise ByomeiError(f"no usable snippet in the input{f' ({first[0]})' if first else ''}")
        snippets = rows.where(F.isnull("reason")).select("url", "title", "summary")

        term_list = spark.sparkContext.broadcast(None if terms is None else TermList(terms))
        sightings = mining_steps.sight_terms(snippets, language, term_list)
        if method.counts_pages:
            sightings = cached(sightings)
        places = cached(mining_steps.sample_places(sightings, settings.sample))
        if isinstance(method, Aligned):
            method = method.with_links(mining_counts.learn_links(cached(mining_steps.cut_pieces(places, language))))
        candidates = mining_steps.propose(places, method, term_list)
        if method.counts_pages:
            counted = mining_counts.with_page_counts(cached(candidates), sightings, snippets, language)
            candidates = mining_steps.choose(counted, method, term_list)
        candidates = cached(candidates.withColumn("method", F.lit(method.name)))

        chosen = candidates.where("selected").withColumnRenamed("candidate", "translation")
        _replace_language(all_candidates, candidates, language)
        _replace_language(
            rejected_snippets, rows.where(F.isnotnull("reason")).withColumnRenamed(SOURCE, "source"), language
        )
        _replace_language(translations, chosen, language)
        return MiningSummary(read, rejected, chosen.count(), listing.unread)


def _rejection_reason() -> Column:
    text = F.concat("title", "summary")
    return F.coalesce(
        F.col(PROBLEM),
        F.when(F.trim("url") == "", "the url is empty")
        .when(F.trim(text) == "", "the title and the summary are empty")
        .when(F.length(text) > MAX_SNIPPET_CHARACTERS, f"longer than {MAX_SNIPPET_CHARACTERS:,} characters"),
    )


def _replace_language(table: Table, rows: DataFrame, language: str) -> None:
    rows = rows.withColumn("language", F.lit(language)).to(table.schema)
    if table.exists():
        rows = rows.unionByName(table.read().where(F.col("language") != language), allowMissingColumns=True)
    table.overwrite(rows)
