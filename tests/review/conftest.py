import csv
from dataclasses import asdict
from datetime import UTC, datetime

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from byomei.cli import main
from byomei.files.table_format import FORMAT_PROPERTY, FORMAT_VERSION, text_hash

SPAN = pa.struct([("begin", pa.int32()), ("end", pa.int32()), ("text", pa.string())])
TYPES = {
    "begin": pa.int32(),
    "end": pa.int32(),
    "probability": pa.float64(),
    "is_principal": pa.bool_(),
    "modifier_codes": pa.list_(pa.string()),
    "evidence": pa.list_(SPAN),
    "started_at": pa.timestamp("us", "UTC"),
    "finished_at": pa.timestamp("us", "UTC"),
}
COLUMNS = {
    "codes": "record_id icd10 icd10_secondary name modifier_codes status probability is_principal evidence"
    " admission_id",
    "mentions": "record_id begin end text icd10 name status section cue left_out",
    "records": "record_id text_hash outcome model_id admission_id",
    "runs": "started_at finished_at model_id catalogue_edition id_column text_column settings",
}


@pytest.fixture
def store(coder, tmp_path, monkeypatch):
    """Codes texts, writes them to records.csv and the tables to results/, and works in that folder.

    `edit` may change the tables' rows before they are written, to fix what the model would leave to chance.
    """
    monkeypatch.chdir(tmp_path)

    def write(texts, admissions=None, edit=None, version=FORMAT_VERSION):
        with (tmp_path / "records.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("record_id", "text"), *texts.items()])
        now = datetime.now(UTC)
        run = {"started_at": now, "finished_at": now, "id_column": "record_id", "text_column": "text", "settings": "{}"}
        tables = {"codes": [], "mentions": [], "records": [], "runs": [run]}
        for (record_id, text), result in zip(texts.items(), coder.code(texts.values()), strict=True):
            own = {"record_id": record_id, "admission_id": (admissions or {}).get(record_id)}
            tables["records"].append(own | {"text_hash": text_hash(text), "outcome": "coded", "model_id": "m"})
            tables["codes"] += [own | asdict(code) for code in result.codes]
            tables["mentions"] += [own | asdict(mention) for mention in result.mentions]
        if edit:
            edit(tables)
        for name, rows in tables.items():
            schema = pa.schema((column, TYPES.get(column, pa.string())) for column in COLUMNS[name].split())
            properties = {FORMAT_PROPERTY: str(version)}
            table = DeltaTable.create(
                f"results/{name}", schema, configuration=properties, raise_if_key_not_exists=False
            )
            write_deltalake(table, pa.Table.from_pylist(rows, schema), mode="append")

    return write


@pytest.fixture
def byomei(capsys):
    """Runs a command line, checks its exit status, and returns what it printed."""

    def run(line, status=0):
        exit_status = main(line.split() if isinstance(line, str) else line)
        printed = capsys.readouterr()
        assert exit_status == status, printed.err
        return printed.err if status else printed.out

    return run


@pytest.fixture
def read_csv():
    def read(path):
        with open(path, encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
            return list(csv.DictReader(file))

    return read
