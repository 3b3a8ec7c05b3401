"""The coder on Spark's executors: the coding job's one step that scores."""

import gc
import os
import traceback
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import torch
from pyspark import Accumulator, Broadcast, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import ArrayType, StringType, StructField, StructType

from byomei.coding.coder import MAX_RECORD_CHARACTERS, Coder
from byomei.coding.results import Code, Mention
from byomei.errors import ByomeiError
from byomei.spark.arrow import to_arrow
from byomei.spark.tables import table_schema

TOO_LONG = f"the text is over the limit of {MAX_RECORD_CHARACTERS:,} characters"

_CALL_CHARACTERS = 400_000


class _Outcome(NamedTuple):
    codes: Sequence[Code] = ()
    mentions: Sequence[Mention] = ()
    coding_error: str | None = None


def with_codes(
    df: DataFrame, text_column: str = "text", coder: Coder | None = None, *, device: str = "auto"
) -> DataFrame:
    """Returns `df` with three more columns.

    `codes` and `mentions` are arrays of structs, with the columns of the tables of those names. `coding_error` is null,
    or says why a text was not coded. `coder` defaults to `Coder.load()`; `device` is where executors score.
    """
    is_text = {field.name.lower(): isinstance(field.dataType, StringType) for field in df.schema}
    if not is_text.get(text_column.lower()):
        raise ByomeiError(f"the DataFrame has no string column {text_column}; its columns are {', '.join(df.columns)}")
    if taken := [name for name in _Outcome._fields if name in is_text]:
        raise ByomeiError(f"the DataFrame already has a column {taken[0]}: rename or drop it")
    code = coding_udf(df.sparkSession.sparkContext.broadcast(coder or Coder.load(device="cpu")), device)
    coded = df.withColumn("_outcome", code(F.col(f"`{text_column}`")))
    return coded.select("*", "_outcome.*").drop("_outcome")


def coding_udf(coder: "Broadcast[Coder]", device: str, progress: "Accumulator[int] | None" = None) -> Any:
    """A UDF from text to a struct of `codes`, `mentions` and `coding_error`."""
    schema = StructType([_rows_of("codes"), _rows_of("mentions"), StructField("coding_error", StringType())])
    arrow_type = to_arrow_type(schema)

    def code(batches: Iterator[pa.Array]) -> Iterator[pa.Array]:
        for batch in batches:
            for texts in _in_calls(batch.to_pylist()):
                yield to_arrow(_outcomes(on_this_worker(coder.value, device), texts), arrow_type)
            if progress is not None:
                progress.add(len(batch))

    # Spark may evaluate a deterministic UDF once for each use, such as again for a filter.
    return F.arrow_udf(code, schema).asNondeterministic()  # type: ignore[call-overload]


def _rows_of(table: str) -> StructField:
    fields = [field for field in table_schema(table) if field.name not in ("record_id", "run_id")]
    return StructField(table, ArrayType(StructType([StructField(field.name, field.dataType) for field in fields])))


def _in_calls(texts: list[str | None]) -> Iterator[list[str | None]]:
    """Bounds the results held at once, whatever batch size the session has."""
    start = characters = 0
    for end, text in enumerate(texts, 1):
        characters += len(text or "")
        if characters >= _CALL_CHARACTERS or end == len(texts):
            yield texts[start:end]
            start, characters = end, 0


@lru_cache(maxsize=1)
def on_this_worker(scorer: Any, device: str) -> Any:
    """A broadcast coder or model, moved once per worker to the task's GPU or else given the task's cores."""
    task = TaskContext.get()
    assert task is not None
    torch.set_num_threads(task.cpus())
    if device in ("auto", "cuda") and (gpu := task.resources().get("gpu")):
        device = cuda_device(gpu.addresses[0], os.environ.get("CUDA_VISIBLE_DEVICES"))
    placed = scorer.to(device)
    # The catalogue's many objects live as long as the worker; otherwise every full collection would walk them.
    gc.freeze()
    return placed


def cuda_device(address: str, visible_devices: str | None) -> str:
    """Spark gives a card's address on the machine, while CUDA numbers only the cards that are visible."""
    visible = [card.strip() for card in (visible_devices or "").split(",")]
    return f"cuda:{visible.index(address) if address in visible else address}"


def _outcomes(coder: Coder, texts: list[str | None]) -> list[_Outcome]:
    coded = iter(_code_or_isolate(coder, [text for text in texts if text and len(text) <= MAX_RECORD_CHARACTERS]))
    return [
        _Outcome()
        if not text
        else _Outcome(coding_error=TOO_LONG)
        if len(text) > MAX_RECORD_CHARACTERS
        else next(coded)
        for text in texts
    ]


def _code_or_isolate(coder: Coder, texts: list[str]) -> list[_Outcome]:
    """A record that trips the coder costs only itself."""
    try:
        return [_Outcome(result.codes, result.mentions) for result in coder.code(texts)]
    except Exception as error:
        # The exception's own message may quote the record, so only its kind and place are kept.
        place = traceback.extract_tb(error.__traceback__)[-1]
        reason = f"the coder failed with {type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
    if len(texts) <= 1:
        return [_Outcome(coding_error=reason) for _ in texts]
    half = len(texts) // 2
    return _code_or_isolate(coder, texts[:half]) + _code_or_isolate(coder, texts[half:])
