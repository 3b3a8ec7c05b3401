import math
import subprocess
import sys

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from byomei.coding import exhaustive
from byomei.coding.exhaustive import score_all_names
from byomei.coding.matrix import EDGE, MatrixSettings, SimilarityMatrix, windows_of

sequences = st.lists(st.lists(st.integers(1, 9), min_size=1, max_size=6), min_size=1, max_size=4)


def paper_probability(model, name, record, feature):
    """Equations 2 to 7, loop by loop."""
    embeddings, convolution = model.embedding.weight.tolist(), model.convolution.weight.tolist()
    half, size = model.settings.window // 2, model.settings.dimensions

    def dot(one, other):
        return sum(a * b for a, b in zip(one, other, strict=True))

    def sigmoid(x):
        return 1 / (1 + math.exp(-x))

    def ngrams(words):
        columns = []
        for i in range(len(words)):
            joined = []
            for j in range(i - half, i + half + 1):
                joined += embeddings[words[j]] if 0 <= j < len(words) else [0.0] * size
            columns.append([dot(weights, joined) for weights in convolution])
        return columns

    score = 0.0
    for row in ngrams(name):
        best = max(-sum((a - b) ** 2 for a, b in zip(row, column, strict=True)) for column in ngrams(record))
        weight = sigmoid(dot(model.name_weight.weight[0].tolist(), row) + model.name_weight.bias.item())
        score += (weight if model.settings.word_weights else 1) * best / len(name)
    return sigmoid(dot(model.output.weight[0].tolist(), [score, feature]) + model.output.bias.item())


def padded(rows):
    ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=EDGE)
    return ids, ids != EDGE


def encoded(model, names):
    ids, mask = padded(names)
    positions = torch.arange(ids.numel()).view_as(ids)
    grams = model.encode_names(windows_of(ids, model.settings.window).flatten(0, 1))
    return grams, torch.where(mask, positions, positions[:, :1]).T, mask.T


@torch.no_grad()
@given(sequences, sequences, st.sampled_from([1, 3, 5]), st.booleans())
def test_the_papers_setting_equals_its_equations(names, records, window, word_weights):
    torch.manual_seed(0)
    model = SimilarityMatrix(MatrixSettings(10, 4, window, word_weights, extended=False))
    torch.nn.init.normal_(model.output.weight, std=0.5)
    texts, (grams, gram_ids, mask) = model.encode_texts(*padded(records)), encoded(model, names)
    features = torch.rand(len(records), len(names), 1)
    expected = torch.tensor(
        [
            [paper_probability(model, name, record, features[r, n].item()) for n, name in enumerate(names)]
            for r, record in enumerate(records)
        ]
    )
    as_candidates = model.compare(texts, grams, gram_ids.expand(len(records), -1, -1), mask)
    for scores in (as_candidates, score_all_names(model, texts, grams, gram_ids, mask)):
        torch.testing.assert_close(model(scores, features).sigmoid(), expected, atol=1e-4, rtol=0)


@torch.no_grad()
@given(sequences, sequences)
def test_a_score_does_not_depend_on_its_batch(names, records):
    torch.manual_seed(0)
    model = SimilarityMatrix(MatrixSettings(10, 8))

    def scores(names, records):
        grams, gram_ids, mask = encoded(model, names)
        return model.compare(model.encode_texts(*padded(records)), grams, gram_ids.expand(len(records), -1, -1), mask)

    torch.testing.assert_close(scores(names, records)[0, 0], scores(names[:1], records[:1])[0, 0], atol=1e-5, rtol=0)


@torch.no_grad()
def test_scoring_in_small_blocks_changes_nothing(monkeypatch):
    torch.manual_seed(0)
    model = SimilarityMatrix(MatrixSettings(50, 8))
    texts = model.encode_texts(*padded(torch.randint(1, 50, (3, 40)).tolist()))
    names = encoded(model, torch.randint(1, 50, (30, 5)).tolist())
    whole = score_all_names(model, texts, *names)
    monkeypatch.setattr(exhaustive, "_CPU_CELLS", 16)
    torch.testing.assert_close(score_all_names(model, texts, *names), whole)


def test_the_scorer_imports_no_library_but_torch():
    others = "{'sudachipy', 'scipy', 'pyspark', 'safetensors', 'pandas', 'rapidfuzz'}"
    script = f"import sys, byomei.coding.exhaustive; print(sorted({others} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_gives_the_cpus_codes(coder):
    texts = ["心源性脳塞栓と右下葉の細菌性肺炎症で入院。", "内視鏡で胃癌を認めた。病変は前庭部小弯にある。"]
    on_cpu, on_gpu = (
        [[code.icd10 for code in result.codes] for result in coder.to(device).code(texts)] for device in ("cpu", "cuda")
    )
    assert on_gpu == on_cpu
