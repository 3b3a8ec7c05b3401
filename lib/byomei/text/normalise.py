"""One spelling for the many ways to type a text, with the way back to the offsets as given."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from byomei.text.sudachi import word_edges

KANJI = "一-鿿㐀-䶿々\U00020000-\U0002ffff"
HIRAGANA = "ぁ-ゖ"
KATAKANA = "ァ-ヺー"
_JAPANESE = KANJI + HIRAGANA + KATAKANA

_VARIANT_PAIRS = """
頚頸 囊嚢 膣腟 欝鬱 彎弯 鼡鼠 頰頬 剝剥 搔掻 軀躯 塡填 顚顛 瘦痩 嚙噛 蠟蝋 繫繋 屛屏 灌潅 臀殿 癎癇 靭靱 鞏強
髙高 絛条 脣唇 腦脳 臟臓 齒歯 氣気 傳伝 痹痺 瘂唖 啞唖 撓橈 ‐- ‑- ‒- –- —- ―- −- ─- 〜~ ·・ •・ ’' ‘' 、, ⊖- ⊕+
"""
_VARIANTS = {pair[0]: pair[1] for pair in _VARIANT_PAIRS.split()}
_VARIANTS |= {"\t": " ", "\u2028": "\n", "\u2029": "\n", "\x85": "\n", "\x0b": "\n", "\x0c": "\n"}

# Kana and look-alikes that stand for a hard kanji, each with enough context to leave ordinary words alone; then a dash
# typed for a long vowel, a space before a counter, and a dot for a full stop.
_SPELLINGS = {
    r"がん(?![ばこじ])": "癌",
    rf"ガン(?![{KATAKANA}])(?<![{KATAKANA}]ガン)": "癌",
    r"のう(?:(?<=[胆陰心涙精卵皮粘液毛前後体節]のう)(?![ちえつっ])|(?=[胞腫]))": "嚢",
    r"のう(?=[瘍疱胸])": "膿",
    r"しょう(?<=粗しょう)": "鬆",
    r"まひ(?<![ぁ-ゖ]まひ)": "麻痺",
    r"そけい ソケイ そ径": "鼠径",
    r"うっ(?=[血滞])": "鬱",
    r"けいれん ケイレン 痙れん": "痙攣",
    r"びまん び漫 ビマン": "瀰漫",
    r"せん妄": "譫妄",
    r"じんま疹 じん麻疹 じんましん 蕁ま疹": "蕁麻疹",
    r"ぜんそく ぜん息": "喘息",
    r"くも(?=膜)": "クモ",
    r"たんぱく タンパク たん白": "蛋白",
    r"ぶどう 葡萄": "ブドウ",
    r"じょくそう 褥そう 褥創": "褥瘡",
    r"かいよう": "潰瘍",
    r"すい(?=臓|炎)": "膵",
    r"種(?<=[血芽肉筋腺浮]種)(?![類々])": "腫",
    r"侯(?=群)": "候",
    r"充(?=進)": "亢",
    r"葦(?=麻疹) 尋(?=麻疹) 蓴(?=麻疹)": "蕁",
    r"繊(?=維[腫症化筋肉])": "線",
    rf"-(?<=[{KATAKANA}]-)(?=[{KANJI}])": "ー",
    r"\x20(?<=[0-9]\x20)(?=[型度期歳年])": "",
    rf"\.(?<=[{_JAPANESE})]\.)": "。",
}
_SPELLING_PAIRS = [(spelling, kanji) for group, kanji in _SPELLINGS.items() for spelling in group.split()]

# Stands for a character whose normal form is not exactly one character.
_RESIZED = "\0"
# Each branch opens with a literal and ends with its own group, so that `re` skips ahead and `lastindex` names it.
_EDIT = re.compile(
    "|".join(
        [
            *(f"{spelling}()" for spelling, _ in _SPELLING_PAIRS),
            f"{_RESIZED}{_RESIZED}*",
            f" (?<=[{_JAPANESE}] )(?=[{_JAPANESE}])",
        ]
    )
)
_KANA_START = re.compile(f"[{HIRAGANA}]")


def _normal_form(characters: str) -> str:
    folded = unicodedata.normalize("NFKC", characters).lower()
    return "".join(_VARIANTS.get(character, character) for character in folded if not _is_invisible(character))


def _is_invisible(character: str) -> bool:
    return unicodedata.category(character) in ("Cf", "Mn") or character in "\0\r"


class _CharacterTable(dict[int, str]):
    def __missing__(self, code_point: int) -> str:
        character = chr(code_point)
        # Private-use characters are free to mask mentions with, and Sudachi cannot take a lone surrogate.
        normal = "〓" if unicodedata.category(character) in ("Cs", "Co") else _normal_form(character)
        self[code_point] = normal if len(normal) == 1 else _RESIZED
        return self[code_point]


_CHARACTERS = _CharacterTable()


@dataclass(slots=True)
class NormalText:
    given: str
    text: str
    # Each edit that changed the length: its span in `text`, and its span in `given`.
    _begins: list[int]
    _ends: list[int]
    _given_spans: list[tuple[int, int]]

    def given_span(self, begin: int, end: int) -> tuple[int, int]:
        """The span of the given text from which `text[begin:end]` came."""
        if (edit := bisect_right(self._begins, begin) - 1) >= 0:
            past = begin - self._ends[edit]
            begin = self._given_spans[edit][0] if past < 0 else self._given_spans[edit][1] + past
        if (edit := bisect_left(self._begins, end) - 1) >= 0:
            end = self._given_spans[edit][1] + max(end - self._ends[edit], 0)
        return begin, end


def normalise(given: str) -> NormalText:
    """NFKC, lower case, one kanji per variant, and no space that a line wrap left inside a word."""
    same_length = given.translate(_CHARACTERS)
    normal = NormalText(given, "", [], [], [])
    pieces: list[str] = []
    done = length = 0
    for match in _EDIT.finditer(same_length):
        begin, end = match.span()
        if match.lastindex:
            replacement = _SPELLING_PAIRS[match.lastindex - 1][1]
        elif same_length[begin] == _RESIZED:
            begin, replacement = _resize(given, begin, end, done)
        elif given[begin] == " " and _is_inside_word(same_length, begin):
            replacement = ""
        else:
            continue
        pieces += same_length[done:begin], replacement
        length += begin - done
        normal._begins.append(length)
        length += len(replacement)
        normal._ends.append(length)
        normal._given_spans.append((begin, end))
        done = end
    normal.text = "".join(pieces) + same_length[done:]
    return normal


def _resize(given: str, begin: int, end: int, earliest: int) -> tuple[int, str]:
    """Where the edit begins, and its replacement. A voicing mark or an accent joins the letter before it."""
    if begin > earliest and unicodedata.combining(unicodedata.normalize("NFKC", given[begin])[0]):
        base = given[begin - 1].translate(_CHARACTERS)
        return begin - 1, _normal_form(base + given[begin:end])
    characters = given[begin:end]
    if not given.startswith("\n", end):
        characters = characters.replace("\r", "\n")
    return begin, _normal_form(characters)


def _is_inside_word(text: str, space: int) -> bool:
    before, after = text[max(space - 4, 0) : space], text[space + 1 : space + 5]
    return bool(_KANA_START.match(after)) or len(before) not in word_edges(before + after)


_KEY_DROPS = str.maketrans("éèêäöüáíóñçヂヅァィゥェォ", "eeeaouaioncジズアイウエオ", " ・-ー'=,.")
_KEY_SPELLINGS = {
    "ヴァ": "バ",
    "ヴィ": "ビ",
    "ヴェ": "ベ",
    "ヴォ": "ボ",
    "ヴ": "ブ",
    "iv": "4",
    "iii": "3",
    "ii": "2",
    "i": "1",
}
_KEY_SPELLING = re.compile(r"ヴ[ァィェォ]?|i(?<![a-z]i)(?:v|i{0,2})(?=[型度期])")


def key_of(normal: str) -> str:
    """A normalised term without the punctuation and the long vowels that writers put in or leave out at will."""
    return _KEY_SPELLING.sub(_respell, normal).translate(_KEY_DROPS)


def _respell(match: re.Match[str]) -> str:
    return _KEY_SPELLINGS[match[0]]


def term_key(term: str) -> str:
    return key_of(normalise(term).text.strip())


def normalise_pattern(pattern: str) -> str:
    """A regular expression with its Japanese spelled as normalised text spells it."""
    # Brackets and the like that were typed full-width are meant as text.
    return re.sub(r"[^\0-\x7f]+", lambda run: re.escape(normalise(run[0]).text), pattern)
