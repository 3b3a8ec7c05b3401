"""Any job's inputs as one DataFrame of strings.

Spark's CSV reader cannot take files as hospitals export them, so `byomei.files` streams each file on an executor.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructField, StructType

from byomei.errors import ByomeiError
from byomei.files.columns import Columns
from byomei.files.inputs import InputFile, Listing, scan_input
from byomei.files.sources import Source
from byomei.spark.locations import Location, without_wildcards

SOURCE, PROBLEM = "_source", "_problem"

_BATCH_CHARACTERS = 1_000_000
_TASKS_PER_CORE = 2
_BYTES_PER_TASK = 128 << 20
# Opening a file costs about as much as parsing this many bytes.
_OPENING_COST = 20_000
_LARGEST_REMOTE_FILE = 2_000_000_000


def list_inputs(spark: SparkSession, inputs: Iterable[str], output_folder: Location | None = None) -> Listing:
    listing = Listing()
    for location in (Location(spark, path) for path in inputs):
        if location.local:
            listing.add_local(str(location), str(output_folder) if output_folder else None)
        elif (location / "_delta_log").exists():
            listing.delta_tables.append(location.uri)
        else:
            _add_remote(listing, location, output_folder)
    return listing


def _add_remote(listing: Listing, location: Location, output_folder: Location | None) -> None:
    files = [file for file in location.files() if not (output_folder and file[0].startswith(f"{output_folder}/"))]
    if not files and not location.exists():
        raise ByomeiError(f"cannot read {location}: No such file or directory")
    tables = sorted({uri.partition("/_delta_log/")[0] for uri, _ in files if "/_delta_log/" in uri})
    listing.delta_tables += tables
    for uri, size in sorted(files):
        if not uri.startswith(f"{location}/"):
            listing.files.append(InputFile(uri, size))
        elif not any(uri.startswith(f"{table}/") for table in tables):
            listing.add_found(InputFile(uri, size, uri.removeprefix(f"{location}/")))


def read_rows(
    spark: SparkSession,
    listing: Listing,
    columns: Columns,
    encoding: str | None = None,
    note: tuple[str, str] | None = None,
) -> DataFrame:
    """The wanted columns, never null, then SOURCE (file and line) and PROBLEM (null unless the row is broken).

    One file is one partition, so repartition before heavy work. `note` is as in `scan_input`.
    """
    reader = _FileReader(columns, encoding, note)
    # Spark passes no empty file to a task, and an empty note must still be counted.
    direct = [file for file in listing.files if file.path.startswith("/") or not file.size]
    remote = [file for file in listing.files if not file.path.startswith("/") and file.size]
    frames = [reader.read_direct(spark, direct)] if direct or not (remote or listing.delta_tables) else []
    if others := [file for file in remote if file.suffix != ".parquet"]:
        frames.append(reader.read_through_hadoop(spark, others))
    if parquet := [without_wildcards(file.path) for file in remote if file.suffix == ".parquet"]:
        frames.append(_select(spark.read.parquet(*parquet, mergeSchema=True), columns, parquet[0]))
    frames += [_select(spark.read.format("delta").load(table), columns, table) for table in listing.delta_tables]
    return reduce(DataFrame.union, frames)


def _select(table: DataFrame, columns: Columns, name: str) -> DataFrame:
    places = columns.require(table.columns, name)
    numbered = table.toDF(*(f"c{place}" for place in range(len(table.columns))))
    cells = [F.col(f"c{places[column]}") if column in places else F.lit(None) for column in columns.names]
    return numbered.select(
        *(F.coalesce(cell.cast("string"), F.lit("")) for cell in cells), F.lit(name), F.lit(None).cast("string")
    ).toDF(*columns.names, SOURCE, PROBLEM)


class _FileReader:
    def __init__(self, columns: Columns, encoding: str | None, note: tuple[str, str] | None) -> None:
        self.columns, self.encoding, self.note = columns, encoding, note
        self.schema = StructType([StructField(name, StringType()) for name in (*columns.names, SOURCE, PROBLEM)])

    def read_direct(self, spark: SparkSession, files: Sequence[InputFile]) -> DataFrame:
        """Files on a disk that the executors share, streamed in flat memory."""
        shares = _share_out(files, spark.sparkContext.defaultParallelism)

        def read(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            mine = (file for batch in batches for share in batch["id"].to_pylist() for file in shares[share])
            return self._batches((file, None if file.path.startswith("/") else b"") for file in mine)

        return spark.range(len(shares), numPartitions=len(shares)).mapInArrow(read, self.schema)

    def read_through_hadoop(self, spark: SparkSession, files: Sequence[InputFile]) -> DataFrame:
        """Python cannot stream from Hadoop's file systems, so each file comes over whole."""
        for file in files:
            if file.size > _LARGEST_REMOTE_FILE:
                raise ByomeiError(f"{file.path} is over 2 GB, the limit off a local disk: split it, or use Parquet")
            if file.path.rpartition("/")[2].startswith(("_", ".")):
                raise ByomeiError(f"{file.path}: Spark skips a file whose name starts with _ or a dot; rename it")
        by_uri = {file.path: file for file in files}

        def read(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            rows = (row for batch in batches for row in batch.to_pylist())
            return self._batches((by_uri[row["path"]], row["content"]) for row in rows)

        contents = spark.read.format("binaryFile").load([without_wildcards(uri) for uri in by_uri])
        return contents.select("path", "content").mapInArrow(read, self.schema)

    def _batches(self, files: Iterable[tuple[InputFile, bytes | None]]) -> Iterator[pa.RecordBatch]:
        rows: list[tuple[str | None, ...]] = []
        characters = 0
        for file, content in files:
            source = Source(file.path, self.encoding, content)
            for line, values, problem in scan_input(file, source, self.columns, self.note):
                rows.append((*values.values(), f"{file.path}, line {line}", problem))
                characters += 100 + sum(map(len, values.values()))
                if characters > _BATCH_CHARACTERS:
                    yield self._to_arrow(rows)
                    rows, characters = [], 0
        if rows:
            yield self._to_arrow(rows)

    def _to_arrow(self, rows: list[tuple[str | None, ...]]) -> pa.RecordBatch:
        return pa.record_batch([pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)], self.schema.names)


def _share_out(files: Sequence[InputFile], cores: int) -> list[list[InputFile]]:
    """Splits the files into tasks of about equal work."""
    wanted = max(cores * _TASKS_PER_CORE, sum(file.size for file in files) // _BYTES_PER_TASK)
    shares: list[list[InputFile]] = [[] for _ in range(max(1, min(wanted, len(files))))]
    loads = [(0, share) for share in range(len(shares))]
    for file in sorted(files, key=lambda file: -file.size):
        load, share = loads[0]
        shares[share].append(file)
        heapq.heapreplace(loads, (load + file.size + _OPENING_COST, share))
    return shares
