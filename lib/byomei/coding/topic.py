"""How much a record is about each of its diagnoses: 硝子体手術 and 視野 point to the retina, not to the diabetes."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from byomei.coding.classifier import BUCKETS, DIMENSIONS, CodeClassifier, pool
from byomei.coding.diagnoses import standing
from byomei.coding.findings import Reading
from byomei.text.ngrams import bucket, code_points, mix

_KATAKANA_START, _KANJI_END = 0x30A1, 0xA000


class Topic(nn.Module):
    """The cosine of a text and a code in the classifier's space, once what all records share is taken away."""

    usual: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("usual", torch.zeros(2, DIMENSIONS))

    @torch.no_grad()
    def fit(self, readings: Sequence[Reading], classifier: CodeClassifier) -> None:
        self.usual = _record_vectors(readings, classifier).mean(0)

    @torch.inference_mode()
    def assign(self, readings: Sequence[Reading], classifier: CodeClassifier) -> None:
        owned = [(number, one) for number, reading in enumerate(readings) for one in standing(reading.diagnoses)]
        if not owned:
            return
        records = _record_vectors(readings, classifier) - self.usual
        codes = classifier.code_vectors[classifier.classes_of([one.entry.icd10 for _, one in owned])]
        cosines = nn.functional.cosine_similarity(records[[number for number, _ in owned]], codes[:, None], dim=2)
        for (_, diagnosis), topic in zip(owned, cosines.tolist(), strict=True):
            diagnosis.topic = topic


def _record_vectors(readings: Sequence[Reading], classifier: CodeClassifier) -> Tensor:
    """[records, 2, dimensions]: of the whole text, and of the text around its mentions. Nouns' 2-grams suffice."""
    texts = [text for reading in readings for text in (reading.normal.text, reading.context.masked)]
    points = code_points("\0".join(texts) + "\0")
    is_noun = (points >= _KATAKANA_START) & (points < _KANJI_END)
    starts = np.flatnonzero(is_noun[:-1] & is_noun[1:])
    buckets = bucket(mix(mix(np.zeros(len(starts), np.int64), points[starts]), points[starts + 1]), BUCKETS)
    offsets = np.searchsorted(starts, np.cumsum([0, *(len(text) + 1 for text in texts[:-1])]))
    return pool(classifier.ngrams, torch.from_numpy(buckets), torch.from_numpy(offsets)).unflatten(0, (-1, 2))
