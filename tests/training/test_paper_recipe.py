import pickle

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from byomei.catalogue.entries import Entry
from byomei.coding.paper import PaperCoder, encode_record, winning_columns
from byomei.coding.paper_model import NameWindows, WordedNames
from byomei.coding.paper_words import FIRST_WORD, NgramMatch, word_spans, words_of
from byomei.training.checked_labels import read_names
from byomei.training.paper_fitting import PaperFitter, batch_logits, initial_model, mine
from byomei.training.settings import PaperSettings, Settings
from byomei.training.shards import LabelledRecord

ENTRIES = [
    Entry("急性腎不全", "N179"),
    Entry("急性肝不全", "K720"),
    Entry("卵巣腫瘍", "D391"),
    Entry("急性腎障害", "N179"),
]
ENTRIES += [Entry(f"第{number}型肝炎", "K759") for number in range(120)]
NAMES = WordedNames(ENTRIES)


def untrained(**shape):
    model = initial_model(NAMES, {}, PaperSettings(**shape), seed=0)
    return PaperCoder(model, NAMES, NameWindows(NAMES, model.vocabulary, model.matrix.settings.window))


def record(text, *codes, **names):
    return LabelledRecord(text, text, text, set(codes), set(), names)


def test_the_matching_score_is_that_of_the_papers_examples():
    names = [["急性", "腎", "不全"], ["卵巣", "腫瘍"], ["肝"]]
    assert NgramMatch(names, 1).scores(["急性", "肝", "不全", "卵巣"]).tolist() == pytest.approx([2 / 3, 0.5, 1])
    assert NgramMatch(names, 2).scores(["急性", "腎", "障害", "肝"]).tolist() == [0.5, 0, 1]


def test_a_record_gets_the_nearest_name_of_its_label_and_the_hundred_best_wrong_names():
    coder = untrained()
    named, unnamed = mine(coder, [record("急性腎不全", "N179", N179="腎障害（急性）"), record("急性腎不全", "N179")])
    assert (named.positives, named.names[0], unnamed.names[0]) == (1, 3, 0)
    logits = coder.logits(named.windows, coder.features(words_of("急性腎不全")))
    wrong = [name for name, entry in enumerate(ENTRIES) if entry.icd10 != "N179"]
    assert logits[named.names[1:]].tolist() == sorted(logits[wrong].tolist(), reverse=True)[:100]


@pytest.mark.parametrize("shape", [{}, {"window": 1, "word_weights": False}, {"window": 5, "bigram_feature": False}])
def test_training_and_coding_give_a_name_the_same_score(shape):
    coder, text = untrained(**shape), "卵巣の腫瘍と急性腎不全のため来院。"
    [batch] = mine(coder, [record(text, "D391")])
    coded = coder.logits(batch.windows, coder.features(words_of(text)))[batch.names]
    assert torch.allclose(batch_logits(coder.model.matrix, coder.windows, batch), coded, atol=1e-4)


def test_fitting_learns_a_paraphrase_and_keeps_nothing_of_unknown_words():
    records = [record(f"{age}歳、卵巣のう腫のため来院。", "D391") for age in range(30)]
    records += [record(f"{age}歳、卵巣捻転のため来院。") for age in range(30)]
    vectors = dict(zip(["嚢腫", "捻転"], torch.eye(128)[:2].tolist(), strict=True))
    model = initial_model(NAMES, vectors, PaperSettings(), seed=0)
    unknown = model.matrix.embedding.weight[:FIRST_WORD].clone()
    fitter = PaperFitter(NAMES, lambda _, work, tool: [work(tool, records)], Settings(epochs=2), torch.device("cpu"))
    coder, _ = fitter.fit(model)
    cyst, torsion = (
        {c.icd10: c.probability for c in r.codes} for r in coder.code(["右の卵巣のう腫。", "右の卵巣捻転。"], 0)
    )
    assert cyst["D391"] > torsion["D391"]
    assert torch.equal(model.matrix.embedding.weight[:FIRST_WORD], unknown)


def test_evidence_may_lie_in_several_places_and_survives_pickling():
    coder = pickle.loads(pickle.dumps(untrained(window=1)))
    [result] = coder.code(["ｴｺｰで卵巣に大きな腫瘍がある。"], threshold=0)
    assert (result.codes[0].icd10, result.codes[0].is_principal) == ("D391", True)
    assert [span.text for span in result.codes[0].evidence] == ["卵巣", "腫瘍"]


def test_the_winning_column_is_found_anywhere_in_a_very_long_record():
    matrix = untrained().model.matrix
    vectors = encode_record(matrix, torch.randint(1, 2000, (20_000, 3), generator=torch.Generator().manual_seed(0)))
    assert winning_columns(matrix, vectors, vectors[[5, 9_000, 19_999]]).tolist() == [5, 9_000, 19_999]


@given(st.text("卵巣腫瘍のｶﾞ㍉…A \r\n\u200b", max_size=20))
def test_every_word_has_a_span_in_the_text_as_given(text):
    spans = word_spans(text)
    assert len(spans) == len(words_of(text))
    assert all(0 <= begin < end <= len(text) for begin, end in spans)


def test_names_come_from_label_rows_of_one_code(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text('record_id,icd10,病名\na,n17.9,急性腎障害\nb,"I10,E14",高血圧\nc,I10,\n', encoding="cp932")
    assert read_names([path], "record_id") == {"a": {"N179": "急性腎障害"}}
