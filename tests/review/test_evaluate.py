import json
from pathlib import Path

import pytest

TEXTS = {"000001": "高血圧症と気管支喘息で通院中。", "000002": "【診断】急性前壁心筋梗塞", "000003": "著変なし。"}


@pytest.fixture
def evaluate(byomei):
    def run(labels):
        Path("labels.csv").write_text(labels)
        printed = byomei("evaluate results --labels labels.csv")
        return json.loads(Path("results/evaluation/evaluation.json").read_text()), printed

    return run


def test_scores_errors_and_plots_are_written(store, evaluate):
    store(TEXTS)
    figures, printed = evaluate("record_id,icd10\n000001,I10 E78.5\n000002,I21.9\n000003,E78.5\n")
    assert figures["full_code"]["micro"] == pytest.approx({"precision": 1 / 3, "recall": 1 / 4, "f1": 2 / 7})
    assert figures["full_code"]["macro"]["f1"] == pytest.approx(1 / 5)
    assert figures["three_characters"]["micro"] == pytest.approx({"precision": 2 / 3, "recall": 1 / 2, "f1": 4 / 7})
    assert [(error["icd10"], error["records"]) for error in figures["most_missed"]] == [("E785", 2), ("I219", 1)]
    assert [error["name"] for error in figures["most_added"]] == ["急性前壁心筋梗塞", "気管支喘息"]
    assert figures["precision_recall"][-1]["f1"] == pytest.approx(2 / 7)
    assert figures["agreement"] == {}
    assert "0.286" in printed
    for plot in ("precision-recall", "calibration"):
        assert Path(f"results/evaluation/{plot}.png").read_bytes().startswith(b"\x89PNG")


def test_a_coder_column_gives_sure_major_and_possible(store, evaluate):
    store(TEXTS)
    figures, printed = evaluate("record_id,icd10,coder\n000001,I10 J459 E785,x\n000001,I10 J459,y\n000001,I10,z\n")
    micro = {level: scores["full_code"]["micro"] for level, scores in figures["agreement"].items()}
    assert {level: (scores["precision"], scores["recall"]) for level, scores in micro.items()} == {
        "SURE": (1 / 2, 1),
        "MAJOR": (1, 1),
        "POSSIBLE": (1, 2 / 3),
    }
    assert all(level in printed for level in micro)


def test_only_records_that_are_both_coded_and_labelled_count(store, evaluate):
    store(TEXTS, edit=lambda tables: tables["records"].append({"record_id": "broken", "outcome": "rejected"}))
    figures, printed = evaluate("record_id,icd10\n000002,I210\nbroken,I10\nnever-seen,I10\n")
    assert figures["full_code"]["micro"]["f1"] == 1
    assert "2 labelled records that were not coded" in printed
    assert "2 coded records that have no label" in printed


@pytest.mark.parametrize("label", ["G309", "F009", "G309 F009"])
def test_either_half_of_a_dagger_asterisk_pair_is_right(store, evaluate, label):
    store({"a": "高血圧症。"}, edit=lambda tables: tables["codes"][0].update(icd10="G309", icd10_secondary="F009"))
    assert evaluate(f"record_id,icd10\na,{label}\n")[0]["full_code"]["micro"]["f1"] == 1


def test_a_run_with_no_codes_can_be_evaluated(store, evaluate):
    store({"a": "著変なし。"})
    assert evaluate("record_id,icd10\na,I10\n")[0]["codes"] == {"found": 0, "missed": 1, "added": 0}


def test_ids_that_lost_their_zeros_are_refused(store, byomei):
    store(TEXTS)
    Path("labels.csv").write_text("record_id,icd10\n1,I10\n")
    assert "leading zeros" in byomei("evaluate results --labels labels.csv", status=1)
