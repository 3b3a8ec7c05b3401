"""The thesis's worked examples and tables."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byomei.mining import measures
from byomei.mining.boundaries import page_strings, runs
from byomei.mining.language import load_language
from byomei.mining.length_cooccurrence import substrings
from byomei.mining.methods import load_method
from byomei.mining.settings import Settings
from byomei.mining.sightings import term_key

CHINESE = load_language("zh")
INTEL = "大家都知道英特尔(Intel),可是大家没有想到英特尔(Intel)也要推出电话了。"
TABLE_3_2 = {
    "Kenny-Caffey syndrome": "Kenny-Caffey 氏症候群",
    "DiGeorge's syndrome": "DiGeorge's 症候群",
    "α 1- Antitrypsin deficiency": "α 1-抗胰蛋白酶缺乏症",
    "3-Hydroxy-3-methyl-glutaric acidemia": "3-羟基-3-甲基戊二酸血症",
    "GM1/GM2 gangliosidosis": "GM1/GM2 神经节甘脂储积症",
    "Huntington's chorea": "亨汀顿氏舞蹈症",
}
# The term, the text around it, the right translation, and what native characters alone give.
TABLE_3_3 = [
    ("Cystinosis", "Urea Cycle ... {} 胱氨酸病 10.", "胱氨酸病", "胱氨酸病"),
    ("phenylalanine hydroxylase", "苯丙氨酸羧基化酶 PAH: ({})、和 BH4 輔酶的", "苯丙氨酸羧基化酶", "苯丙氨酸羧基化酶"),
    ("GM1/GM2 gangliosidosis", "GM1/GM2 神經節苷脂儲積症 {}. 疾病名稱", "GM1/GM2 神經節苷脂儲積症", "神經節苷脂儲積症"),
    ("α 1- Antitrypsin deficiency", "270.6. ... {}. α 1-抗胰蛋白酶缺乏症.", "α 1-抗胰蛋白酶缺乏症", "抗胰蛋白酶缺乏症"),
    ("X-Linked Hypophosphatemic Rickets", "而 ... {};XLH 性聯遺傳低磷酸佝僂症.", *["性聯遺傳低磷酸佝僂症"] * 2),
    (
        "Nitroacetylglutamate synthetase deficiency",
        "{} ,NAG synthetase deficiency 乙醯穀氨酸合成缺乏症.",
        *["乙醯穀氨酸合成缺乏症"] * 2,
    ),
    ("DiGeorge's syndrome", "755.59. 45. {}. DiGeorge's 症候群.", "DiGeorge's 症候群", "症候群"),
]


@pytest.fixture
def proposed(corpus_of):
    def run(method, texts, terms, **settings):
        found = corpus_of(texts, terms).propose(load_method(method, "zh", Settings(**settings)))
        return {(one.english, one.candidate): one for candidates in found.values() for one in candidates}

    return run


def test_scp_and_scpcd_of_intel_are_one():
    assert measures.scp("英特尔", INTEL) == 1
    assert measures.context_dependency("英特尔", INTEL) == 1


def test_a_fragment_of_a_word_depends_on_its_context():
    assert measures.context_dependency("特尔", INTEL) == 0.5
    assert measures.scp("道英特尔", INTEL) == 0.5


def test_total_correlation_is_the_thesis_figure_once_taken_to_base_ten():
    assert measures.total_correlation(20, [26, 23, 20], 100) * math.log10(2) == pytest.approx(1.223, abs=5e-4)


def test_chi_square_of_table_2_5():
    assert measures.chi_square(40, 90, 50, 10, 100) == pytest.approx(23.9458, abs=1e-4)


def test_rank_weighs_length_against_frequency():
    assert measures.length_frequency(3, 12, 2, 4, alpha=0.25) == 0.25 * 0.25 + 0.75 * 0.5


@given(st.integers(1, 50), st.integers(0, 50), st.integers(0, 50), st.integers(0, 50))
def test_association_measures_stay_finite_and_in_range(both, term_only, candidate_only, neither):
    pages = measures.PageCounts(
        both + term_only, both + candidate_only, both, both + term_only + candidate_only + neither
    )
    assert pages.contingency() == (both, term_only, candidate_only, neither)
    assert 0 < measures.lift(pages) <= measures.confidence(pages) <= 1 < measures.conviction(pages) < math.inf
    assert 0 <= measures.chi_square(*pages.contingency(), pages.corpus) <= pages.corpus


def test_the_baseline_takes_every_substring_of_both_sides(corpus_of):
    [[passage]] = corpus_of(["可是大家没有想到英特尔(Intel)也要推出电话了"], ["Intel"]).passages.values()
    found = list(substrings(passage, CHINESE, window=20))
    assert len(found) == 11 * 12 // 2 + 7 * 8 // 2
    assert {"也", "也要推出电话了", "出电话了", "英特尔"} <= {key for key, _ in found}


def test_the_baseline_finds_the_longest_common_substring_of_table_2_3(translate):
    texts = ["知道英特尔(Intel)", "(Intel)英特尔知道"]
    assert translate(texts, ["Intel"], method="length-cooccurrence") == {"Intel": "英特尔"}


def test_a_translation_belongs_to_one_term_as_in_table_3_1(translate):
    table = [
        ("Urea cycle disorders", "尿素循環代謝障礙", 30),
        ("Urea cycle disorders", "抗胰蛋白酶缺乏症", 8),
        ("Urea cycle disorders", "瓜胺酸血症", 6),
        ("Citrullinemia", "瓜胺酸血症", 26),
        ("Citrullinemia", "尿素循環代謝障礙", 15),
    ]
    texts = [f"{english} {chinese}." for english, chinese, count in table for _ in range(count)]
    assert translate(texts, ["Urea cycle disorders", "Citrullinemia"], method="lcs") == {
        "Urea cycle disorders": "尿素循環代謝障礙",
        "Citrullinemia": "瓜胺酸血症",
    }


def test_a_term_loses_a_translation_that_another_has_more_often(translate):
    texts = ["Citrullinemia 瓜胺酸血症."] * 4 + ["Tyrosinemia 瓜胺酸血症."] * 2
    assert translate(texts, ["Citrullinemia", "Tyrosinemia"], method="lcs") == {"Citrullinemia": "瓜胺酸血症"}


@pytest.mark.parametrize(
    ("settings", "answer"),
    [
        ({"measure": "lift"}, "酪胺酸血症"),
        ({"measure": "conviction"}, "代謝疾病"),
        ({"measure": "lowest-conviction"}, "酪胺酸血症"),
        ({"cooccurrence": 2}, "代謝疾病"),
    ],
)
def test_lcs_chooses_by_its_settings(translate, settings, answer):
    texts = ["代謝疾病 Tyrosinemia 酪胺酸血症."] * 3 + ["Tyrosinemia. 另見下文。這是代謝疾病"] + ["代謝疾病"] * 9
    assert translate(texts, ["Tyrosinemia"], method="lcs", **settings) == {"Tyrosinemia": answer}


def test_lcs_drops_what_occurs_once(translate):
    assert translate(["Cystinosis 胱氨酸病."], ["Cystinosis"], method="lcs") == {}
    assert translate(["Cystinosis 胱氨酸病."], ["Cystinosis"], method="lcs", min_frequency=1) == {
        "Cystinosis": "胱氨酸病"
    }


@pytest.mark.parametrize("method", ["tree", "aligned"])
@pytest.mark.parametrize(("english", "chinese"), TABLE_3_2.items())
def test_mixed_script_translations_of_table_3_2_stay_whole(translate, method, english, chinese):
    assert translate([f"12. {english}. {chinese}. 277.6."], [english], method=method) == {english: chinese}


@pytest.mark.parametrize(("english", "text", "right", "native_only"), TABLE_3_3)
def test_key_characters_reach_each_translation_of_table_3_3(corpus_of, english, text, right, native_only):
    [passage] = corpus_of([text.format(english)], [english]).passages[term_key(english)]
    assert native_only in [run.text for run in runs(passage, CHINESE, 8, mixed=False)]
    mixed = [run.text.strip() for run in runs(passage, CHINESE, 8, mixed=True)]
    # Words that the term itself holds are key characters, so only the tree can shed them.
    assert right in mixed or f"synthetase deficiency {right}" in mixed


def test_distance_is_a_mean_over_snippets_as_in_figure_3_8(proposed):
    term = "α 1-antitrypsin deficiency"
    texts = [f"({term})α 1-抗胰蛋白酶缺乏症是以婴儿期", f"70. {term}. ICD9. α 1-抗胰蛋白酶缺乏症. 277.6."]
    candidate = proposed("tree", texts, [term])[term, "α 1-抗胰蛋白酶缺乏症"]
    assert (candidate.back_distance, candidate.back_frequency, candidate.front_frequency) == (4.5, 2, 0)


def test_nothing_is_found_beyond_the_search_distance(proposed):
    texts = ["Cystinosis 1, 2, 3, 4, 5 胱氨酸病"]
    assert not proposed("tree", texts, ["Cystinosis"])
    assert proposed("tree", texts, ["Cystinosis"], search_distance=9)


@given(st.text("肝腎症病候群 AB1-,;。(", max_size=40), st.text("肝腎症病候群 AB1-,;。)", max_size=40))
def test_the_pages_of_every_candidate_can_be_counted(corpus_of, before, after):
    corpus = corpus_of([text := f"{before} AB-1 disease {after}"], ["AB-1 disease"])
    for candidates in corpus.propose(load_method("tree", "zh", Settings())).values():
        assert {one.candidate_key for one in candidates} <= page_strings(text, CHINESE)
        assert all(one.support == 1 for one in candidates)
