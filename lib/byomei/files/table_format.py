"""What the stored tables promise to every reader, with or without Spark."""

import hashlib
import re
from collections.abc import Mapping

from byomei.errors import ByomeiError

FORMAT_VERSION = 1
FORMAT_PROPERTY = "byomei.format_version"


def check_format(properties: Mapping[str, str], table: str) -> None:
    """`properties` are the Delta table's own."""
    if FORMAT_PROPERTY not in properties:
        raise ByomeiError(f"{table} is a Delta table that byomei did not write: choose another folder")
    if (version := int(properties[FORMAT_PROPERTY])) > FORMAT_VERSION:
        raise ByomeiError(f"{table} has format {version}, newer than this release's {FORMAT_VERSION}: upgrade byomei")


def text_hash(text: str) -> str:
    """The `text_hash` of the records table."""
    return hashlib.sha256(text.encode()).hexdigest()


def stored_name(kept_column: str) -> str:
    """A kept column's name in the tables, with an underscore for what Delta or SQL would trip over."""
    return re.sub(r"[\s,;{}()=.`]", "_", kept_column.strip())
