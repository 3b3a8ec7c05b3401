import subprocess
import sys
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from byomei.review.explanation import explain
from byomei.review.highlights import cut_into_pieces
from byomei.review.similarity_plot import similarity_plot

TEXT = "高血圧症で通院中。肺炎は認めない。父が胃癌。"


def test_mentions_codes_and_reasons_are_shown(coder):
    printed = explain(TEXT, coder.code([TEXT])[0])
    assert printed.startswith("[高血圧症 I10]で通院中。[肺炎 J189 negated]は認めない。父が[胃癌 C169 family]。")
    codes, left_out = printed.split("Left out")
    assert "evidence: 高血圧症 (0-4)" in codes
    assert "negated or ruled out; cue" in left_out
    assert "someone else's disease" in left_out
    assert "\x1b" not in printed


def test_control_characters_in_a_record_do_not_reach_the_terminal(coder):
    text = "\x1b[2J高血圧症\r\n\x07\x9b"
    assert explain(text, coder.code([text])[0]).replace("\n", "").isprintable()


def test_text_is_read_from_standard_input_without_spark_or_plotting_libraries():
    heavy = ("pyspark", "delta", "deltalake", "matplotlib", "jinja2")
    script = (
        f"import sys, byomei.cli; byomei.cli.main(['explain', '-']); print([m for m in {heavy} if m in sys.modules])"
    )
    printed = subprocess.run(
        [sys.executable, "-c", script], input=TEXT.encode("cp932"), capture_output=True, check=True
    )
    assert "[高血圧症 I10]" in printed.stdout.decode()
    assert printed.stdout.endswith(b"[]\n")


def test_the_plot_has_a_glyph_for_every_label_and_is_private(byomei, tmp_path):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        byomei(["explain", f"{TEXT}\n費用 $x^$", "--plot", str(tmp_path / "matrix.png")])
    assert (tmp_path / "matrix.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "matrix.png").stat().st_mode & 0o777 == 0o600


def test_the_plot_of_a_long_record_keeps_every_best_match():
    matrix, columns = np.zeros((2, 5000)), ["あ"] * 5000
    matrix[0, 100] = matrix[1, 4000] = 1
    columns[100], columns[4000] = "胃", "癌"
    figure = similarity_plot("胃癌", matrix, ["胃", "癌"], columns)
    labels = [label.get_text() for label in figure.axes[0].get_xticklabels()]
    assert len(labels) == 60
    assert [labels[round(box.get_center()[0])] for box in figure.axes[0].patches] == ["胃", "癌"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [([" "], "empty"), ([TEXT, "--plot", "a.docx"], "must end in"), (["著変なし。", "--plot"], "--name")],
)
def test_faults_get_one_line(byomei, monkeypatch, tmp_path, arguments, cause):
    monkeypatch.chdir(tmp_path)
    assert cause in byomei(["explain", *arguments], status=1)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 4)), max_size=5))
def test_each_character_carries_exactly_the_marks_that_cover_it(spans):
    text = "𠮷田さんは肺炎で入院した。"
    mentions = [{"begin": b, "end": b + n, "icd10": "J189", "status": "present", "left_out": None} for b, n in spans]
    pieces = list(cut_into_pieces(text, [], mentions))
    assert "".join(piece.text for piece in pieces) == text
    for offset, marks in enumerate(piece.marks for piece in pieces for _ in piece.text):
        assert {mark[:2] for mark in marks} == {(b, b + n) for b, n in spans if b <= offset < b + n}
