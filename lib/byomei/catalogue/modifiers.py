"""The modifier master (修飾語マスター): codes for what a mention says beyond its name."""

from collections.abc import Iterator
from pathlib import Path

from byomei.errors import ByomeiError
from byomei.files.tables import read_cells
from byomei.text.normalise import term_key

_SUSPECTED = "の疑い"
_LONGEST = 30


class Modifiers:
    def __init__(self, codes: dict[str, str]) -> None:
        self.codes = codes

    @classmethod
    def read(cls, path: Path) -> "Modifiers":
        rows = [row for row in read_cells(path) if len(row) > 6 and row[1].strip() == "Z"]
        if not rows:
            raise ByomeiError(f"{path} is not a modifier master (修飾語マスター)")
        # Keys drop the dot of suffixes such as ・高分化型, so the plain spelling is read last and wins.
        rows.sort(key=lambda row: not row[6].startswith("・"))
        return cls({term_key(row[6]): row[2].strip().zfill(4) for row in rows if row[0].strip() != "9"})

    def of(self, mentions: list[str], name: str, suspected: bool) -> list[str]:
        """The modifiers that mentions open with and their name lacks (all as keys), then that of a suspicion."""
        found = list(dict.fromkeys(word for mention in mentions for word in self._prefixes(mention, name)))
        if "右" in found and "左" in found:
            found = ["両", *(word for word in found if word not in ("右", "左", "両"))]
        return [self.codes[word] for word in [*found, *([_SUSPECTED] if suspected else [])] if word in self.codes]

    def _prefixes(self, mention: str, name: str) -> Iterator[str]:
        while mention and not name.startswith(mention):
            prefixes = (mention[:length] for length in range(min(len(mention) - 1, _LONGEST), 0, -1))
            # The master has 右下 and 左上 too, but 右下腿 is 右 and 下腿.
            side = mention[0] if mention[0] in "右左" and mention[1:2] != "右" else None
            if not (prefix := side or next((prefix for prefix in prefixes if prefix in self.codes), None)):
                return
            mention = mention[len(prefix) :]
            # A synonym's first letter can spell a modifier by chance.
            if prefix not in name and (len(prefix) > 1 or prefix in "右左両"):
                yield prefix
