"""The words that tell the codes of one family apart, taken from a catalogue's own names.

A family is an ICD category (前庭部 and 噴門 within C16), or all the names with one head (肝 and 肺 before 転移).
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from byomei.catalogue.icd import is_symptom, is_unspecified
from byomei.coding.words import HEADS, NEUTRAL, ORGANS, OUTSIDERS, SITELESS

# Per family, each word with the share of its names that have its commonest code.
Qualifiers = dict[str, dict[str, float]]


def head_of(key: str) -> str | None:
    """The head under which a key looks for its site."""
    if key.startswith("転移性") or key.endswith("再発"):
        return "転移"
    return max((head for head in SITELESS if key.endswith(head)), key=len, default=None)


def find_qualifiers(names: Iterable[tuple[list[str], str]]) -> Qualifiers:
    """From each name's words, as keys, and its code."""
    codes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for words, code in names:
        if is_symptom(code):
            continue
        families = [head_of("".join(words)), None if is_unspecified(code) else code[:3]]
        # Sudachi cuts 下壁 and 前庭部 in two, and half of one says little.
        pairs = [first + second for first, second in pairwise(words) if min(len(first), len(second)) == 1]
        # It also keeps 膵頭部癌 in one piece.
        stems = [word.removesuffix(head_of(word) or "炎") for word in words]
        for word in filter(_can_qualify, {*stems, *pairs}):
            for family in filter(None, families):
                codes[family, word][code] += 1
    qualifiers: Qualifiers = defaultdict(dict)
    for (family, word), counts in sorted(codes.items()):
        qualifiers[family][word] = round(max(counts.values()) / counts.total(), 1)
    return dict(qualifiers)


def _can_qualify(word: str) -> bool:
    if len(word) < 2 or word.isascii():
        return word in ORGANS
    is_kana = any("ぁ" <= letter <= "ゖ" for letter in word)
    return not (is_kana or word in NEUTRAL or word in OUTSIDERS or word.endswith(HEADS) or word[0] in "性部型状")
