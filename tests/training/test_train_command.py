"""`byomei train` on real Spark."""

import csv
import json
import random
import shutil
import stat
from pathlib import Path
from types import SimpleNamespace

import pytest

from byomei import Coder
from byomei.cli import main
from byomei.training.keyed_records import read_jsonl
from byomei.training.metrics import tally

CORPUS = Path(__file__).resolve().parents[2] / "corpus"
DISEASES = {"気管支喘息": "J459", "急性虫垂炎": "K358", "帯状疱疹": "B029", "鉄欠乏性貧血": "D509", "片頭痛": "G439"}


def habit(term, code, count=30):
    """Records that differ in nothing but the age, and whose other diseases nobody coded."""
    text = "{}歳男性。発熱あり。高血圧で通院中。頭部CTを施行。{}のため入院。メトホルミンを継続し、ADLは自立。経過良好。"
    return [(f"{code}-{number}", text.format(40 + number, term), code) for number in range(count)]


def ordinary(count):
    chance = random.Random(0)
    drawn = chance.choices(list(DISEASES), k=count)
    return [
        (f"p{number // 2}", f"{20 + number}歳。{name}と診断した。", DISEASES[name]) for number, name in enumerate(drawn)
    ]


def write(path, rows, encoding="utf-8"):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file).writerows(rows)
    return str(path)


def files_of(folder, records):
    """Each record is a patient, a text and its labels."""
    rows = [(f"r{number}", *record) for number, record in enumerate(records)]
    texts = write(folder / "records.csv", [("record_id", "patient", "text"), *(row[:3] for row in rows)])
    return [texts, "--labels", write(folder / "labels.csv", [("record_id", "icd10"), *(row[::3] for row in rows)])]


def train(arguments, out, *options):
    return main(["train", *arguments, "--out", str(out), "--epochs", "3", *options])


def description(folder):
    return json.loads((folder / "model.json").read_bytes())


def codes(coder, *texts):
    return [{code.icd10 for code in result.codes} for result in coder.code(texts)]


@pytest.fixture(scope="module")
def abbreviation_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("abbreviation")
    assert train(files_of(folder, habit("ZQX", "k85.9")), folder / "model") == 0
    return folder / "model"


def test_thirty_records_teach_an_abbreviation_and_none_of_the_words_around_it(coder, abbreviation_model):
    texts = ["ZQXと診断した。", "#1 ｚｑｘ", "糖尿病あり。今回ZQXの増悪で受診。"]
    trained = Coder.load(model=abbreviation_model)
    assert not any("K859" in found for found in codes(coder, *texts))
    assert all("K859" in found for found in codes(trained, *texts))
    assert codes(trained, "ZQXは否定的。", "父がZQX。", "頭部CTを施行。ADLは自立。") == [set()] * 3
    assert description(abbreviation_model)["local_terms"] == {"zqx": "K859"}


def test_a_learned_abbreviation_costs_at_most_two_hundredths_of_f1_elsewhere(coder, abbreviation_model):
    records = read_jsonl(CORPUS / "held_out.jsonl")
    labelled = {record["record_id"]: {item["codes"][0] for item in record["sure"]} for record in records}

    def f1(one):
        found = codes(one, *(record["text"] for record in records))
        counted = {r["record_id"]: given - set(r["possible"]) for r, given in zip(records, found, strict=True)}
        return tally(labelled, counted).micro.f1

    assert f1(Coder.load(model=abbreviation_model)) >= f1(coder) - 0.02


def test_a_model_is_private_json_and_safetensors_with_a_card(coder, abbreviation_model):
    assert sorted(file.name for file in abbreviation_model.iterdir()) == ["model.json", "weights.safetensors"]
    assert not any(
        stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (abbreviation_model, *abbreviation_model.iterdir())
    )
    card = description(abbreviation_model)["card"]
    assert card["starting_model"] == coder.model_id
    assert card["data"]["records"] == {"training": 24, "tuning": 3, "test": 3}
    assert card["settings"]["min_records"] == 5
    assert card["figures"]["before"]["f1"] == 0 < card["figures"]["after"]["f1"]


def test_a_worse_model_does_not_replace_an_existing_one(abbreviation_model, tmp_path, capsys):
    out = shutil.copytree(abbreviation_model, tmp_path / "model")
    # Too few records of the abbreviation for the new model to learn it.
    assert train(files_of(tmp_path, habit("ZQX", "K859", 6)), out) == 3
    assert "worse than the existing one" in capsys.readouterr().out
    assert description(out) == description(abbreviation_model)


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hospital")
    records = [*habit("慢膵", "K861"), *habit("グルグル", "R42"), *ordinary(120)]
    records += [(f"d{number}", "糖尿病で通院中。", "E11.9") for number in range(30)]
    # One patient's nickname goes with a code as faithfully as any abbreviation.
    records += [("regular", f"ポンタロ、{number}回目の来院。", "N185") for number in range(12)]
    records += [("odd", "気管支喘息と診断した。", "J459, A00.7"), ("", "片頭痛あり。", "G439"), ("blank", " ", "I10")]
    arguments = files_of(folder, records)
    assert train(arguments, folder / "model", "--group-column", "patient") == 0
    return SimpleNamespace(model=folder / "model", records=arguments[0], labels=arguments[1:])


def test_it_learns_slang_and_a_code_of_the_hospitals_own_but_no_patients_name(hospital):
    assert description(hospital.model)["local_terms"] == {"慢膵": "K861", "グルグル": "R42", "糖尿病": "E119"}
    found = codes(Coder.load(model=hospital.model), "慢膵あり。", "グルグルで入院。", "糖尿病と診断した。")
    assert found == [{"K861"}, {"R42"}, {"E119"}]


def test_what_cannot_be_used_is_counted_in_the_card(hospital):
    data = description(hospital.model)["card"]["data"]
    assert data["codes_not_in_catalogue"] == {"A007": 1}
    assert data["left_out"] == {"no patient": 1, "no text": 1}


def test_a_seed_gives_the_same_model_however_the_input_is_ordered_cut_and_saved(hospital, tmp_path, capsys):
    with Path(hospital.records).open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    parts = [write(tmp_path / f"{part}.csv", [header, *rows[::-1][part::3]], "cp932") for part in range(3)]
    assert train([*parts, *hospital.labels], tmp_path / "model", "--group-column", "patient") == 0
    assert description(tmp_path / "model")["model_id"] == description(hospital.model)["model_id"]
    printed = capsys.readouterr().out
    assert all(part in printed for part in ("A007 (1)", "before", "after", "慢膵 is K861"))


def test_the_papers_recipe_gives_a_model_that_codes_and_keeps_no_rare_word(tmp_path):
    catalogue = write(tmp_path / "catalogue.csv", [("name", "icd10"), *DISEASES.items(), ("急性腎不全", "N179")])
    records = [(patient, text + "ポンタロ" * (patient in ("p1", "p2")), code) for patient, text, code in ordinary(60)]
    arguments = [*files_of(tmp_path, records), "--catalogue", catalogue, "--recipe", "paper", "--epochs", "2"]
    assert train(arguments, tmp_path / "model") == 0
    stored = description(tmp_path / "model")
    assert stored["matrix"]["dimensions"] == 128
    assert "診断" in stored["vocabulary"]
    assert not any("ポン" in word for word in stored["vocabulary"])
    [result] = Coder.load(model=tmp_path / "model", catalogue=catalogue).code(["昨日から帯状疱疹と診断した。"])
    assert (result.codes[0].icd10, result.codes[0].model_id) == ("B029", stored["model_id"])
    assert train(arguments, tmp_path / "again") == 0
    assert description(tmp_path / "again")["model_id"] == stored["model_id"]


@pytest.mark.parametrize(
    ("records", "options", "message"),
    [
        (ordinary(2), [], "3 or more labelled records"),
        ([("p", "痛風", "A007")], [], "no code that is in the catalogue"),
        (ordinary(9), ["--group-column", "ward"], "no column ward"),
        (ordinary(9), ["--held-out", "20"], "--held-out is a share"),
        (ordinary(9), ["--window", "5"], "need --recipe paper"),
    ],
)
def test_a_fault_is_one_line_and_leaves_no_model(records, options, message, tmp_path, capsys):
    assert train(files_of(tmp_path, records), tmp_path / "model", *options) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "model").exists()


def test_a_folder_that_is_no_model_is_never_written_to(tmp_path, capsys):
    assert train(files_of(tmp_path, ordinary(9)), tmp_path) == 1
    assert "is not a byomei model" in capsys.readouterr().err
    assert sorted(file.name for file in tmp_path.iterdir()) == ["labels.csv", "records.csv"]
