import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

from byomei.training.metrics import calibration, calibration_error, precision_recall_curve, tally

CODES = st.sampled_from(["I10", "E119", "C163", "C169", "J189"])
RECORDS = st.lists(
    st.tuples(st.sets(CODES), st.dictionaries(CODES, st.sampled_from([0.3, 0.55, 0.9, 1.0]))), min_size=1
)


@given(RECORDS)
def test_micro_and_macro_scores_equal_scikit_learns(records):
    labelled, predicted = [codes for codes, _ in records], [set(given) for _, given in records]
    binarizer = MultiLabelBinarizer().fit(labelled + predicted)
    assume(len(binarizer.classes_) > 1)
    counts = tally(dict(enumerate(labelled)), dict(enumerate(predicted)))
    for average in ("micro", "macro"):
        expected = precision_recall_fscore_support(
            binarizer.transform(labelled), binarizer.transform(predicted), average=average, zero_division=0
        )
        assert getattr(counts, average) == pytest.approx(expected[:3])


@given(RECORDS)
def test_each_point_of_the_curve_is_the_score_at_its_threshold(records):
    labelled, predicted = (dict(enumerate(side)) for side in zip(*records, strict=True))
    curve = precision_recall_curve(labelled, predicted)
    assert [point.threshold for point in curve] == sorted({p for _, g in records for p in g.values()}, reverse=True)
    for threshold, *scores in curve:
        kept = {name: {code for code, p in given.items() if p >= threshold} for name, given in predicted.items()}
        assert scores == pytest.approx(tally(labelled, kept).micro)


def test_calibration_weighs_each_bins_gap_by_its_codes():
    bins = calibration(
        {"a": {"I10", "E119"}}, {"a": {"I10": 1.0, "C169": 0.9, "E119": 0.55}, "unlabelled": {"I10": 0.1}}
    )
    assert bins == [(0.55, 1.0, 1), (0.95, 0.5, 2)]
    assert calibration_error(bins) == pytest.approx(0.45)


def test_nothing_labelled_and_nothing_predicted_scores_zero():
    counts = tally({"a": set()}, {})
    assert counts.micro == counts.macro == (0, 0, 0)
