"""Training, storing and reading selectors."""

import json

import pytest

from byomei.cli import main
from byomei.errors import ByomeiError
from byomei.mining import selector
from byomei.mining.inputs import read_terms
from byomei.mining.language import DATA
from byomei.mining.methods import load_method, shipped_selector
from byomei.mining.settings import Settings

ORGANS = {"liver": "肝臟", "kidney": "腎臟", "heart": "心臟", "spleen": "脾臟", "colon": "大腸", "skin": "皮膚"}
TROUBLES = {"tumor": "腫瘤", "bleeding": "出血", "infection": "感染", "atrophy": "萎縮", "failure": "衰竭"}
PAIRS = {f"{organ} {trouble}": one + other for organ, one in ORGANS.items() for trouble, other in TROUBLES.items()}
OPENINGS = ("病人有", "診斷為")


@pytest.fixture
def train(tmp_path):
    def run(pairs, *options, prefix=""):
        rows = [
            {"url": f"https://example.org/{opening}/{english}", "summary": f"{opening}{prefix}{chinese}({english})。"}
            for opening in OPENINGS
            for english, chinese in PAIRS.items()
        ]
        (tmp_path / "snippets.jsonl").write_text("\n".join(map(json.dumps, rows)))
        (tmp_path / "pairs.csv").write_text("English,Translation\n" + "\n".join(map(",".join, pairs.items())), "utf-8")
        files = [tmp_path / "snippets.jsonl", "--pairs", tmp_path / "pairs.csv", "--out", tmp_path / "own"]
        return main(["train-selector", *map(str, files), "--language", "zh", *options])

    return run


def test_a_selector_learns_the_convention_of_its_pairs(train, translate, tmp_path):
    with_prefix = {english: f"疑似{chinese}" for english, chinese in PAIRS.items()}
    assert train(with_prefix, prefix="疑似") == 0
    texts = ["檢查發現疑似胰臟壞死(pancreatic necrosis)。"]
    assert translate(texts) == {"pancreatic necrosis": "胰臟壞死"}
    assert translate(texts, selector=tmp_path / "own") == {"pancreatic necrosis": "疑似胰臟壞死"}


def test_a_trained_tree_prints_its_rules_and_translates(train, translate, tmp_path, capsys):
    assert train(PAIRS, "--method", "tree") == 0
    assert main(["tree-rules", "--language", "zh", "--selector", str(tmp_path / "own")]) == 0
    printed = capsys.readouterr().out
    assert "if " in printed
    assert "right with probability" in printed
    texts = [f"{opening}{chinese}({english})。" for opening in OPENINGS for english, chinese in PAIRS.items()]
    found = translate(texts, method="tree", selector=tmp_path / "own")
    assert len(found.items() & PAIRS.items()) >= 20


@pytest.mark.parametrize("method", ["aligned", "tree"])
def test_pairs_that_the_snippets_lack_are_refused(train, tmp_path, capsys, method):
    assert train({"gout": "痛風"}, "--method", method) == 1
    assert "none of the known translations" in capsys.readouterr().err
    assert not (tmp_path / "own").exists()


def test_a_newer_selector_is_refused(tmp_path, monkeypatch):
    shipped = selector.Selector.load(shipped_selector("aligned", "ja"), "ja")
    with monkeypatch.context() as newer:
        newer.setattr(selector, "FORMAT_VERSION", 99)
        shipped.save(tmp_path / "new", "ja")
    with pytest.raises(ByomeiError, match="newer byomei"):
        load_method("aligned", "ja", Settings(), tmp_path / "new")


@pytest.mark.parametrize(
    ("method", "path", "message"),
    [
        ("aligned", shipped_selector("aligned", "zh"), "trained for zh, not ja"),
        ("aligned", shipped_selector("tree", "ja"), "not a selector"),
        ("tree", shipped_selector("aligned", "ja"), "not a tree"),
        ("aligned", DATA / "missing", "No such file"),
        ("lcs", shipped_selector("tree", "ja"), "does not apply"),
    ],
)
def test_the_wrong_selector_is_named(method, path, message):
    with pytest.raises(ByomeiError, match=message):
        load_method(method, "ja", Settings(), path)


def test_the_shipped_data_stays_small():
    assert sum(path.stat().st_size for path in DATA.iterdir()) < 2_000_000


@pytest.mark.parametrize(
    ("content", "message"), [("", "no English term"), ("gout\t痛風\n", "holds a tab"), ("a" * 201, "longer than 200")]
)
def test_a_file_that_is_no_term_list_is_refused(tmp_path, content, message):
    (tmp_path / "terms.txt").write_text(content, "utf-8")
    with pytest.raises(ByomeiError, match=message):
        read_terms(tmp_path / "terms.txt")


def test_a_threshold_out_of_range_is_refused():
    with pytest.raises(ByomeiError, match="--rank-share must lie between"):
        Settings(rank_share=70)
