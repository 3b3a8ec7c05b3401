"""From a stored snippet's text to the text that is mined."""

import html
import re
import unicodedata

# Attributes need a value, so that the text between two comparisons (a<b and c>d) is not taken for a tag.
_ATTRIBUTES = r"(?:\s[^<>=]*=[^<>]*)?\s?/?"
_INLINE_TAG = re.compile(rf"</?(?:a|b|em|font|i|mark|small|span|strong|su[bp]|u|wbr){_ATTRIBUTES}>", re.IGNORECASE)
_OTHER_TAG = re.compile(rf"</?[A-Za-z][A-Za-z0-9]*{_ATTRIBUTES}>|<!--[^<>]*-->")
# NFKC would turn a circled list number into a digit of the next term. Private-use characters are bullets from PDFs.
_SPECIAL = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff‐-―−‘’`´【】〔〕①-⒛❶-➓\ue000-\uf8ff]")
_REPLACEMENTS = {
    **dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff", ""),
    **dict.fromkeys("‐‑‒–―−", "-"),
    **dict.fromkeys("‘’`´", "'"),
    **dict(zip("【】〔〕—", "[][]—", strict=True)),
}
BULLET = "•"


def clean(text: str) -> str:
    """No tags, entities, compatibility characters or runs of white space."""
    if "&" in text:
        text = html.unescape(text)
    if "<" in text:
        text = _OTHER_TAG.sub(BULLET, _INLINE_TAG.sub("", text))
    text = _SPECIAL.sub(lambda match: _REPLACEMENTS.get(match[0], BULLET), text)
    # NFKC in two steps: the second is skipped where nothing composes, which is several times faster on Chinese.
    return " ".join(unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text)).split())
