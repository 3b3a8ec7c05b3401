"""A path on any of Hadoop's file systems: local, hdfs://, s3a:// and so on."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

_SCHEME = re.compile(r"[A-Za-z][\w+.-]+:/")


class Location:
    def __init__(self, spark: SparkSession, path: str | os.PathLike[str]) -> None:
        self.spark = spark
        jvm: Any = spark._jvm
        hadoop = spark._jsparkSession.sparkContext().hadoopConfiguration()
        path = os.fspath(path)
        # The JVM keeps the working directory that it started in, which Python may have left.
        if not _SCHEME.match(path) and hadoop.get("fs.defaultFS").startswith("file:"):
            path = str(Path(path).expanduser().resolve())
        given = jvm.org.apache.hadoop.fs.Path(path)
        self._files = given.getFileSystem(hadoop)
        self._path = self._files.makeQualified(given)
        self.uri: str = self._path.toString()
        self.local = Path(self._path.toUri().getPath()) if self.uri.startswith("file:") else None

    def __str__(self) -> str:
        return str(self.local or self.uri)

    def __truediv__(self, name: str) -> "Location":
        return Location(self.spark, f"{self.uri}/{name}")

    def exists(self) -> bool:
        return self._files.exists(self._path)

    def delete(self) -> None:
        self._files.delete(self._path, True)

    def files(self) -> Iterator[tuple[str, int]]:
        """The URI and size of every file at or under this path. One that does not exist is taken as a pattern."""
        matches = (
            [self._path] if self.exists() else [match.getPath() for match in self._files.globStatus(self._path) or ()]
        )
        for match in matches:
            found = self._files.listFiles(match, True)
            while found.hasNext():
                status = found.next()
                yield status.getPath().toString(), status.getLen()

    def read_text(self) -> str:
        stream = self._files.open(self._path)
        try:
            return bytes(stream.readAllBytes()).decode()
        finally:
            stream.close()

    def write_text(self, text: str) -> None:
        """The file appears whole or not at all."""
        partial = self._path.suffix(".partial")
        stream = self._files.create(partial, True)
        stream.write(bytearray(text.encode()))
        stream.close()
        self._files.rename(partial, self._path)


def without_wildcards(uri: str) -> str:
    """Spark's file readers take every path as a pattern."""
    return re.sub(r"[\[\]{}*?\\]", r"\\\g<0>", uri)
