"""The mining job's Python steps. Each runs a function of `byomei.mining` over Arrow batches."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from itertools import islice
from typing import Any

import pyarrow as pa
from pyspark import Broadcast
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from byomei.mining.alignment import term_pieces
from byomei.mining.boundaries import page_strings
from byomei.mining.candidates import Candidate, Method, select
from byomei.mining.inputs import Snippet
from byomei.mining.language import load_language
from byomei.mining.measures import PageCounts
from byomei.mining.sightings import Sighting, TermList, distinct_passages, page_of, sight
from byomei.spark.tables import table_schema

_SIGHTING = "key STRING, english STRING, before STRING, after STRING, url STRING, glossed BOOLEAN, order BIGINT"
_CANDIDATE_FIELDS = [field.name for field in fields(Candidate)]
_BATCH_ROWS = 5000

Terms = Broadcast[TermList | None]


def _flat_map(frame: DataFrame, step: Callable[..., Iterable[Iterable[Any]]], schema: str | StructType) -> DataFrame:
    """`step` takes one row's cells and gives any number of rows."""
    returned: Any = StructType.fromDDL(schema) if isinstance(schema, str) else schema
    arrow_schema = to_arrow_schema(returned)

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        given = (row for batch in batches for row in zip(*(cells.to_pylist() for cells in batch.columns), strict=True))
        made = (new for row in given for new in step(*row))
        while rows := list(islice(made, _BATCH_ROWS)):
            yield pa.record_batch(list(zip(*rows, strict=True)), schema=arrow_schema)

    return frame.mapInArrow(run, returned)


def sight_terms(snippets: DataFrame, language: str, terms: Terms) -> DataFrame:
    def step(url: str, title: str, summary: str) -> Iterator[Sighting]:
        for text in Snippet(url, title, summary).texts():
            yield from sight(url, text, load_language(language), terms.value)

    return _flat_map(snippets, step, _SIGHTING)


def sample_places(sightings: DataFrame, sample: int) -> DataFrame:
    """A row per term. Spark applies the limit before the shuffle too, so a very common term burdens no one task."""
    rank = F.row_number().over(Window.partitionBy("key").orderBy("order"))
    sampled = sightings.withColumn("rank", rank).where(F.col("rank") <= sample)
    return sampled.groupBy("key").agg(F.collect_list(F.struct(*Sighting._fields[1:])).alias("places"))


def _passages(key: str, places: list[dict[str, Any]]) -> list[Sighting]:
    return distinct_passages(Sighting(key, **place) for place in places)


def cut_pieces(places: DataFrame, language: str) -> DataFrame:
    def step(key: str, found: list[dict[str, Any]]) -> Iterator[tuple[list[str], list[str]]]:
        yield term_pieces(_passages(key, found), load_language(language))

    return _flat_map(places, step, "english ARRAY<STRING>, native ARRAY<STRING>")


def list_page_strings(snippets: DataFrame, language: str) -> DataFrame:
    def step(url: str, title: str, summary: str) -> Iterator[tuple[str, list[str]]]:
        for text in Snippet(url, title, summary).texts():
            yield page_of(url), list(page_strings(text, load_language(language)))

    listed = _flat_map(snippets, step, "page STRING, strings ARRAY<STRING>")
    return listed.select("page", F.explode("strings").alias("candidate_key"))


def propose(places: DataFrame, method: Method, terms: Terms) -> DataFrame:
    """The wanted terms' candidates. A method that needs no page counts chooses here too, which spares a shuffle."""
    shared = places.sparkSession.sparkContext.broadcast(method)

    def step(key: str, found: list[dict[str, Any]]) -> Iterator[Iterable[Any]]:
        if terms.value is None or key in terms.value.spellings:
            candidates = shared.value.propose(_passages(key, found))
            if shared.value.counts_pages:
                yield from map(_cells, candidates)
            else:
                yield from _as_listed(select(shared.value, candidates), terms.value)

    return _flat_map(places, step, _candidate_schema())


def choose(counted: DataFrame, method: Method, terms: Terms) -> DataFrame:
    def step(rows: list[dict[str, Any]]) -> Iterator[Iterable[Any]]:
        candidates = [Candidate(**row["candidate"]) for row in rows]
        for candidate, row in zip(candidates, rows, strict=True):
            candidate.measure_association(PageCounts(**row["pages"]))
        return _as_listed(select(method, candidates), terms.value)

    row = F.struct(F.struct(*_CANDIDATE_FIELDS).alias("candidate"), "pages")
    return _flat_map(counted.groupBy("term_key").agg(F.collect_list(row)).drop("term_key"), step, _candidate_schema())


def _candidate_schema() -> StructType:
    schema = table_schema("translation_candidates")
    return StructType([schema[name] for name in _CANDIDATE_FIELDS])


def _cells(candidate: Candidate) -> list[Any]:
    return [getattr(candidate, name) for name in _CANDIDATE_FIELDS]


def _as_listed(candidates: Iterable[Candidate], terms: TermList | None) -> Iterator[list[Any]]:
    """A row under each spelling that the list has, so that users can join on their own text."""
    for candidate in candidates:
        for spelling in terms.spellings[candidate.term_key] if terms else [candidate.english]:
            candidate.english = spelling
            yield _cells(candidate)
