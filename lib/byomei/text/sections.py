"""The sections and sentences of a normalised record."""

import re
from bisect import bisect_right
from collections.abc import Mapping

_SENTENCE_END = re.compile(r"[。\n]")
_BULLETS = "■□●○◆◇◎▼▽★☆*#"
_BRACKETED = re.compile(
    r"【([^【】\n]{1,20})】|<([^<>\n0-9]{1,20})>|\[([^\[\]\n0-9]{1,20})\]|〔([^〕\n]{1,20})〕|《([^》\n]{1,20})》|〈([^〉\n]{1,20})〉"
)
_BULLETED = re.compile(r"\n[■□●◆◇◎▼▽★☆] ?([^\n :]{1,16})[ :\n]")
_CLOSE = re.compile(r" ?[:;)\n]| |$")
# A list that goes on under a heading's own line opens each line with a bullet, a date or an age.
_LIST_LINES = re.compile(r"[^\n]*(?:\n[ ・\-*]*(?:[ ・\-*]|[0-9]+(?:歳|代|年)|x-|昭和|平成|令和)[^\n]*)*")
_PARAGRAPH = re.compile(r"\n+[^\n]*(?:\n[^\n]+)*")
_LISTS = ("family", "history", "differential", "ruled_out", "prevention")
_FIRST_SENTENCE = re.compile(r"[^。\n]*")


class Headings:
    """Finds headings in brackets, after a bullet, before a colon, or alone on a line."""

    def __init__(self, sections: Mapping[str, str]) -> None:
        self._sections = sections
        self._known = re.compile("|".join(map(re.escape, sorted(sections, key=len, reverse=True))))

    def find(self, text: str) -> list[tuple[int, int, str | None]]:
        """Each heading's span and section, in order. An unknown heading has no section, but ends the last."""
        found = {}
        for match in _BRACKETED.finditer(text):
            section = self._section_of(match[match.lastindex or 0])
            if section or match[0][0] == "【" or text[match.start() - 1 : match.start()] in "\n":
                found[match.end() - 1] = (match.start(), match.end(), section)
        for match in _BULLETED.finditer("\n" + text):
            found[match.end(1) - 1] = (match.start(), match.end(1) - 1, self._section_of(match[1]))
        for match in self._known.finditer(text):
            begin, end = match.span()
            before = text[begin - 1 : begin]
            if before in "\n。 ,.(" + _BULLETS and (close := _CLOSE.match(text, end)) and end not in found:
                is_marked = ":" in close[0] and (len(match[0]) > 1 or before in "\n")
                opens_line = text[max(begin - 4, 0) : begin].rstrip(" (0123456789." + _BULLETS)[-1:] in "\n"
                if is_marked or (opens_line and (close[0] != " " or not match[0].isascii())):
                    found[end] = (begin, close.end() - close[0].endswith("\n"), self._sections[match[0]])
        return sorted(found.values(), key=lambda heading: heading[0])

    def _section_of(self, title: str) -> str | None:
        title = title.replace(" ", "")
        if title in self._sections:
            return self._sections[title]
        parts = {self._sections[part] for part in self._known.findall(title) if not part.isascii()}
        # 既往歴・家族歴 holds the patient's own diseases too, so its relatives are left to their cues.
        if "family" in parts and "history" in parts:
            return "history"
        return next((section for section in self._sections.values() if section in parts), None) if parts else None


class Layout:
    def __init__(self, text: str, headings: Headings) -> None:
        found = headings.find(text)
        self._begins = [0]
        self._sections: list[str | None] = [None]
        starts = [begin for begin, _, _ in found]
        for (begin, end, section), following in zip(found, [*starts[1:], len(text)], strict=False):
            self._begins.append(begin)
            self._sections.append(section)
            # These sections change a status, and doctors often go on with no new heading, so they end early.
            if section in _LISTS and (stop := _list_end(text, end, section)) < following:
                self._begins.append(stop)
                self._sections.append(None)
        ends = {match.end() for match in _SENTENCE_END.finditer(text)} | set(starts)
        self.sentence_edges = sorted(ends | {0, len(text)})

    def section_at(self, offset: int) -> str | None:
        return self._sections[bisect_right(self._begins, offset) - 1]

    def sentence_at(self, offset: int) -> int:
        return bisect_right(self.sentence_edges, offset) - 1

    def sentences_span(self, first: int, last: int) -> tuple[int, int]:
        edges = self.sentence_edges
        return edges[max(first, 0)], edges[min(last + 1, len(edges) - 1)]


def _list_end(text: str, start: int, section: str) -> int:
    limit = start + 2000
    while text.startswith((" ", ":"), start):
        start += 1
    inline = _LIST_LINES if section == "history" else _FIRST_SENTENCE
    match = _PARAGRAPH.match(text, start, limit) or inline.match(text, start, limit)
    return match.end() if match else start
