import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byomei.text.patterns import required_words

patterns = st.recursive(
    st.sampled_from(["胃", "癌", "の", "[胃肝]", "[^癌]", "(?!癌)", "(?<=の)", "."]),
    lambda inner: st.builds(
        str.format, st.sampled_from(["{}{}", "(?:{}|{})", "(?:{})?{}", "({}){{0,2}}{}"]), inner, inner
    ),
    max_leaves=8,
)


@given(patterns, st.lists(st.text("胃癌肝の", max_size=8), min_size=10, max_size=10))
def test_every_match_holds_a_required_word(pattern, texts):
    for match in re.finditer(pattern, "\n".join(texts)):
        assert any(word in match[0] for word in required_words(pattern))


@pytest.mark.parametrize(
    ("pattern", "words"),
    [("(?:前庭|幽門)部?に", ["前庭", "幽門"]), ("噴門|.+", [""]), ("[左右]?の.{0,4}下葉", ["下葉"])],
)
def test_the_rarest_words_are_chosen(pattern, words):
    assert required_words(pattern) == words
