"""What shapes a mention: the form of a phrase, and the word lists that data/words.toml explains."""

import re
import tomllib
from pathlib import Path

from byomei.text.normalise import KANJI, KATAKANA, term_key

DATA = Path(__file__).parents[1] / "data"

_LISTS = tomllib.loads((DATA / "words.toml").read_text(encoding="utf-8"))
HEADS = tuple(map(term_key, _LISTS["heads"].split()))
NEUTRAL, OUTSIDERS, ORDINARY, SITELESS, ORGANS = (
    frozenset(map(term_key, _LISTS[name].split()))
    for name in ("neutral", "outsiders", "ordinary", "siteless", "organs")
)
DRUG = rf"(?:{'|'.join(_LISTS['drugs'].split())})(?:\([^()]{{1,20}}\))?(?:の?(?:投与|内服|服用|使用))?"

_LETTER = f"{KANJI}{KATAKANA}a-z0-9à-öø-ÿα-ω〓"
# A run of nouns. Hiragana ends it, and so does a space unless Latin stands before it.
PHRASE = re.compile(rf"[{_LETTER}]+(?:(?:[-・/'=]| (?<=[a-z] )(?=[a-z{KANJI}]))[{_LETTER}]+)*")
LATIN = re.compile(r"[a-z][a-z0-9]*")
