"""Finding wanted columns among a file's headers."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from byomei.errors import ByomeiError

# Our name for each column, and the other headers that it may have.
Headers = Mapping[str, Sequence[str]]


class MissingColumnError(ByomeiError):
    """`has_header` says whether some of the required columns were there."""

    has_header = False


def fold_header(header: str) -> str:
    """Letter case, character width, spaces, hyphens and underscores do not tell headers apart."""
    return re.sub(r"[\s_\-\ufeff\u200b]", "", unicodedata.normalize("NFKC", header)).casefold()


@dataclass(frozen=True)
class Columns:
    required: Headers
    optional: Headers = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [*self.required, *self.optional]

    def locate(self, header: Sequence[str]) -> dict[str, int]:
        """Where each column stands, for those that are there."""
        folded = [fold_header(cell) for cell in header]
        places = {}
        for name, others in {**self.required, **self.optional}.items():
            accepted = [fold_header(spelling) for spelling in (name, *others)]
            if found := next((spelling for spelling in accepted if spelling in folded), None):
                places[name] = folded.index(found)
        return places

    def could_be_named_in(self, text: str) -> bool:
        """A quick test that spares a search for the header in text that has none."""
        folded = fold_header(text)
        return any(fold_header(each) in folded for name, others in self.required.items() for each in (name, *others))

    def missing(self, header: Sequence[str]) -> list[str]:
        places = self.locate(header)
        return [name for name in self.required if name not in places]

    def require(self, header: Sequence[str], where: str) -> dict[str, int]:
        """Like `locate`, but refuses a header that lacks a required column or holds a wanted one twice."""
        if missing := self.missing(header):
            has_header = len(missing) < len(self.required)
            wanted = " and no column ".join(" or ".join((name, *self.required[name])) for name in missing)
            # A row that is not surely a header may be a record, whose text must stay out of messages.
            found = f"; its columns are {', '.join(' '.join(cell.split())[:40] for cell in header)}" * has_header
            error = MissingColumnError(f"{where}: no column {wanted}{found}")
            error.has_header = has_header
            raise error
        places = self.locate(header)
        folded = [fold_header(cell) for cell in header]
        for name, place in places.items():
            if folded.count(folded[place]) > 1:
                raise ByomeiError(f"{where}: more than one column is called {name}")
        return places
