"""The status of a place in a record, from its section and its cues."""

from bisect import bisect_right
from collections.abc import Iterable

from byomei.coding.cues import MASK, Cues
from byomei.text.sections import Layout

_REACH = 120
_SECTION_STATUS = {
    "family": "family",
    "history": "history",
    "ruled_out": "negated",
    "differential": "hypothetical",
    "prevention": "hypothetical",
    "consent": "general",
}

# A status (or "none", for words that name no disease here), and the span of the cue that decided it.
Verdict = tuple[str, tuple[int, int] | None]


class Context:
    def __init__(self, text: str, layout: Layout, mentions: Iterable[tuple[int, int]], cues: Cues) -> None:
        self.layout = layout
        self._cues = cues
        pieces: list[str] = []
        done = 0
        for begin, end in mentions:
            pieces += text[done:begin], MASK * (end - begin)
            done = end
        self.masked = "".join(pieces) + text[done:]
        self._before = list(cues.before.expression.finditer(self.masked))
        self._before_ends = [match.end() for match in self._before]
        self._sentences: dict[int, Verdict | None] = {}

    def verdict(self, begin: int, end: int) -> Verdict:
        """Someone else's disease is theirs whatever follows; otherwise the words after a mention outrank the rest."""
        match = self._cues.after.expression.match(self.masked, end, end + _REACH)
        after = (self._cues.after.status(match), match.span(match.lastindex or 0)) if match else None
        if after and after[0] in ("none", "negated"):
            return after
        before = self._verdict_before(begin)
        section = _SECTION_STATUS.get(self.layout.section_at(begin) or "")
        if before and before[0] == "family":
            return before
        if section == "family":
            return section, None
        if after and after[0] not in ("present", "suspected"):
            return after
        if before and before[0] != "history":
            return before
        if general := self._verdict_of_sentence(self.layout.sentence_at(begin)):
            return general
        if section and section != "history" and not (after and after[0] == "present"):
            return section, None
        if after and (after[0] == "suspected" or self._is_treated(after)):
            return after
        return before or ((section, None) if section == "history" else after or ("present", None))

    def _is_treated(self, after: Verdict) -> bool:
        return after[1] is not None and self.masked.endswith(("中", "いる", "おり", "います"), 0, after[1][1])

    def _verdict_before(self, begin: int) -> Verdict | None:
        nearest = bisect_right(self._before_ends, begin) - 1
        if nearest < 0 or self._cues.scope_end(self.masked, self._before_ends[nearest]) <= begin:
            return None
        match = self._before[nearest]
        status = self._cues.before.status(match)
        # 父が60歳時に胃癌: the age is the relative's.
        if status == "history" and (outer := self._verdict_before(match.start())) and outer[0] == "family":
            return outer
        return status, match.span()

    def _verdict_of_sentence(self, sentence: int) -> Verdict | None:
        if sentence not in self._sentences:
            begin, end = self.layout.sentences_span(sentence, sentence)
            self._sentences[sentence] = None
            # A text with no full stop is no general statement, whatever it holds.
            for expression, status, unless in self._cues.sentence if end - begin < 3 * _REACH else ():
                if (match := expression.search(self.masked, begin, end)) and not unless.search(self.masked, begin, end):
                    self._sentences[sentence] = status, match.span()
                    break
        return self._sentences[sentence]
