"""Fitting the default method's selector: on known pairs, then also on its own sure answers for the other terms."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from byomei.errors import ByomeiError
from byomei.mining.aligned import rank
from byomei.mining.alignment import merge_links
from byomei.mining.corpus import Corpus
from byomei.mining.examples import NO_TRANSLATION, Example, label, rearranged
from byomei.mining.features import CUE_BUCKETS, FEATURES, describe
from byomei.mining.selector import WEIGHTS, Batch, Selector, starts

_HIDDEN = 96
_EPOCHS = 10
_MIN_STEPS = 150  # a short list makes few batches
_DROPOUT = 0.15
_CUE_DROPOUT = 0.3
_BATCH = 128
_RUNS = 3
_SURE = 0.9
_SELF_TAUGHT_WEIGHT = 0.3
_MAX_SELF_TAUGHT_TERMS = 30_000


def train_selector(corpus: Corpus, known: Mapping[str, set[str]], start: Selector | None) -> Selector:
    """`known` gives the keys of each term's translations. Training goes on from `start`, so a short list will do."""
    language = corpus.language
    links = merge_links(corpus.learn_links(), start.links if start else {})
    given = [
        example
        for key, translations in sorted(known.items())
        for example in label(describe(corpus.passages.get(key, []), language, links), translations, 1.0)
    ]
    if all(example.answer == NO_TRANSLATION for example in given):
        raise ByomeiError("none of the known translations stands beside its term in the snippets")
    first = Selector(*fit([*given, *rearranged(given, 2 * len(given), language, links, 0)], start, 0), links)

    taught: list[Example] = []
    for key in [key for key in corpus.passages if key not in known][:_MAX_SELF_TAUGHT_TERMS]:
        contexts = describe(corpus.passages[key], language, links)
        if sure := {key for probability, key, _ in rank(contexts, first) if probability >= _SURE}:
            taught += label(contexts, sure, _SELF_TAUGHT_WEIGHT)
    examples = given + taught
    # Runs from one starting point end close together, so their mean is a selector too, and a steadier one.
    runs = [
        fit([*examples, *rearranged(examples, len(examples), language, links, seed)], start or first, seed)
        for seed in range(1, 1 + _RUNS)
    ]
    hidden, hidden_bias, output, cue_weights = (np.mean(weights, axis=0) for weights in zip(*runs, strict=True))
    return Selector(hidden, hidden_bias, output, cue_weights, links)


def fit(
    examples: Sequence[Example], start: Selector | None, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    chance = torch.Generator().manual_seed(seed)
    if start:
        weights = [torch.tensor(getattr(start, name), dtype=torch.float32) for name in WEIGHTS]
    else:
        weights = [
            torch.randn(len(FEATURES), _HIDDEN, generator=chance) * 0.15,
            torch.zeros(_HIDDEN),
            torch.randn(_HIDDEN, generator=chance) * 0.15,
            torch.zeros(CUE_BUCKETS),
        ]
    initial_cues = weights[-1].clone()
    hidden, hidden_bias, output, cue_weights = (weight.requires_grad_() for weight in weights)
    order = torch.randperm(len(examples), generator=chance).tolist()
    chunks = [[examples[index] for index in order[at : at + _BATCH]] for at in range(0, len(order), _BATCH)]
    batches = [(Batch.of([example.context for example in chunk]), chunk) for chunk in chunks]
    network = torch.optim.AdamW([hidden, hidden_bias, output], lr=0.01, weight_decay=0.02)
    # Adagrad's starting sum keeps a cue that was seen once or twice from gaining much weight.
    cues = torch.optim.Adagrad([cue_weights], lr=0.2, initial_accumulator_value=1.0)
    epochs = max(_EPOCHS, _MIN_STEPS // len(batches))
    schedule = torch.optim.lr_scheduler.LinearLR(network, 1.0, 0.0, epochs * len(batches))
    for _ in range(epochs):
        for index in torch.randperm(len(batches), generator=chance).tolist():
            batch, chunk = batches[index]
            active = (torch.rand(len(output), generator=chance) > _DROPOUT) / (1 - _DROPOUT)
            scores = torch.relu(torch.from_numpy(batch.features) @ hidden + hidden_bias) @ (output * active)
            # Dropping cues makes the features carry the words that training never saw.
            kept = (torch.rand(CUE_BUCKETS, generator=chance) > _CUE_DROPOUT) / (1 - _CUE_DROPOUT)
            used = initial_cues + (cue_weights - initial_cues) * kept
            spans = torch.from_numpy(np.repeat(np.arange(len(scores)), batch.cue_counts))
            scores = scores.index_add(0, spans, used.index_select(0, torch.from_numpy(batch.cues)))
            network.zero_grad()
            cues.zero_grad()
            _loss(scores, batch, chunk).backward()
            network.step()
            cues.step()
            schedule.step()
    return (
        hidden.detach().numpy(),
        hidden_bias.detach().numpy(),
        output.detach().numpy(),
        cue_weights.detach().half().numpy(),
    )


def _loss(scores: torch.Tensor, batch: Batch, examples: Sequence[Example]) -> torch.Tensor:
    """Cross-entropy in which column 0, at score 0, is "no translation"."""
    rows = np.repeat(np.arange(len(examples)), batch.span_counts)
    columns = 1 + np.arange(len(scores)) - np.repeat(starts(batch.span_counts), batch.span_counts)
    table = torch.full((len(examples), int(columns.max()) + 1), -torch.inf)
    table[:, 0] = 0
    table = table.index_put((torch.from_numpy(rows), torch.from_numpy(columns)), scores)
    right = table.softmax(1)[torch.arange(len(examples)), torch.tensor([example.answer + 1 for example in examples])]
    # The floor bounds what a wrong label can do.
    return -(torch.tensor([example.weight for example in examples]) * (right + 0.01).log()).sum()
