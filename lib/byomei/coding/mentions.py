"""Finds the disease mentions of a batch of records, and gives each its entry."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from byomei.catalogue.entries import Entry
from byomei.catalogue.icd import needs_site
from byomei.coding.findings import Finding, Kind
from byomei.coding.lexicon import NO_ENTRY, Lexicon
from byomei.coding.phrases import LONGEST_REMEMBERED, PhraseReader, Piece
from byomei.coding.senses import Senses
from byomei.coding.terms import Likeliest, TermCoder
from byomei.coding.words import ORDINARY, SITELESS
from byomei.text.normalise import KANJI, KATAKANA, NormalText, key_of, term_key

# The least probability at which the term model's code is taken, and at which it overrules an exact term inside.
_LEAST = 0.3
_LEAST_TO_OVERRULE = 0.55

_SITE = f"[{KANJI}{KATAKANA}]"
# Both are matched against the text before a mention, reversed.
_SITE_BEFORE = re.compile(
    rf"(?:の?(?:大?[a-z]*|個)[0-9.×x]+[径約]?|の性?発多|なさ小|なた新)?(?:のへ|のらか|[はも]?に|の|を)({_SITE}{{1,12}})"
)
_LISTED_BEFORE = re.compile(rf"[左右両]?(?:[・,/とや]|びよお|び及)({_SITE}{{1,8}})")
_LOOK_BACK = 30
_NO_SITE = Entry("", "")


class _Inexact(NamedTuple):
    """A place whose entry waits for the term model."""

    begin: int
    end: int
    key: str
    kind: Kind
    fallback: Finding | None


class MentionFinder:
    def __init__(self, entries: list[Entry], lexicon: Lexicon, terms: TermCoder) -> None:
        self._entries = entries
        self._lexicon = lexicon
        self._terms = terms
        self._phrases = PhraseReader(lexicon)

    def find(self, records: Sequence[NormalText]) -> list[list[Finding]]:
        """Per record, findings in order and without overlap. A head that lacks its site has an entry with no code."""
        places = [list(self._places(record)) for record in records]
        best = self._terms.likeliest(place.key for found in places for place in found if isinstance(place, _Inexact))
        return [self._settled(record.text, found, best) for record, found in zip(records, places, strict=True)]

    def _places(self, record: NormalText) -> Iterator[Finding | _Inexact]:
        senses = Senses(self._lexicon.senses, record)
        free = 0
        for offset, piece in self._phrases.find(record.text):
            begin, end = offset + piece.begin, offset + piece.end
            place: Finding | _Inexact | None
            if piece.key in ORDINARY and piece.key not in self._lexicon.senses:
                bare = Finding(begin, end, piece.key, _NO_SITE, "joined") if piece.key in SITELESS else None
                place = self._with_site(record.text, free, begin, end, piece.key, bare)
            elif (head := piece.key.removeprefix("多発").removeprefix("性")) in SITELESS and (
                sited := self._with_site(record.text, free, begin, end, head, None)
            ):
                place = sited
            elif piece.key in self._lexicon.terms or piece.key in self._lexicon.senses:
                place = self._exact(senses, begin, offset + piece.core_begin, end, piece.key)
                if place and needs_site(place.entry.icd10):
                    place = self._with_site(record.text, free, begin, end, piece.key, place)
            else:
                place = self._inexact(senses, offset, piece)
            if place:
                free = end
                yield place

    def _exact(self, senses: Senses, begin: int, term_begin: int, end: int, key: str) -> Finding | None:
        entry = self._lexicon.terms.get(key)
        kind: Kind = "abbreviation" if entry is None else "exact"
        if entry is None:
            entry = senses.entry_at(key, term_begin, end)
        return None if entry == NO_ENTRY else Finding(begin, end, key, self._entries[entry], kind)

    def _inexact(self, senses: Senses, offset: int, piece: Piece) -> Finding | _Inexact | None:
        key, core = piece.key, None
        if piece.core and (piece.core in self._lexicon.terms or piece.core in self._lexicon.senses):
            begin = offset + piece.core_begin
            core = self._exact(senses, begin, begin, offset + piece.core_end, piece.core)
            if key.isascii() or (not core and piece.core_end == piece.end):
                return core
            if core and piece.core.isascii():
                key = key.replace(piece.core, term_key(core.entry.name))
        return _Inexact(offset + piece.begin, offset + piece.end, key[-LONGEST_REMEMBERED:], "inexact", core)

    def _with_site(
        self, text: str, free: int, begin: int, end: int, key: str, fallback: Finding | None
    ) -> Finding | _Inexact | None:
        """肝に転移 and 僧帽弁の逆流 name a disease; 転移 and 逆流 alone do not."""
        if not (match := _SITE_BEFORE.match(text[max(begin - _LOOK_BACK, free) : begin][::-1])):
            return fallback
        site = match[1][::-1]
        for length in range(len(site), 0, -1):
            joined = key_of(site[-length:]) + key
            if joined in self._lexicon.terms and (length > 1 or len(site) <= 3) and joined not in ORDINARY:
                start = begin - match.start(1) - length
                return Finding(start, end, joined, self._entries[self._lexicon.terms[joined]], "joined")
        return _Inexact(begin - match.end(), end, key_of(site) + key.replace("再発", "転移"), "joined", fallback)

    def _settled(self, text: str, places: list[Finding | _Inexact], best: dict[str, Likeliest]) -> list[Finding]:
        findings: list[Finding] = []
        for place in places:
            if finding := _finding_of(place, best[place.key]) if isinstance(place, _Inexact) else place:
                findings += self._listed_before(text, findings[-1].end if findings else 0, finding)
                findings.append(finding)
        return findings

    def _listed_before(self, text: str, free: int, finding: Finding) -> list[Finding]:
        """The sites that share a finding's ending: 肝 in 肝・肺転移."""
        listed: list[Finding] = []
        begin = finding.begin
        while match := _LISTED_BEFORE.match(text[max(begin - _LOOK_BACK, free) : begin][::-1]):
            site = match[1][::-1].removeprefix("多発").lstrip("右左両側")
            endings = (finding.key[cut:] for cut in range(1, min(len(finding.key), 8)))
            key = next((site + ending for ending in endings if site + ending in self._lexicon.terms), None)
            if not site or not key or key in ORDINARY:
                break
            end, begin = begin - match.start(1), begin - match.end()
            listed.insert(0, Finding(begin, end, key, self._entries[self._lexicon.terms[key]], "joined"))
        return listed


def _finding_of(place: _Inexact, best: Likeliest) -> Finding | None:
    core = place.fallback
    if best:
        entry, probability = best[0]
        if core and core.entry.icd10 == entry.icd10:
            fits = core.entry if len(entry.name) <= len(core.entry.name) else entry
            return Finding(place.begin, place.end, place.key, fits, core.kind, max(probability, 0.9))
        if probability >= (_LEAST_TO_OVERRULE if core or place.kind == "joined" else _LEAST):
            return Finding(place.begin, place.end, place.key, entry, place.kind, probability)
    return core
