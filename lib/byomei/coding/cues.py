"""Reads cue files, and compiles their cues with the grammar that says how far each one reaches."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from byomei.coding.results import Status
from byomei.coding.words import DATA
from byomei.errors import ByomeiError
from byomei.files.sources import Source
from byomei.text.normalise import normalise, normalise_pattern

# Stands for each letter of a mention, so that no cue is found inside one: 無気肺, 家族性.
MASK = "\ue000"

# "general" is a hypothetical that the record decision may overrule; "none" is a word that names no disease there.
_STATUSES = (*get_args(Status), "general", "none")
_POSITIONS = ("attached", "after", "before", "sentence")
_KEYS = ("status", "position", "words", "patterns", "followed_by", "unless")

_NOUN = r"[^ぁ-ゖ。\n :;→()【】<>\[\],・/]"
_ASIDE = r"(?:\([^()+\n]{2,40}(?<![中後])\)|[)」])"
# A noun such as 発症 before a comma closes a clause, and 喫煙 after one opens another.
_COMMA = (
    r"(?<!発症|出現|合併|術後|施行|入院|開始|投与|改善|軽快|陽性|併発|継続|内服|診断|指摘|消失)(?<![中後]), ?"
    r"(?!その?他|特記|アレルギー歴?[はな]|喫煙|飲酒|手術歴|輸血|内服|家族歴|再発|再燃|増悪|[0-9])"
)
_CONJUNCTION = "(?:や|と(?![の確診判考思結説推])|および|及び|ならびに|並びに|または|あるいは|もしくは|ないし)"
_AND = (
    rf"(?:{_COMMA}|[・/]|(?:など|等)?,?{_CONJUNCTION},?"
    rf"|も(?={_NOUN}{{1,10}}も)|も(?={MASK})|(?:など|等)の|といった)"
)
_ITEM = rf"(?:明らかな|新たな)?(?:{_NOUN}|[のな](?={_NOUN})|びらん|し開| (?<=[a-z] )(?=[a-z])){{1,24}}?{_ASIDE}?"
# What may stand for the disease itself. 増悪 and 再発 may not: 心不全の増悪なし leaves the heart failure.
_SIGN = (
    r"(?:(?:を(?:疑う|疑わせる|示唆する|思わせる|示す|考える)(?:ような|様な)?|に(?:特徴的な|合致する|典型的な)|らしい|様の?)"
    rf"(?:明らかな|{_NOUN}{{1,6}}の)?(?:{_NOUN}{{1,10}}?|もの)|(?:の|の明らかな|への)?(?:所見|像|影|[徴兆]候|症状|既往歴?|歴|合併|併発|併存|指摘|発症|発生|出現|"
    r"形成|貯留|可能性|疑い|診断基準|診断|基準|存在|証拠|訴え|自覚|エピソード|変化|病変|感染|巣|家族歴|治療歴|罹患|残存|移行|経験|重複|流行|進展|要素|経過))"
)
_ETCETERA = r"(?:など|等)?"
_PARTICLE = (
    r"(?:,?(?:について|に関して|として|まで|へ)?"
    r"(?:には|では|でも|とは|との|とも|にも|への|というほどでは|[はをがもにとの])?[,:→ ]{0,3})"
)
_ADVERB = (
    r"(?:いずれも|どちらも|ともに|共に|とも|特に|とくに|全く|まったく|ほぼ|概ね|すべて|全て|明らかには?|明確には?|積極的には?|完全には?|"
    r"(?:これ|現在|今|退院)までに?|今のところ|い?まだ|未だ|現時点では?|一度も|一切|一貫して|経過中|現在|今回は?|やはり|一応|結局|幸い|術後は?|入院中は?|強く|最も|まず|十分に?|既に|すでに|その後|"
    rf"(?:{_NOUN}{{1,8}}[のと])?{_NOUN}{{1,14}}?(?:上|的に|では?|にて|からは?|より)(?<!{MASK}で)),?"
)
_REACH = {
    "attached": rf"(?:{_ASIDE}??|(?:・{MASK}+)+)",
    "after": (
        rf"{_ASIDE}??(?:(?:{_SIGN}(?!,))??{_AND}{_ITEM}){{0,12}}?"
        rf"{_ETCETERA}{_SIGN}{{0,2}}{_ETCETERA}{_PARTICLE}(?:{_ADVERB}){{0,2}}"
    ),
}
# A cue before a mention reaches over nouns, ages and lists, up to the next predicate or topic.
_SCOPE = re.compile(
    r"(?:(?!本人|患者|患児|自身|現在|今回)[^ぁ-ゖ。\n;→【<\[]|[とやのに]|で(?![,あ]|入院|来院|受診|搬送)|で,(?=\ue000)|軽い|重い|から|より|および|ならびに|ころ|ごろ|とき)*"
)


@dataclass
class CueSet:
    """One expression for many cues. The last group to close in a match tells which cue it was."""

    expression: re.Pattern[str]
    statuses: list[str]

    def status(self, match: re.Match[str]) -> str:
        return self.statuses[(match.lastindex or 1) - 1]


@dataclass
class Cues:
    sections: dict[str, str]
    after: CueSet
    before: CueSet
    # Each with its status, and what exempts a sentence from it.
    sentence: list[tuple[re.Pattern[str], str, re.Pattern[str]]]

    @staticmethod
    def scope_end(masked: str, start: int) -> int:
        match = _SCOPE.match(masked, start, start + 120)
        return match.end() if match else start


def read_cues(own: Path | None) -> Cues:
    files = [_read(path) for path in (own, DATA / "cues.toml") if path]
    blocks = [block for file in files for block in file.get("cue", [])]
    sections = {
        normalise(heading).text: section
        for file in reversed(files)
        for section, headings in file.get("sections", {}).items()
        for heading in headings
    }
    after = [block for block in blocks if block["position"] in _REACH]
    # One branch per cue, each opening with a literal, lets `re` skip to the places where one may begin.
    before = [(cue, block["status"]) for block in blocks if block["position"] == "before" for cue in _cues(block)]
    return Cues(
        sections,
        CueSet(
            re.compile("|".join(f"{_REACH[block['position']]}({'|'.join(_cues(block))})" for block in after)),
            [block["status"] for block in after],
        ),
        CueSet(re.compile("|".join(f"{cue}()" for cue, _ in before)), [status for _, status in before]),
        [
            (re.compile("|".join(_cues(block))), block["status"], re.compile(_pattern(block.get("unless", "(?!)"))))
            for block in blocks
            if block["position"] == "sentence"
        ],
    )


def _cues(block: dict[str, Any]) -> list[str]:
    words = [re.escape(normalise(word).text) for word in block.get("words", [])]
    patterns = [
        f"(?:{pattern})" if "|" in re.sub(r"\(.*\)", "", pattern) else pattern for pattern in block.get("patterns", [])
    ]
    ending = _pattern(block.get("followed_by", ""))
    return [cue + ending for cue in words + [_pattern(pattern) for pattern in patterns]]


def _pattern(pattern: str) -> str:
    return normalise_pattern(pattern).replace("■", MASK)


def _read(path: Path) -> dict[str, Any]:
    try:
        with Source(str(path), "utf-8" if path.parent == DATA else None).open_text() as text:
            file = tomllib.loads(text.read())
        _check(file, compile_patterns=path.parent != DATA)
    except (ValueError, re.error) as error:
        raise ByomeiError(f"{path}: {error}") from None
    return file


def _check(file: dict[str, Any], compile_patterns: bool) -> None:
    _refuse_unknown("key", list(file), ("sections", "cue"))
    sections, blocks = file.get("sections", {}), file.get("cue", [])
    if not isinstance(sections, dict) or not isinstance(blocks, list):
        raise ValueError("write [sections] with single brackets and [[cue]] with double ones")
    lists = list(sections.values())
    for block in blocks:
        _refuse_unknown("key", list(block), _KEYS)
        _refuse_unknown("status", [block.get("status")], _STATUSES)
        _refuse_unknown("position", [block.get("position")], _POSITIONS)
        lists += block.get("words", []), block.get("patterns", [])
        if not block.get("words") and not block.get("patterns"):
            raise ValueError("a cue needs words or patterns")
    if not all(isinstance(texts, list) and all(isinstance(text, str) and text for text in texts) for texts in lists):
        raise ValueError('headings, words and patterns are lists of text, such as ["なし"]')
    for block in blocks if compile_patterns else ():
        if any(re.compile(cue).groups for cue in [*_cues(block), _pattern(block.get("unless", ""))]):
            raise ValueError("write a pattern's groups as (?:...)")


def _refuse_unknown(kind: str, given: Sequence[object], known: Sequence[str]) -> None:
    for value in given:
        if value not in known:
            raise ValueError(f"unknown {kind} {value!r}; use one of {', '.join(known)}")
