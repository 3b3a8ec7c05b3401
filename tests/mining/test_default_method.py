import runpy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byomei.mining.alignment import unit_strengths
from byomei.mining.cleaning import clean
from byomei.mining.corpus import Corpus
from byomei.mining.inputs import Snippet, read_snippets
from byomei.mining.language import load_language
from byomei.mining.methods import load_method
from byomei.mining.settings import METHODS, Settings
from byomei.mining.sightings import TermList, term_key
from byomei.mining.sounds import consonants, sounds_like


@pytest.mark.parametrize(
    ("language", "text", "english", "translation"),
    [
        ("zh", "這位病人最後被診斷為慢性膽管炎({})，住院兩週。", "chronic cholangitis", "慢性膽管炎"),
        ("zh", "部分患者可出现间质性膀胱炎（{}，IC）的表现", "interstitial cystitis", "间质性膀胱炎"),
        ("zh", "下列關於Alagille症候群({})的敘述", "Alagille syndrome", "Alagille症候群"),
        ("zh", "長期缺乏維生素K({})會出血", "vitamin K", "維生素K"),
        ("zh", "罕見疾病名單：{} 瓜胺酸血症. Cystinosis 胱氨酸病.", "Citrullinemia", "瓜胺酸血症"),
        ("zh", "{}（肺栓塞）是急症。", "Pulmonary embolism", "肺栓塞"),
        ("ja", "まれに合併する疾患として間質性膀胱炎（{}）がある。", "interstitial cystitis", "間質性膀胱炎"),
        ("ja", "鑑別すべき疾患にはAlagille症候群({}: AGS)がある", "Alagille syndrome", "Alagille症候群"),
    ],
)
def test_one_sighting_is_enough_with_or_without_a_list(translate, language, text, english, translation):
    assert translate([text.format(english)], [english], language) == {english: translation}
    assert translate([text.format(english)], None, language)[english] == translation


@pytest.mark.parametrize(
    "text",
    [
        "下列何者不是 Dressler syndrome 的特徵？",
        "A case of Dressler syndrome after surgery. 本文報告一例。",
        "最可能的診斷為何？ (A)Dressler syndrome (B)pericarditis",
    ],
)
def test_nothing_is_answered_where_the_text_holds_no_translation(translate, text):
    assert translate([text], ["Dressler syndrome"]) == {}


def test_citations_and_amounts_are_not_terms(corpus_of):
    text = "有显著差异(Smith, Jones, 2013)，也有改善(Miller et al.)，剂量(5 mmol/L)，试剂(Sigma, USA)"
    assert corpus_of([text]).passages == {}


def test_simplified_and_traditional_count_as_one_and_keep_their_form(corpus_of):
    texts = [
        "患有慢性膽管炎(chronic cholangitis)",
        "併發慢性膽管炎(Chronic Cholangitis)",
        "诊断为慢性胆管炎(chronic cholangitis)",
    ]
    [chosen] = corpus_of(texts).translate(load_method("aligned", "zh", Settings())).values()
    assert (chosen.english, chosen.candidate, chosen.frequency) == ("chronic cholangitis", "慢性膽管炎", 3)


@pytest.mark.parametrize(
    ("stored", "cleaned"),
    [
        ("<b>肝</b>炎&nbsp;&#40;<em class='x'>hepatitis</em>&#41;", "肝炎 (hepatitis)"),
        ("<td>名稱</td><td>肝炎</td>", "•名稱••肝炎•"),
        ("&lt;b&gt;肝炎&lt;/b&gt;", "肝炎"),
        ("\uf9f5巴\u200b（ｌｙｍｐｈ）", "\u6dcb巴(lymph)"),
        ("①肝炎\r\n\tCrohn’s", "•肝炎 Crohn's"),
        ("a<b and c>d, p<0.05", "a<b and c>d, p<0.05"),
    ],
)
def test_markup_and_compatibility_characters_are_cleaned(stored, cleaned):
    assert clean(stored) == cleaned


def test_overlapping_copies_of_a_passage_count_once(corpus_of):
    passage = "這位病人最後被診斷為慢性膽管炎(chronic cholangitis)，住院兩週之後出院。"
    copies = [Snippet(f"https://example.org/a#{cut}", "", passage[cut : -cut or None]) for cut in (0, 4, 12)]
    elsewhere = Snippet("https://example.org/a#900", "", "另一位也有慢性膽管炎(chronic cholangitis)。")
    [chosen] = corpus_of([*copies, elsewhere]).translate(load_method("aligned", "zh", Settings())).values()
    assert (chosen.candidate, chosen.frequency) == ("慢性膽管炎", 2)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("見CROHN’S  DISEASE者", ["CROHN'S DISEASE"]),
        ("crohn-disease, Crohn diseases", ["crohn-disease", "Crohn diseases"]),
        ("cardiomyopathy, myopathyx", []),
        ("Crohn. Disease", []),
    ],
)
def test_listed_terms_match_whole_words_in_any_spelling(text, found):
    text = clean(text)
    assert [text[begin:end] for _, begin, end in TermList(["Crohn's disease", "myopathy"]).find(text)] == found


def test_alignment_is_learned_without_labels(corpus_of):
    organs = {"hepatitis": "肝炎", "nephritis": "腎炎", "gastritis": "胃炎", "leukemia": "白血病"}
    texts = [
        f"{opening}{chinese}{organ}({english} {name})"
        for opening, (english, chinese) in zip("有為", {"acute": "急性", "chronic": "慢性"}.items(), strict=True)
        for name, organ in organs.items()
    ]
    strengths = unit_strengths("acute", list("病血白性急"), corpus_of(texts).learn_links())
    assert min(strengths[3:]) > 0.5 > max(strengths[:3])


@pytest.mark.parametrize(
    ("english", "same", "other"), [("Turner", "特纳", "患有"), ("vitamin", "ビタミン", "ホルモン")]
)
def test_a_transliteration_sounds_like_its_source(english, same, other):
    word = consonants(english)
    assert sounds_like(word, consonants(same)) >= 0.5 > sounds_like(word, consonants(other))


@pytest.mark.parametrize("language", ["zh", "ja"])
@given(
    st.lists(st.sampled_from([*"肝腎症病のア・ー𠮷 ()[]、。,-/1ßİ㌢…<&", "fever", "(fever)", "type B"]), max_size=30)
)
def test_any_answer_is_text_that_the_snippet_holds(translate, language, parts):
    text = "".join(parts)
    for method in METHODS:
        for answer in translate([text, text], ["fever"], language, method, threshold=0).values():
            assert answer.replace(" ", "") in clean(text).replace(" ", "")


@pytest.mark.parametrize(("language", "least"), [("zh", 0.9), ("ja", 0.87)])
def test_the_shipped_selector_holds_its_accuracy(shared, language, least):
    scorer = runpy.run_path(str(shared / "tools" / "score.py"))
    key = scorer["read_tsv"](shared / "data" / "snippets" / f"{language}-dev.tsv")
    snippets = read_snippets([shared / "data" / "snippets" / f"{language}.jsonl.gz"])
    corpus = Corpus(snippets, load_language(language), TermList(row["english"] for row in key), Settings().sample)
    chosen = corpus.translate(load_method("aligned", language, Settings()))
    answers = [(row["english"], chosen.get(term_key(clean(row["english"])))) for row in key]
    figures = scorer["score_translations"](key, [{"english": e, "translation": a.candidate} for e, a in answers if a])
    assert figures["accuracy"] >= least
    assert figures["precision"] >= 0.89
