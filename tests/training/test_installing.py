import pytest
import torch

from byomei.coding.model import DEFAULT_MODEL, read_model_folder, write_model_folder
from byomei.errors import ByomeiError
from byomei.training.comparison import objection
from byomei.training.installing import holds_model, install
from byomei.training.metrics import Scores


def model_in(folder, weight):
    return write_model_folder(folder, {}, {"weight": torch.tensor([weight])}, {})


def test_replacing_a_model_keeps_the_users_other_files_and_leaves_nothing_behind(tmp_path):
    out = tmp_path / "models" / "current"
    model_in(out, 1.0)
    (out / "notes.txt").write_text("approved")
    new_id = model_in(tmp_path / "new", 2.0)
    install(tmp_path / "new", out)
    assert read_model_folder(out)[0]["model_id"] == new_id
    assert (out / "notes.txt").read_text() == "approved"
    assert sorted(path.name for path in out.parent.rglob("*")) == [
        "current",
        "model.json",
        "notes.txt",
        "weights.safetensors",
    ]
    assert (out / "model.json").stat().st_mode & 0o077 == 0


def test_only_an_empty_folder_or_a_model_may_be_written_to(tmp_path):
    assert not holds_model(tmp_path)
    assert not holds_model(tmp_path / "a" / "b")
    (tmp_path / "model.json").write_text('{"format_version": 99}')
    for folder, message in [
        (tmp_path, "model format 99"),
        (tmp_path / "model.json" / "inside", "is a file"),
        (DEFAULT_MODEL, "shipped model"),
    ]:
        with pytest.raises(ByomeiError, match=message):
            holds_model(folder)


@pytest.mark.parametrize(
    ("before", "existing", "after", "replaces"),
    [
        (0.7, 0.8, 0.9, True),
        (0.7, 0.7, 0.7, True),
        (0.7, 0.9, 0.8, False),
        (0.9, 0.7, 0.8, False),
        (0.01, 0.02, 0.03, False),
    ],
)
def test_a_model_replaces_another_only_if_it_is_no_worse_and_above_chance(before, existing, after, replaces):
    figures = {"before": before, "existing": existing, "after": after}
    assert (objection({name: Scores(f1, f1, f1) for name, f1 in figures.items()}) is None) == replaces
