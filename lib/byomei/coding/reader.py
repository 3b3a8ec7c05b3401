"""Reads records up to the decision: mentions, their statuses, and the diagnoses that they add up to."""

from collections.abc import Sequence

from byomei.coding.context import Context
from byomei.coding.cues import Cues
from byomei.coding.diagnoses import Refiner, group
from byomei.coding.findings import AFFIRMED, Finding, Reading
from byomei.coding.index import Index
from byomei.coding.mentions import MentionFinder
from byomei.coding.model import Model
from byomei.coding.ranker import Ranker
from byomei.coding.scattered import ScatteredRefiner
from byomei.coding.terms import TermCoder
from byomei.text.normalise import NormalText, normalise
from byomei.text.sections import Headings, Layout


class RecordReader:
    def __init__(self, index: Index, ranker: Ranker, model: Model, cues: Cues) -> None:
        self._model = model
        self._cues = cues
        self._headings = Headings(cues.sections)
        terms = TermCoder(index.catalogue.entries, index.lexicon.terms, ranker)
        self._mentions = MentionFinder(index.catalogue.entries, index.lexicon, terms)
        self.scattered = ScatteredRefiner(index.lexicon.qualifiers, terms, model.scattered)
        self._refiner = Refiner(index.catalogue.entries, index.rules)

    def read(self, texts: Sequence[str]) -> list[Reading]:
        readings = self.read_by_rules(texts)
        self.scattered.refine(readings)
        self._model.topic.assign(readings, self._model.terms.classifier)
        return readings

    def read_by_rules(self, texts: Sequence[str]) -> list[Reading]:
        records = [normalise(text) for text in texts]
        readings = list(map(self._in_context, records, self._mentions.find(records)))
        for reading in readings:
            self._refiner.refine(reading)
        return readings

    def _in_context(self, record: NormalText, findings: list[Finding]) -> Reading:
        layout = Layout(record.text, self._headings)
        context = Context(record.text, layout, ((finding.begin, finding.end) for finding in findings), self._cues)
        for finding in findings:
            finding.status, finding.cue = context.verdict(finding.begin, finding.end)
            finding.section, finding.sentence = layout.section_at(finding.begin), layout.sentence_at(finding.begin)
        siteless = [finding for finding in findings if not finding.entry.icd10 and finding.status in AFFIRMED]
        findings = [finding for finding in findings if finding.entry.icd10 and finding.status != "none"]
        return Reading(record, context, findings, group(findings), siteless)
