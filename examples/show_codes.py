"""Prints the codes table, with no Spark: python examples/show_codes.py results"""

import sys

import pyarrow as pa
from deltalake import DeltaTable

codes = pa.table(DeltaTable(f"{sys.argv[1]}/codes").scan())
for row in codes.sort_by([("record_id", "ascending"), ("is_principal", "descending")]).to_pylist():
    remarks = [row["status"], *["principal"] * row["is_principal"]]
    print(f"{row['record_id']}  {row['icd10']:<6} {row['probability']:.2f}  {row['name']} ({', '.join(remarks)})")
