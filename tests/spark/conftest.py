import csv
from dataclasses import dataclass
from pathlib import Path

import deltalake
import pyarrow as pa
import pytest

from byomei.cli import main


@pytest.fixture(scope="session")
def spark():
    from byomei.spark.session import start_session

    return start_session(light_jvm=True)


class Results:
    """An output folder, read as an analyst would: with deltalake and no Spark."""

    def __init__(self, path):
        self.path = Path(path)

    def rows(self, table, without=()):
        rows = pa.table(deltalake.DeltaTable(self.path / table).scan()).to_pylist()
        return sorted(({key: row[key] for key in row if key not in without} for row in rows), key=repr)

    def contents(self):
        return {table: self.rows(table, without=["run_id"]) for table in ("codes", "mentions", "records")}

    def codes(self):
        found = {row["record_id"]: set() for row in self.rows("records") if row["model_id"]}
        for row in self.rows("codes"):
            found[row["record_id"]].add(row["icd10"])
        return found

    def records(self):
        return {row["record_id"] or row["source"]: row for row in self.rows("records")}

    def last_run(self):
        return max(self.rows("runs"), key=lambda run: run["finished_at"])

    def versions(self, *tables):
        return [deltalake.DeltaTable(self.path / table).version() for table in tables]


@dataclass
class Finished:
    status: int
    output: str


@pytest.fixture(scope="session")
def results_at():
    return Results


@pytest.fixture
def results(tmp_path):
    return Results(tmp_path / "results")


@pytest.fixture
def byomei(spark, capsys):
    """Runs a command in this process, on the shared session."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return Finished(status, "".join(capsys.readouterr()))

    return run


@pytest.fixture
def night(byomei, results, tmp_path):
    """Exports rows as a CSV file, and codes it into `results`."""

    def run(rows, *options, header=("record_id", "text"), out=results.path):
        with (tmp_path / "export.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return byomei("code", tmp_path / "export.csv", "--out", out, *options)

    return run
