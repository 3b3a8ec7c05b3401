"""Prints the codes table, with no Spark: python examples/show_codes.py results"""

import sys

from deltalake import DeltaTable

codes = DeltaTable(f"{sys.argv[1]}/codes").to_pandas(engine="datafusion")
for row in codes.sort_values(["record_id", "is_principal"], ascending=[True, False]).itertuples():
    remarks = f"{row.status}, principal" if row.is_principal else row.status
    print(f"{row.record_id}  {row.icd10:<6} {row.probability:.2f}  {row.name} ({remarks})")
