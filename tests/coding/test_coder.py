import json
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from byomei import ByomeiError, Coder
from byomei.cli import main
from byomei.coding.coder import MAX_RECORD_CHARACTERS
from byomei.coding.model import DEFAULT_MODEL

PIECES = [
    *(
        "肺炎",
        "胃がん",
        "右下葉",
        "DM",
        "ﾊﾟｰｷﾝｿﾝ病",
        "心源性脳塞栓",
        "前庭部",
        "転移",
        "肝",
        "2型",
        "糖尿病",
        "発熱",
        "骨折",
        "腎症",
    ),
    *(
        "。",
        "、",
        "・",
        "\r\n",
        " ",
        "に",
        "の",
        "なし",
        "疑い",
        "と診断",
        "父が",
        "【既往歴】",
        "家族歴：",
        "(",
        ")",
        "㎎",
        "…",
        "𠮷",
    ),
]
records = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=30).map("".join)


def summary(result):
    return [(code.icd10, code.status, code.is_principal, code.evidence) for code in result.codes], result.mentions


@given(st.lists(records, max_size=8))
def test_any_text_gives_a_consistent_result(coder, texts):
    for text, result in zip(texts, coder.code(texts), strict=True):
        spans = [*result.mentions, *(span for code in result.codes for span in code.evidence)]
        assert all(span.text and text[span.begin : span.end] == span.text for span in spans)
        assert len({code.icd10 for code in result.codes}) == len(result.codes)
        assert sum(code.is_principal for code in result.codes) == bool(result.codes)
        assert all(code.evidence and code.status in ("present", "suspected") for code in result.codes)
        assert all(coder.threshold <= code.probability <= 1 for code in result.codes)
        assert {mention.icd10 for mention in result.mentions if not mention.left_out} <= {
            code.icd10 for code in result.codes
        }


@given(records, records)
def test_a_result_does_not_depend_on_the_other_records(coder, text, other):
    assert summary(coder.code([other, text])[1]) == summary(coder.code([text])[0])


@given(records)
def test_line_ends_change_no_code(coder, text):
    unix, windows = coder.code([text.replace("\r", ""), text.replace("\r", "").replace("\n", "\r\n")])
    assert [(code.icd10, code.probability) for code in unix.codes] == [
        (code.icd10, code.probability) for code in windows.codes
    ]


def test_evidence_lies_in_several_places(coder):
    (result,) = coder.code(["内視鏡で胃癌を認めた。病変は前庭部小弯にある。"])
    (code,) = result.codes
    assert code.evidence[0].text == "胃癌" and "前庭" in code.evidence[1].text
    assert result.mentions[0].left_out == "replaced"


def test_the_matrix_places_a_site_that_no_rule_covers(coder):
    (reading,) = coder.reader.read(["生検で癌と診断した。原発は喉頭蓋である。"])
    assert [(one.entry.icd10, one.refined_by) for one in reading.diagnoses if not one.left_out] == [("C321", "matrix")]


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("脳出血で入院。小脳や脳幹に異常なし。", {"I619"}),
        ("子宮筋腫あり。胃に粘膜下腫瘍を認めた。", {"D259", "D371"}),
        ("【診断】急性虫垂炎\n【経過】前日からの右下腹部痛で受診した。", {"K358"}),
        ("第45病日に退院。抗腫瘍効果あり。", set()),
        ("肝臓に多発転移を認めた。", {"C787"}),
        ("ニボルマブ投与による肝障害と診断した。", {"K719"}),
    ],
)
def test_words_count_only_for_the_disease_that_they_describe(coder, text, codes):
    assert {code.icd10 for code in coder.code([text])[0].codes} == codes


def test_a_name_claims_no_more_than_the_text(coder):
    (result,) = coder.code(["骨転移と脳転移を認めた。"])
    assert {code.name for code in result.codes} == {"転移性骨腫瘍", "転移性脳腫瘍"}


def test_the_main_condition_is_the_principal(coder):
    (result,) = coder.code(["高血圧症で通院中。腹痛で受診し、急性膵炎の診断で入院した。"])
    assert [(code.icd10, code.is_principal) for code in result.codes] == [("K859", True), ("I10", False)]
    assert [mention.left_out for mention in result.mentions] == [None, "symptom", None]


@pytest.mark.parametrize("filler", ["あ", "胃", "㌢", "…", "a", "肺炎、", " ", "父", "(", "【経過】"])
def test_a_long_record_with_no_full_stop_is_coded_whole(coder, filler):
    head = filler * (16_380 // len(filler))
    text = f"{head}にパーキンソン病あり{filler * (30_000 // len(filler))}は気管支喘息と診断"
    (result,) = coder.code([text])
    found = {mention.text: mention.begin for mention in result.mentions}
    assert (found["パーキンソン病"], found["気管支喘息"]) == (len(head) + 1, len(text) - 8)


def test_a_record_past_the_limit_is_refused_without_its_text(coder):
    with pytest.raises(ByomeiError, match="limit") as refusal:
        coder.code(["肺炎" * MAX_RECORD_CHARACTERS])
    assert "肺炎" not in str(refusal.value)


@pytest.mark.parametrize("texts", ["肺炎", [None]])
def test_what_is_no_list_of_texts_is_refused(coder, texts):
    with pytest.raises(TypeError):
        coder.code(texts)


def test_a_pickled_coder_and_threads_give_the_same_results(coder):
    texts = [f"{site}の蜂窩織炎症と心源性脳塞栓で入院。" for site in ("下腿", "顔面", "前腕", "殿部")]
    copy = pickle.loads(pickle.dumps(coder))
    with ThreadPoolExecutor(4) as pool:
        threaded = [summary(result) for (result,) in pool.map(lambda text: copy.code([text]), texts)]
    assert threaded == [summary(result) for result in coder.code(texts)]
    assert copy.fingerprint == coder.fingerprint


def test_another_process_has_the_same_fingerprint_and_needs_no_spark(coder):
    script = "import sys, byomei; print(byomei.Coder.load().fingerprint, 'pyspark' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [coder.fingerprint, "False"]


def test_a_threshold_changes_the_codes_and_the_fingerprint(coder):
    lenient = Coder.load(threshold=0)
    assert len(lenient.code(["発熱があり、肺炎と診断した。"])[0].codes) == 2
    assert lenient.fingerprint != coder.fingerprint
    with pytest.raises(ByomeiError, match="from 0 to 1"):
        Coder.load(threshold=50)


def test_a_hospital_adds_a_rule(tmp_path):
    rules = tmp_path / "rules.csv"
    rules.write_text("general,specific,words\nJ18.9,J69.0,ムセあり\n", "utf-8")
    text = "肺炎で入院。食事でムセあり。"
    assert [code.icd10 for code in Coder.load(rules=rules).code([text])[0].codes] == ["J690"]
    rules.write_text("general,specific,words\nJ189,J690,(\n", "utf-8")
    with pytest.raises(ByomeiError, match="no pattern"):
        Coder.load(rules=rules)


def test_lookup_ranks_codes_and_gives_none_to_what_is_no_disease(coder):
    typo, kana, abbreviation, side, nothing, empty = coder.lookup(
        ["心源性脳塞栓症", "しんきんこうそく", "dm", "右尿管結石", "本日退院", ""]
    )
    assert [found[0].icd10 for found in (typo, kana, abbreviation, side)] == ["I634", "I219", "E14", "N201"]
    assert [match.probability for match in abbreviation] == sorted(
        (match.probability for match in abbreviation), reverse=True
    )
    assert nothing == empty == []


def test_the_lookup_command_prints_codes_and_the_catalogue(capsys):
    assert main(["lookup", "DVT", "本日退院"]) == 0
    printed = capsys.readouterr()
    assert "I802" in printed.out and "no code" in printed.out and "July 2021" in printed.err


def test_scoring_every_name_agrees_with_the_index(coder):
    terms = ["心源性脳塞栓症", "左急性硬膜下血種", "難治性潰瘍性大腸炎増悪"]
    exhaustive = Coder(replace(coder.setup, exhaustive=True))
    assert [found[0].icd10 for found in exhaustive.lookup(terms)] == [found[0].icd10 for found in coder.lookup(terms)]


def test_each_row_of_the_similarity_matrix_peaks_at_its_evidence(coder):
    text = "㎎卵巣に奇形腫あり"
    view = coder.similarity("卵巣奇形腫", text)
    assert "".join(text[slice(*view.spans[column])] for column in view.matrix.argmax(1)) == "卵巣奇形腫"


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no GPU")
def test_asking_for_a_gpu_that_is_not_there_is_a_clear_error():
    with pytest.raises(ByomeiError, match="no GPU"):
        Coder.load(device="cuda")


@pytest.mark.parametrize(("change", "cause"), [({"format_version": 99}, "upgrade"), ({"threshold": 0.1}, "edited")])
def test_a_newer_or_edited_model_is_refused(tmp_path, change, cause):
    folder = shutil.copytree(DEFAULT_MODEL, tmp_path / "model")
    description = json.loads((folder / "model.json").read_bytes())
    (folder / "model.json").write_text(json.dumps(description | change))
    with pytest.raises(ByomeiError, match=cause):
        Coder.load(model=folder)


def test_the_shipped_model_is_small_and_holds_no_pickle():
    files = list(DEFAULT_MODEL.iterdir())
    assert {file.suffix for file in files} == {".json", ".safetensors"}
    assert sum(file.stat().st_size for file in files) < 20_000_000
