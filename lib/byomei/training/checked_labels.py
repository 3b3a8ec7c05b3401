"""A hospital's labels, set against the catalogue."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from byomei.catalogue.icd import parse_code
from byomei.catalogue.masters import CODE_HEADERS, NAME_HEADERS
from byomei.files.spreadsheet import unguard_cell
from byomei.files.tables import FilePath, read_table


@dataclass
class CheckedLabels:
    codes: dict[str, set[str]]
    known: set[str]
    # By record id, then code.
    names: dict[str, dict[str, str]]

    def rows(self) -> Iterator[dict[str, Any]]:
        for record_id, codes in self.codes.items():
            yield {
                "record_id": record_id,
                "codes": sorted(codes & self.known),
                "unsure": sorted({code[:3] for code in codes - self.known}),
                "names": list(self.names.get(record_id, {}).items()),
            }

    def unknown(self) -> dict[str, int]:
        """The codes that the catalogue lacks, each with its number of records, commonest first."""
        counts = Counter(code for codes in self.codes.values() for code in codes - self.known)
        return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def read_names(paths: Sequence[FilePath], id_column: str) -> dict[str, dict[str, str]]:
    """The disease names in rows of one code, by record id and code."""
    names: dict[str, dict[str, str]] = {}
    for path in paths:
        for row in read_table(path, {id_column: ()}, {"icd10": CODE_HEADERS, "name": NAME_HEADERS}):
            if row["name"].strip() and (code := parse_code(row["icd10"])):
                names.setdefault(unguard_cell(row[id_column]), {})[code] = row["name"]
    return names
