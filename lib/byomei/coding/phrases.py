"""Cuts a run of nouns into the pieces that may name a disease."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, MatchKind

from byomei.coding.lexicon import Lexicon
from byomei.coding.words import HEADS, LATIN, NEUTRAL, ORDINARY, OUTSIDERS, PHRASE
from byomei.text.normalise import KATAKANA, key_of
from byomei.text.sudachi import word_edges, words

# Answers are remembered for phrases up to this length, and never for sentences or records.
LONGEST_REMEMBERED = 30
MOST_REMEMBERED = 200_000
_MOST_WORDS = 14

# Sudachi reads 右水腎症 as 右水 and 腎症, so a side is cut off first. Whole terms may still span the cut.
_SIDE = re.compile("(両側性?|[左右両](?![側室房心方脚葉眼]))")
_FOREIGN = re.compile(f"[{KATAKANA}a-zà-ÿ']+")
# A word that turns the disease before it into an adjective of the next: 結核性.
_LINKS = ("性", "型", "様", "関連", "後", "誘発", "由来")
# Heads that say what a disease did, and so belong to its context: 胃癌再発なし.
_EVENTS = ("再発", "転移", "播種", "発作", "形成", "低下", "減少", "感染", "痛", "病", "症", "熱")
_DAY_OF_ILLNESS = ["病", "日"]

# A range of words, and whether it is an exact term rather than a head.
Core = tuple[int, int, bool]


class Piece(NamedTuple):
    begin: int
    end: int
    key: str
    # The exact term inside an inexact piece, with its span: the answer if the whole means nothing more.
    core: str | None
    core_begin: int
    core_end: int


class PhraseReader:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._anchors = AhoCorasick(lexicon.anchors)
        self._latin = frozenset(lexicon.latin_anchors)
        self._kana_terms = AhoCorasick(lexicon.kana_terms, MatchKind.LeftmostLongest)
        self._pieces: dict[str, tuple[Piece, ...]] = {}
        self._keys: dict[str, str] = {}

    def find(self, text: str) -> Iterator[tuple[int, Piece]]:
        """Each piece of a normalised record, with the offset from which its own count."""
        if len(self._pieces) > MOST_REMEMBERED:
            self._pieces.clear()
            self._keys.clear()
        remembered = self._pieces
        shape = self._with_kana_terms_as_letters(text)
        for match in PHRASE.finditer(shape):
            phrase = match[0] if shape is text else text[match.start() : match.end()]
            pieces = remembered.get(phrase)
            if pieces is None:
                pieces = self._cut(phrase) if self._may_hold_disease(phrase) else ()
                if len(phrase) <= LONGEST_REMEMBERED:
                    remembered[phrase] = pieces
            for piece in pieces:
                yield match.start(), piece

    def _with_kana_terms_as_letters(self, text: str) -> str:
        pieces: list[str] = []
        done = 0
        for _, begin, end in self._kana_terms.find_matches_as_indexes(text):
            start = max(begin - 6, 0)
            edges = [0, *word_edges(text[start : end + 4])]
            if end - begin > 4 or (begin - start in edges and end - start in edges):
                pieces += text[done:begin], "〓" * (end - begin)
                done = end
        return "".join(pieces) + text[done:] if pieces else text

    def _may_hold_disease(self, phrase: str) -> bool:
        """A quick test that spares most phrases the tokeniser."""
        if not phrase.isascii() and self._anchors.find_matches_as_indexes(key_of(phrase)):
            return True
        return not self._latin.isdisjoint(LATIN.findall(phrase))

    def _cut(self, phrase: str) -> tuple[Piece, ...]:
        terms = self._lexicon.terms
        if phrase in terms and not phrase.isascii() and phrase[0] not in "右左両":
            return (Piece(0, len(phrase), phrase, None, 0, len(phrase)),)
        parts = _joined_latin([word for run in _SIDE.split(phrase) if run for word in words(run)])
        keys = [self._keys.get(part) or self._keys.setdefault(part, key_of(part)) for part in parts]
        edges = [0, *accumulate(map(len, parts))]
        cores = self._cores(parts, keys)
        pieces = []
        free = 0
        for number, (first, last, exact) in enumerate(cores):
            following = cores[number + 1] if number + 1 < len(cores) else None
            if last <= free or (following and _qualifies(keys, (first, last, exact), following)):
                continue
            end = last
            # 動脈瘤 and 破裂 make one name, and so do terms that overlap.
            if following and (following[0] < last or (following[0] == last and _completes(keys, following))):
                end = following[1]
            begin = self._name_start(parts, keys, first, free, exact)
            plain = begin
            while plain < first and (keys[plain] in NEUTRAL or not keys[plain]):
                plain += 1
            key = key_of(phrase[edges[plain] : edges[end]])
            core = key_of(phrase[edges[first] : edges[last]]) if exact and (plain, end) != (first, last) else None
            if keys[end : end + 1] == ["症"] and not core:
                end += 1
            pieces.append(Piece(edges[begin], edges[end], key, core, edges[first], edges[last]))
            free = end
        return tuple(pieces)

    def _cores(self, parts: list[str], keys: list[str]) -> list[Core]:
        """The longest exact terms, and the heads outside them, as word ranges in order."""
        terms, senses = self._lexicon.terms, self._lexicon.senses
        cores: list[Core] = []
        for last in range(len(keys), 0, -1):
            covered = cores[-1][0] if cores else len(keys)
            if not keys[last - 1]:
                continue
            for first in range(max(last - _MOST_WORDS, 0), min(last, covered)):
                key = "".join(keys[first:last])
                if (key in terms or key in senses) and keys[first] and not _is_part_of_code(parts, first, last):
                    cores.append((first, last, key not in ORDINARY))
                    break
            else:
                if last <= covered and keys[last - 1].endswith(HEADS) and keys[last - 1 : last + 1] != _DAY_OF_ILLNESS:
                    cores.append((last - 1, last, False))
        return cores[::-1]

    def _name_start(self, parts: list[str], keys: list[str], first: int, earliest: int, exact: bool) -> int:
        """Goes back over the words that a disease name could hold."""
        begin = first
        while begin > max(earliest, first - _MOST_WORDS):
            part, key = parts[begin - 1], keys[begin - 1]
            if part in "・/+" or (part == " " and exact):
                break
            if key in OUTSIDERS and not (begin > 1 and _is_site_side(keys[begin - 2], key)):
                break
            is_known = key in self._lexicon.words or key in NEUTRAL or key.endswith(("性", "部", "型"))
            if not (is_known or len(key) <= 1 or _FOREIGN.fullmatch(key) or keys[begin] in _LINKS):
                break
            begin -= 1
        # A number belongs to a name only with its counter: 2型, not the 1 of "#1 肺炎".
        while begin < first and (not keys[begin] or (keys[begin].isdigit() and keys[begin + 1] not in "型度期枝")):
            begin += 1
        return begin


def _joined_latin(parts: list[str]) -> list[str]:
    """Sudachi cuts pn1 and t2dm at their digits, which would free the abbreviations inside them."""
    joined: list[str] = []
    for part in parts:
        if joined and part.isascii() and part.isalnum() and LATIN.fullmatch(joined[-1]):
            joined[-1] += part
        else:
            joined.append(part)
    return joined


def _is_part_of_code(parts: list[str], first: int, last: int) -> bool:
    """Whether a hyphen ties a Latin term to more Latin, as in tb-pcr."""
    after, before = "".join(parts[last : last + 2]), "".join(parts[max(first - 2, 0) : first])
    tied_after = after[:1] == "-" and after.isascii() and parts[last - 1].isascii()
    return tied_after or (before[-1:] == "-" and before.isascii() and parts[first].isascii())


def _qualifies(keys: list[str], core: Core, following: Core) -> bool:
    """Whether a core is only part of the next one's name: 結核性筋炎, 黄斑浮腫."""
    _, last, exact = core
    between = keys[last : following[0]]
    if not between:
        return not exact and keys[last - 1] not in _EVENTS
    return between[0] in _LINKS and "" not in between


def _completes(keys: list[str], following: Core) -> bool:
    first, last, exact = following
    return not exact and "".join(keys[first:last]) not in _EVENTS


def _is_site_side(previous: str, key: str) -> bool:
    """上 ends 画像上, but goes on in 左上 and 鎖骨上."""
    return key in "上中後" and previous.endswith(("左", "右", "骨", "室", "顆", "術", "傷", "膜", "後"))
