"""What an abbreviation means in one record."""

import re
import unicodedata

from byomei.coding.lexicon import NO_ENTRY, Sense
from byomei.text.normalise import NormalText

# A number follows a test's name (PE 3回, AS 12mm), and only these follow a disease's.
_VALUE = re.compile(r" ?[:=<>]? ?[0-9][0-9.,/]*+(?![年型期度歳ヶかカ]|[a-d]?(?:[,。\n)でとのをに]|$))")
_NO_DISEASE_SPELLED_OUT = re.compile(
    r"(?:[術薬剤法査影科脈]|試験|療法|装置|抗体|因子|酵素) ?\((?:[a-z ,-]+[;:,] ?|以下,? ?)?$"
)


def choose(senses: list[Sense], text: str) -> Sense | None:
    """The sense with most of its words in the text or, with none, the one that needs no words."""
    supported = max(senses, key=lambda sense: sum(word in text for word in sense.when), default=None)
    if supported and any(word in text for word in supported.when):
        return supported
    return next((sense for sense in senses if not sense.when), None)


class Senses:
    def __init__(self, senses: dict[str, list[Sense]], record: NormalText) -> None:
        self._senses = senses
        self._record = record
        self._chosen: dict[tuple[str, str], int] = {}

    def entry_at(self, key: str, begin: int, end: int) -> int:
        text = self._record.text
        if key.isascii() and _VALUE.match(text, end, end + 20):
            return NO_ENTRY
        written = unicodedata.normalize("NFKC", self._record.given[slice(*self._record.given_span(begin, end))])
        if (key, written) not in self._chosen:
            senses = [sense for sense in self._senses[key] if not sense.spellings or written in sense.spellings]
            # A text that spells the abbreviation out as a drug or a procedure has said what it means.
            is_redefined = _NO_DISEASE_SPELLED_OUT.search(text, max(begin - 70, 0), begin)
            sense = None if is_redefined else self._near_first(senses, begin, end)
            if sum(bool(sense.when) for sense in senses) > 1 and not is_redefined:
                return sense.entry if sense else NO_ENTRY
            self._chosen[key, written] = sense.entry if sense else NO_ENTRY
        return self._chosen[key, written]

    def _near_first(self, senses: list[Sense], begin: int, end: int) -> Sense | None:
        """One record can hold both SpO2 96%(RA) and RAでMTX内服中, so the nearest words speak first."""
        sense = None
        for reach in (16, 3000):
            sense = choose(senses, self._record.text[max(begin - reach, 0) : end + reach])
            if sense and sense.when:
                break
        return sense
