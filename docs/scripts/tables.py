"""Rewrite docs/tables.md from schemas/.

python docs/scripts/tables.py
"""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

_FIRST_TABLES = ("codes", "mentions", "records", "runs", "forgotten", "translations")
_COMMENT = r"COMMENT '((?:[^'\\]|\\.)*)'"
_INTRODUCTION = """\
# Tables

<!-- Written from schemas/ by `python docs/scripts/tables.py`. Edit the schemas, not this page. -->

Each table is a Delta table at `DIR/NAME`, where `DIR` is the job's `--out`. None holds a record's whole text.
Spark reads one with `spark.read.format("delta").load(...)`, and `deltalake` reads it with no Java:

```python
from deltalake import DeltaTable

codes = DeltaTable("results/codes").to_pandas(engine="datafusion")
print(codes[["record_id", "icd10", "name", "probability"]])
```

[The querying notebook](../notebooks/querying.ipynb) has more examples."""


def section(name: str) -> str:
    ddl = (ROOT / "schemas" / f"{name}.sql").read_text("utf-8")
    [summary] = re.findall(rf"USING delta\s+{_COMMENT}", ddl)
    notes = re.findall(r"^-- (.+)", ddl, re.MULTILINE)
    columns = re.findall(rf"^ +(\S+) (.+?) {_COMMENT}", ddl, re.MULTILINE)
    rows = [f"| `{column}` | `{kind}` | {comment} |" for column, kind, comment in columns]
    heading = [f"## {name}", "", f"{summary}.", *notes, "", "| column | type | meaning |", "| --- | --- | --- |"]
    return "\n".join(heading + rows).replace("\\'", "'")


def page() -> str:
    names = dict.fromkeys([*_FIRST_TABLES, *sorted(path.stem for path in (ROOT / "schemas").glob("*.sql"))])
    return "\n\n".join([_INTRODUCTION, *map(section, names)]) + "\n"


if __name__ == "__main__":
    (ROOT / "docs" / "tables.md").write_text(page(), "utf-8")
