"""One code from several places: 胃癌 here and 前庭部 there.

A general diagnosis is set beside each word nearby that tells its family's codes apart. The similarity matrix scores
names against the two together, so that a name's rows find their maxima in both places, and a logistic regression
judges whether the word belongs to the diagnosis.
"""

import re
from bisect import bisect_left
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log1p
from typing import NamedTuple

import numpy as np
import torch
from ahocorasick_rs import AhoCorasick, MatchKind
from torch import Tensor, nn

from byomei.catalogue.entries import Entry
from byomei.catalogue.icd import is_symptom, is_unspecified, needs_site
from byomei.coding.cues import MASK
from byomei.coding.diagnoses import is_affirmed, merge_equal, replace_general, standing
from byomei.coding.findings import AFFIRMED, Diagnosis, Finding, Reading
from byomei.coding.qualifiers import Qualifiers, head_of
from byomei.coding.terms import TermCoder
from byomei.text.ngrams import field_buckets
from byomei.text.normalise import KANJI, KATAKANA, key_of, term_key

_REACH = 250
_MOST_FINDINGS = 4
_NUMBERS = 23
_WORD_BUCKETS = 1 << 13
# A proposal is written as fixed fields: the word's end (2), the text after it (3), the character before it (1),
# its family (3) and the diagnosis's last character (1).
_WORDS = [
    (0, (0, 1)),
    (1, (1,)),
    (2, (2,)),
    (2, (2, 3)),
    (2, (2, 3, 4)),
    (3, (5,)),
    (4, (6,)),
    (4, (6, 7, 8)),
    (5, (9,)),
    (6, (1, 9)),
]
_ACCEPTED = 0.0
_LEAST = 0.05
_NOUN = re.compile(f"[{KANJI}{KATAKANA}]")
_NOUN_OPENING = re.compile(f"(?:s(?=状|$))?(?:(?![左右両側後])[{KANJI}{KATAKANA}])*$")
_LESION = re.compile("癌|腫瘍|腫瘤|病変|結節|隆起|局面|骨折|梗塞|潰瘍|発赤")
_PLACING = re.compile("原発|主座|部位|限局|位置|存在|占[居拠]|病変は|腫[瘍瘤]は|線は|病型|に(?:あ[りる]|発生|生じ)")


class _Word(NamedTuple):
    begin: int
    end: int
    text: str


@dataclass(slots=True)
class Proposal:
    reading: Reading
    diagnosis: Diagnosis
    begin: int
    end: int
    family: str
    # The word and the diagnosis's own term, side by side.
    collage: str
    numbers: list[float]
    entry: Entry | None = None


class ScatteredModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Parameter(torch.zeros(_WORD_BUCKETS))
        self.linear = nn.Linear(_NUMBERS, 1)

    def forward(self, numbers: Tensor, words: Tensor) -> Tensor:
        return self.linear(numbers).squeeze(1) + self.words[words].sum(1)


def proposal_features(proposals: Sequence[Proposal]) -> tuple[Tensor, Tensor]:
    strings = []
    for one in proposals:
        masked = one.reading.normal.text
        word, after, before = (
            masked[one.begin : one.end],
            masked[one.end : one.end + 3],
            masked[one.begin - 1 : one.begin],
        )
        strings.append(f"{word[-2:]:>2}{after:<3}{before:1}{one.family[:3]:<3}{one.collage[-1]}")
    numbers = np.array([one.numbers for one in proposals], np.float32).reshape(-1, _NUMBERS)
    return torch.from_numpy(numbers), torch.from_numpy(field_buckets(strings, _WORDS, _WORD_BUCKETS))


class ScatteredRefiner:
    def __init__(self, qualifiers: Qualifiers, terms: TermCoder, model: ScatteredModel) -> None:
        self._qualifiers = qualifiers
        self._terms = terms
        self._model = model

    @cached_property
    def _words(self) -> tuple[list[str], AhoCorasick]:
        words = sorted({word for family in self._qualifiers.values() for word in family})
        return words, AhoCorasick(words, MatchKind.LeftmostLongest)

    @torch.inference_mode()
    def refine(self, readings: Sequence[Reading]) -> None:
        proposals = [proposal for reading in readings for proposal in self.propose(reading)]
        # Proposals start with the best score that the matrix could give, so most fail without being scored.
        hopeful = (self._model(*proposal_features(proposals)) > _ACCEPTED).tolist()
        proposals = self.scored(
            [proposal for proposal, is_hopeful in zip(proposals, hopeful, strict=True) if is_hopeful]
        )
        logits = self._model(*proposal_features(proposals)).tolist()
        changed = {}
        for logit, proposal in sorted(zip(logits, proposals, strict=True), key=lambda pair: -pair[0]):
            if logit > _ACCEPTED:
                _apply(proposal)
                changed[id(proposal.reading)] = proposal.reading
        for reading in changed.values():
            merge_equal(reading)
            replace_general(reading.diagnoses)

    def scored(self, proposals: list[Proposal]) -> list[Proposal]:
        """Those whose collage has a more specific code in their family that the record lacks, with its entry."""
        kept = []
        likeliest = self._terms.likeliest(proposal.collage for proposal in proposals)
        for proposal in proposals:
            reading, general = proposal.reading, proposal.diagnosis
            for entry, probability in likeliest[proposal.collage]:
                if probability >= _LEAST and _is_more_specific(entry.icd10, general.entry.icd10):
                    is_new = all(entry.icd10 != other.entry.icd10 for other in reading.diagnoses)
                    if is_new and is_affirmed(reading, general, proposal.begin, proposal.end):
                        proposal.entry, proposal.numbers[:2] = entry, (probability**0.5, probability == 1)
                        kept.append(proposal)
                    break
        return kept

    def propose(self, reading: Reading) -> Iterator[Proposal]:
        diagnoses = [one for one in standing(reading.diagnoses) if one.status in AFFIRMED]
        general = [diagnosis for diagnosis in diagnoses if _is_general(diagnosis.entry.icd10)]
        general += [Diagnosis(finding.entry, [finding], status=finding.status) for finding in reading.siteless]
        if not general:
            return
        vocabulary, automaton = self._words
        found = automaton.find_matches_as_indexes(reading.normal.text)
        words = [_Word(begin, end, vocabulary[number]) for number, begin, end in found]
        for diagnosis in general:
            code, key = diagnosis.entry.icd10, _general_key(diagnosis)
            family = (head_of(key) if not code or needs_site(code) else None) or code[:3]
            shares = self._qualifiers.get(family, {})
            nearest = _nearest(reading, diagnosis, words, shares, key)
            for rank, (distance, word, finding) in enumerate(nearest):
                numbers = _numbers(reading, finding, word.begin, word.end, distance)
                numbers += [shares[word.text], 1 / (1 + rank), log1p(len(nearest)), not code, family == code[:3]]
                collage = self._collage(_whole_noun(reading.normal.text, word), word.text, key)
                yield Proposal(reading, diagnosis, word.begin, word.end, family, collage, numbers)

    def _collage(self, noun: str, word: str, key: str) -> str:
        """A catalogue's own name if the two make one, as 胃前庭部癌; otherwise the two side by side."""
        spelled = (
            key[:cut] + part + key[cut:] for part in (noun, noun + "部", word) for cut in range(min(len(key), 6))
        )
        return next((name for name in spelled if name in self._terms.exact), noun + key)


def _is_more_specific(code: str, general: str) -> bool:
    if general and not needs_site(general):
        return code[:3] == general[:3] and not is_unspecified(code)
    return not needs_site(code) and not is_symptom(code)


def _is_general(code: str) -> bool:
    return not is_symptom(code) and (is_unspecified(code) or needs_site(code))


def _general_key(diagnosis: Diagnosis) -> str:
    """What stands for the diagnosis in a collage. A carcinoma is coded by its site, whatever its histology."""
    code, written = diagnosis.entry.icd10, diagnosis.findings[0].key
    key = term_key(diagnosis.entry.name) or written
    if code.startswith("C80") and (key.endswith("癌") or written.endswith(("癌", "悪性腫瘍", "carcinoma"))):
        return "癌"
    return "転移" if code == "C799" or key == "再発" else key


def _nearest(
    reading: Reading, diagnosis: Diagnosis, words: list[_Word], family: Container[str], key: str
) -> list[tuple[int, _Word, Finding]]:
    """Each of a family's words where it comes closest to the diagnosis, nearest first."""
    nearest: dict[str, tuple[int, _Word, Finding]] = {}
    for finding in [finding for finding in diagnosis.findings if finding.status in AFFIRMED][:_MOST_FINDINGS]:
        first, last = finding.begin - _REACH, finding.end + _REACH
        if not diagnosis.entry.icd10:
            first, last = reading.context.layout.sentences_span(finding.sentence, finding.sentence)
            first, last = max(first, finding.begin - 50), min(last, finding.end + 20)
        for word in words[bisect_left(words, (first,)) : bisect_left(words, (last,))]:
            if word.text in family and word.text not in key:
                distance = max(word.begin - finding.end, finding.begin - word.end, 0)
                if word.text not in nearest or distance < nearest[word.text][0]:
                    nearest[word.text] = distance, word, finding
    return sorted(nearest.values(), key=lambda found: found[:2])


def _whole_noun(text: str, word: _Word) -> str:
    """The word with what opens its noun, since 骨幹部 needs its 脛骨."""
    opening = _NOUN_OPENING.search(text, max(word.end - 8, 0), word.begin) if word.begin > word.end - 8 else None
    return key_of((opening[0] if opening else "") + word.text)


def _numbers(reading: Reading, finding: Finding, begin: int, end: int, distance: int) -> list[float]:
    text, masked, layout = reading.normal.text, reading.context.masked, reading.context.layout
    sentence = layout.sentence_at(begin)
    first, last = layout.sentences_span(sentence, sentence)
    is_before = begin < finding.begin
    between = masked[end : finding.begin] if is_before else masked[finding.end : begin]
    host = reading.finding_at(begin)
    return [
        1,
        1,
        log1p(distance) / 2,
        sentence == finding.sentence,
        sentence == finding.sentence and is_before,
        abs(sentence - finding.sentence) == 1,
        "," in between,
        MASK in between,
        min(end - begin, 4) / 2,
        bool(_NOUN.match(masked, end)),
        begin > 0 and bool(_NOUN.match(masked, begin - 1)),
        any(side in text[max(begin - 3, 0) : begin] for side in "左右両"),
        bool(_LESION.search(text, end, min(end + 25, last))),
        bool(_PLACING.search(text, max(begin - 10, first), min(end + 10, last))),
        log1p(text.count(text[begin:end], max(begin - 2 * _REACH, 0), end + 2 * _REACH)),
        host is finding,
        host is not None and host is not finding,
        host is not None and host.entry.icd10.startswith(("D3", "D4", "R22", "R19", "R91")),
    ]


def _apply(proposal: Proposal) -> None:
    reading, general, span = proposal.reading, proposal.diagnosis, (proposal.begin, proposal.end)
    assert proposal.entry
    is_siteless = not general.entry.icd10
    if general.refined_by == "matrix" and not (is_siteless and proposal.family == "転移"):
        return
    if not is_siteless:
        general.entry, general.refined_by = proposal.entry, "matrix"
        general.support.append(span)
        return
    # One 転移 serves 肝 and 肺 alike, and is a mention of the first.
    finding = general.findings[0]
    if not general.refined_by:
        general.refined_by, finding.entry = "matrix", proposal.entry
        reading.findings.insert(bisect_left(reading.findings, finding.begin, key=lambda one: one.begin), finding)
    reading.diagnoses.append(Diagnosis(proposal.entry, [finding], [span], "matrix", finding.status))
