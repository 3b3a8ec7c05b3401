"""`byomei mine` on real Spark and Delta."""

import json
from pathlib import Path

import deltalake
import pyarrow as pa
import pytest

from byomei.cli import main
from byomei.mining.inputs import Snippet
from byomei.mining.methods import load_method
from byomei.mining.settings import Settings

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "snippets.jsonl"
CHINESE = [
    Snippet("https://example.org/a#0", "肝病", "病人有慢性肝炎(chronic hepatitis)，也有急性腎炎(acute nephritis)。"),
    Snippet("https://example.org/a#9", "肝病", "也有急性腎炎(acute nephritis)。另見瓜胺酸血症。"),
    Snippet("https://example.org/b", "", "诊断为<b>慢性肝炎</b>(Chronic Hepatitis)和急性肝炎(acute hepatitis)"),
    Snippet("https://example.org/c", "Citrullinemia 瓜胺酸血症", "併發慢性腎炎(chronic nephritis)"),
    Snippet("https://example.org/d", "", "Citrullinemia 瓜胺酸血症. 另有慢性肝炎與 gout 的討論"),
]


def rows(folder, table):
    return pa.table(deltalake.DeltaTable(folder / table).scan()).to_pylist()


def answers(folder):
    return {row["english"]: row["translation"] for row in rows(folder, "translations")}


def mine(snippets, out, language, *options):
    return main(["mine", *map(str, [snippets, "--out", out, "--language", language, *options])])


@pytest.fixture
def chinese(tmp_path):
    path = tmp_path / "zh.jsonl"
    path.write_text("".join(json.dumps(snippet._asdict()) + "\n" for snippet in CHINESE))
    return path


@pytest.mark.parametrize("method", ["aligned", "tree"])
def test_spark_gives_the_candidates_of_one_process(chinese, corpus_of, tmp_path, method):
    assert mine(chinese, tmp_path / "out", "zh", "--method", method) == 0
    corpus, loaded = corpus_of(CHINESE), load_method(method, "zh", Settings())
    expected = {(one.term_key, one.candidate_key): one for found in corpus.propose(loaded).values() for one in found}
    stored = {(row["term_key"], row["candidate_key"]): row for row in rows(tmp_path / "out", "translation_candidates")}
    assert stored.keys() == expected.keys()
    for key, row in stored.items():
        for column in ("frequency", "scp", "highest_frequency", "support", "lift", "chi_square", "votes", "snippets"):
            assert row[column] == getattr(expected[key], column), (key, column)
    assert answers(tmp_path / "out") == {one.english: one.candidate for one in corpus.translate(loaded).values()} != {}


def test_broken_rows_are_set_aside_and_listed_terms_keep_their_spelling(chinese, tmp_path, capsys):
    with chinese.open("a") as file:
        file.write('{"url": "cut sho\n{"url": "", "summary": "x"}\n{"url": "https://example.org/e", "summary": null}\n')
    (tmp_path / "terms.txt").write_text("CHRONIC HEPATITIS\r\nchronic-hepatitis\r\n\r\ngout\r\nabsent\r\n", "utf-8-sig")
    assert mine(chinese, tmp_path / "out", "zh", "--terms", tmp_path / "terms.txt") == 0
    assert "Read 8 snippets, 3 rejected" in capsys.readouterr().out
    assert answers(tmp_path / "out") == {"CHRONIC HEPATITIS": "慢性肝炎", "chronic-hepatitis": "慢性肝炎"}
    assert sorted((row["source"][-6:], row["reason"]) for row in rows(tmp_path / "out", "rejected_snippets")) == [
        ("line 6", "the line is not a JSON object"),
        ("line 7", "the url is empty"),
        ("line 8", "the title and the summary are empty"),
    ]


def test_a_run_replaces_only_its_own_language_and_an_empty_input_replaces_nothing(chinese, tmp_path, capsys):
    out = tmp_path / "out"
    assert mine(chinese, out, "zh", "--method", "length-cooccurrence") == mine(EXAMPLE, out, "ja") == 0
    assert mine(chinese, out, "zh") == 0
    (tmp_path / "empty.jsonl").touch()
    assert mine(tmp_path / "empty.jsonl", out, "zh") == 1
    assert "no usable snippet" in capsys.readouterr().err
    assert {(row["language"], row["method"]) for row in rows(out, "translations")} == {
        ("zh", "aligned"),
        ("ja", "aligned"),
    }


def test_a_very_common_term_is_sampled_and_still_translated(tmp_path):
    lines = (json.dumps({"url": f"https://example.org/{n}", "summary": "患有痛風(gout)"}) for n in range(3000))
    (tmp_path / "many.jsonl").write_text("\n".join(lines))
    assert mine(tmp_path / "many.jsonl", tmp_path / "out", "zh") == 0
    [row] = rows(tmp_path / "out", "translations")
    assert (row["translation"], row["frequency"], len(row["snippets"])) == ("痛風", Settings().sample, 3)


def test_mined_japanese_translations_give_an_english_name_its_code(coder, tmp_path):
    record = "診断名：xeroderma pigmentosum。外来で経過をみる。"
    assert "Q821" not in {code.icd10 for code in coder.code([record])[0].codes}
    assert mine(EXAMPLE, tmp_path / "mined", "ja") == 0
    (tmp_path / "records.csv").write_text(f"record_id,text\n1,{record}\n", "utf-8")
    synonyms = tmp_path / "mined" / "translations"
    assert (
        main(["code", str(tmp_path / "records.csv"), "--out", str(tmp_path / "coded"), "--synonyms", str(synonyms)])
        == 0
    )
    assert [row["icd10"] for row in rows(tmp_path / "coded", "codes")] == ["Q821"]
