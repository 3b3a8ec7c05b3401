import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byomei.text.normalise import normalise, normalise_pattern, term_key
from byomei.text.sudachi import words

AWKWARD = [
    "㎎",
    "…",
    "ﾊﾟ",
    "ｶﾞ",
    "𠮷",
    "⑩",
    "\r\n",
    "\r",
    "\u200b",
    "\ufe00",
    "か\u3099",
    "がん",
    " ",
    "　",
    "㌢",
    "İ",
    "\ud800",
    "\0",
    "。",
]
awkward_text = st.lists(st.sampled_from(AWKWARD) | st.characters(), max_size=20).map("".join)


@given(awkward_text, awkward_text)
def test_a_span_leads_back_to_the_text_as_given(before, after):
    given_text = f"{before}、糖尿病、{after}"
    normal = normalise(given_text)
    begin = normal.text.index(",糖尿病,") + 1
    assert normal.given_span(begin, begin + 3) == (len(before) + 1, len(before) + 4)


@given(awkward_text)
def test_spans_are_in_order_and_never_empty(text):
    normal = normalise(text)
    spans = [normal.given_span(offset, offset + 1) for offset in range(len(normal.text))]
    assert spans == sorted(spans)
    assert all(0 <= begin < end <= len(text) for begin, end in spans)


@given(awkward_text)
def test_words_join_to_the_text(text):
    normal = normalise(text).text
    assert "".join(words(normal)) == normal


def test_a_text_past_sudachis_limit_is_cut_between_words():
    text = "パーキンソン病と" * 5000
    assert words(text) == words(text[:8]) * 5000


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ﾊﾟｰｷﾝｿﾝ病", "パーキンソン病"),
        (unicodedata.normalize("NFD", "バセドウ病"), "バセドウ病"),
        ("頚部", "頸部"),
        ("胃がん", "胃癌"),
        ("胆のう炎", "胆囊炎"),
        ("骨粗しょう症", "骨粗鬆症"),
        ("Ⅱ型糖尿病", "2 型糖尿病"),
        ("ギラン・バレー症候群", "ギランバレー症候群"),
        ("アレルギ―性", "アレルギー性"),
        ("Sjögren", "SJOGREN"),
        ("肝 硬変", "肝硬変"),
    ],
)
def test_spellings_of_one_term_share_a_key(one, other):
    assert term_key(one) == term_key(other)


@pytest.mark.parametrize("text", ["がんばる", "ガンマ線", "治療のうえ退院", "高血圧 糖尿病"])
def test_ordinary_words_keep_their_spelling(text):
    assert normalise(text).text == text


def test_a_pattern_keeps_its_syntax_and_full_width_brackets_are_text():
    assert normalise_pattern(r"(?:頚部|がん)\S（＋）") == r"(?:頸部|癌)\S\(\+\)"
