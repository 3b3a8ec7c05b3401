import pytest

from byomei.catalogue.icd import chapter_of, parse_code


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("i10", "I10"),
        (" C16.3 ", "C163"),
        ("Ｓ７２．００", "S7200"),
        ("M45-9", "M45-9"),
        ("P07.1B", "P071b"),
        ("G63.2*", "G632"),
    ],
)
def test_a_code_is_read_in_any_spelling(text, code):
    assert parse_code(text) == code


@pytest.mark.parametrize("text", ["", "肺炎", "123", "C1", "C16345"])
def test_other_text_is_no_code(text):
    assert parse_code(text) is None


def test_chapters_split_inside_a_letter():
    assert [chapter_of(code).number for code in ("D489", "D500", "H590", "H600", "U071")] == [2, 3, 7, 8, 22]
