"""Terms that a catalogue lacks: the shipped lists, a hospital's own, and mined translations."""

from pathlib import Path
from typing import NamedTuple

from byomei.catalogue.masters import CODE_HEADERS, NAME_HEADERS, checked_code
from byomei.errors import ByomeiError
from byomei.files.tables import MissingColumnError, read_table

_DATA = Path(__file__).parents[1] / "data"
SHIPPED_SYNONYMS = _DATA / "synonyms.tsv"
SHIPPED_ABBREVIATIONS = _DATA / "abbreviations.tsv"

_TERM_HEADERS = ("synonym", "alias", "abbreviation", "同義語", "略語", "用語", "別名")


class Synonym(NamedTuple):
    """With neither a name nor a code, the term means no disease."""

    term: str
    name: str
    icd10: str | None
    # Words of which the record must hold one for this sense to apply.
    when: tuple[str, ...] = ()
    # The file to blame if the catalogue lacks the name and the code. Without one, the row is skipped.
    source: str | None = None


def read_synonyms(path: Path) -> list[Synonym]:
    try:
        rows = list(read_table(path, {"english": (), "translation": ()}, {"language": ()}))
    except MissingColumnError:
        return _read_terms(path)
    japanese = [row for row in rows if row.get("language", "ja") == "ja"]
    if rows and not japanese:
        raise ByomeiError(f"{path} holds no Japanese translations")
    # Mined terms are drugs, genes and tests as well, so one that the catalogue lacks is no fault.
    return [Synonym(row["english"], row["translation"], None) for row in japanese if row["translation"]]


def _read_terms(path: Path) -> list[Synonym]:
    source = None if path.parent == _DATA else str(path)
    synonyms = []
    for row in read_table(path, {"term": _TERM_HEADERS}, {"name": NAME_HEADERS, "icd10": CODE_HEADERS, "when": ()}):
        when = tuple(word.strip() for word in row.get("when", "").split("|") if word.strip())
        code = checked_code(path, row.get("icd10", ""))
        if term := row["term"].strip():
            synonyms.append(Synonym(term, row.get("name", "").strip(), code, when, source))
    if synonyms and not any(synonym.name or synonym.icd10 for synonym in synonyms):
        raise ByomeiError(f"{path} needs an icd10 or a name column beside term")
    return synonyms
