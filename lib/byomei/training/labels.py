"""The codes that people gave to records."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from byomei.catalogue.icd import parse_code
from byomei.catalogue.masters import CODE_HEADERS
from byomei.errors import ByomeiError
from byomei.files.columns import fold_header
from byomei.files.spreadsheet import unguard_cell
from byomei.files.tables import FilePath, read_table

# A record's code counts if all, most or any of its coders gave it.
Agreement = Literal["sure", "major", "possible"]

_CODER_HEADERS = ("annotator", "コーダー")
# Lists as people type them, dagger-asterisk pairs, and arrays from JSON or Parquet.
_CODE_TOKEN = re.compile(r"""[^\s,;、/|・+*†&()\[\]'"]+""")


@dataclass(frozen=True)
class Labels:
    source: str
    # Record id, then coder ("" where the file names none), then codes.
    by_coder: dict[str, dict[str, set[str]]]

    @property
    def coders(self) -> set[str]:
        return {coder for coders in self.by_coder.values() for coder in coders if coder}

    def codes(self, agreement: Agreement = "major", characters: int | None = None) -> dict[str, set[str]]:
        """Each record's codes, cut to their first `characters`. Only a record's own coders vote on it."""
        agreed = {}
        for record_id, coders in self.by_coder.items():
            votes = Counter(code for codes in coders.values() for code in {code[:characters] for code in codes})
            least = {"sure": len(coders), "major": len(coders) // 2 + 1, "possible": 1}[agreement]
            agreed[record_id] = {code for code, count in votes.items() if count >= least}
        return agreed

    def check_ids(self, known: Collection[str]) -> None:
        """Refuses labels that cannot be meant for the `known` ids, or whose ids a spreadsheet has changed."""
        unlabelled = {name.lstrip("0"): name for name in known if name not in self.by_coder}
        for name in self.by_coder:
            if name not in known and (twin := unlabelled.get(name.lstrip("0"))):
                raise ByomeiError(
                    f"{self.source} has the id {name} where the records have {twin}: "
                    "leading zeros were lost, so export the ids again as text"
                )
        if not any(name in known for name in self.by_coder):
            raise ByomeiError(f"no id in {self.source} is among the records (its first is {next(iter(self.by_coder))})")


def read_labels(*paths: FilePath, id_column: str = "record_id") -> Labels:
    """An empty icd10 cell says that the record has no code."""
    by_coder: dict[str, dict[str, set[str]]] = {}
    for path in paths:
        for (record_id, coder), codes in _read_file(path, id_column).items():
            # Two saves of one review: joining them would bring back the codes that were rejected in between.
            if by_coder.setdefault(record_id, {}).setdefault(coder, codes) != codes:
                raise ByomeiError(
                    f"{path} and an earlier file give {id_column} {record_id} different codes: "
                    "keep only the newer file, or name each one's coder"
                )
    labels = Labels(", ".join(map(str, paths)), by_coder)
    if not by_coder:
        raise ByomeiError(f"{labels.source} holds no labels")
    for record_id, coders in by_coder.items():
        # Counting the blank as one more coder would change every vote.
        if "" in coders and len(coders) > 1:
            raise ByomeiError(f"{labels.source}: {id_column} {record_id} has rows with a coder and rows without")
    return labels


def _read_file(path: FilePath, id_column: str) -> dict[tuple[str, str], set[str]]:
    codes: dict[tuple[str, str], set[str]] = {}
    required = {id_column: (), "icd10": (*CODE_HEADERS, "codes", "icd10_codes")}
    for row in read_table(path, required, {"coder": _CODER_HEADERS}):
        if record_id := unguard_cell(row[id_column]):
            # A name typed with another space or width is the same coder, with one vote.
            own = codes.setdefault((record_id, fold_header(row["coder"])), set())
            own.update(_parse_cell(row["icd10"], f"{path}, {id_column} {record_id}"))
        elif row["icd10"].strip():
            raise ByomeiError(f"{path} has a row with codes but no {id_column}; give every row its id")
    return codes


def _parse_cell(cell: str, where: str) -> set[str]:
    codes = set()
    for token in _CODE_TOKEN.findall(re.sub("[‐‑–−ー]", "-", unicodedata.normalize("NFKC", cell))):
        # E11.- is the printed form of the category E11, and a dash alone is an empty cell.
        if token := token.rstrip(".-"):
            if not (code := parse_code(token)):
                shown = token[:12] if token.isascii() else "text"
                raise ByomeiError(f"{where}: the icd10 cell holds {shown}, which is not an ICD-10 code")
            codes.add(code)
    return codes
