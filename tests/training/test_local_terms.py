import pytest
from hypothesis import given
from hypothesis import strategies as st

from byomei.training.local_phrases import Novelty, Role, sightings
from byomei.training.local_terms import Candidate, CodeCounts, choose_terms


def seen_in(coder, text):
    return {one.term: one for one in sightings(coder.reader.read([text])[0], set())}


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("ＺＱＸと診断した。", "zqx"),
        ("#1 ZQ-7: 安定", "zq-7"),
        ("Z.Q.Xのため入院。", "z.q.x"),
        ("右慢膵の疑い。", "慢膵"),
        ("グルグルあり。", "グルグル"),
        ("【診断】ZQX症候群\n", "zqx症候群"),
        ("青葉病と診断。", "青葉病"),
    ],
)
def test_jargon_in_a_diagnosis_place_is_a_candidate(coder, text, term):
    assert seen_in(coder, text)[term].role == Role.DIAGNOSIS


@pytest.mark.parametrize("text", ["ZQX 12 mg", "ZQXを投与した。", "【ZQX】なし", "担当医：ZQX", "ZQXさん"])
def test_a_test_a_drug_a_heading_or_a_person_is_not_taken_for_a_diagnosis(coder, text):
    assert [one.role for one in seen_in(coder, text).values() if one.term == "zqx"] in ([], [Role.OTHER])


@pytest.mark.parametrize(
    "text", ["山田太郎に対し", "タナカハナコにて", "AB12345のため", "本日精査のため", "ZQXはない。"]
)
def test_names_numbers_everyday_words_and_denied_phrases_are_no_candidates(coder, text):
    assert not seen_in(coder, text)


@given(st.text("ZQx-.&7 慢膵グルー・ｸﾞ㍉…癌と診断。\n", max_size=30))
def test_every_candidate_is_a_short_piece_of_the_record(coder, text):
    normal = coder.reader.read([text])[0].normal.text
    assert all(term in normal and "\n" not in term and len(term) >= 2 for term in seen_in(coder, text))


def candidate(term, records, novelty=Novelty.UNKNOWN, as_diagnosis=1.0, own_code=""):
    return Candidate(
        term, len(records), len(records), list(records), as_diagnosis, 0, novelty, own_code, bool(own_code)
    )


def chosen(counts, *candidates):
    return {term.term for term in choose_terms([(counts, list(candidates))], min_records=5)}


def test_two_terms_for_one_code_beat_a_word_that_stands_beside_both():
    beside = candidate("ct", range(40), Novelty.JARGON, as_diagnosis=0.3)
    terms = candidate("zqx", range(20)), candidate("zqy", range(20, 40))
    assert chosen(CodeCounts("K859", 400, 40, 40), beside, *terms) == {"zqx", "zqy"}


def test_agreeing_with_a_common_code_in_a_few_records_is_chance():
    assert not chosen(CodeCounts("I10", 1000, 400, 200), candidate("zqx", range(6)))
    assert chosen(CodeCounts("K859", 1000, 8, 8), candidate("zqx", range(6)))


def test_a_catalogue_name_is_recoded_only_within_its_letter():
    diabetes = candidate("糖尿病", range(30), Novelty.JARGON, own_code="E14")
    assert chosen(CodeCounts("E119", 400, 30, 30), diabetes)
    assert not chosen(CodeCounts("I10", 400, 30, 30), diabetes)


def test_a_term_that_explains_two_codes_leaves_neither_to_its_neighbours():
    found = [candidate("zqx", range(30)), candidate("ct", range(30), Novelty.JARGON)]
    shortlists = [(CodeCounts(code, 400, 30, 30), found) for code in ("K859", "N185")]
    assert [term.term for term in choose_terms(shortlists, min_records=5)] == ["zqx"]
