"""From a record's findings to its diagnoses: one per code, settled over time, and as specific as the rules allow."""

import re
from collections import defaultdict
from collections.abc import Sequence

from byomei.catalogue.entries import Entry
from byomei.catalogue.icd import is_unspecified
from byomei.coding.findings import AFFIRMED, DOUBTFUL, Diagnosis, Finding, Reading
from byomei.coding.rules import SCOPES, Rule

_PASSES = 3
# Bounds the work on a very long record; the first mentions of a code are enough to place its rules.
_MOST_PLACES = 12
# Three-character codes that are as open as a .9 code.
_OPEN_CODES = ("E14", "I64", "N19", "F03", "K37", "J22", "J40", "J42", "I38", "E46")
_LIFELONG = ("E10", "E11", "M32", "B24")
# What follows a site that the disease has spared: 小脳や脳幹に異常なし.
_SPARED = re.compile(
    r"[^ぁ-ゖ。\n,]{0,3}(?:[やと・][^ぁ-ゖ。\n,]{1,8})*(?:など)?(?:に[はも]?|[はも]|への)(?:明らかな|特に)?"
    r"(?:正常|保たれ|温存|及[ばん](?:ず|な|でいな)|(?:異常|病変|問題|浸潤|進展)(?:所見|信号|陰影)?[はをも]?(?:な[しくいか]|[認み][めら]れ?[なず]))"
)


def group(findings: Sequence[Finding]) -> list[Diagnosis]:
    by_code: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_code[finding.entry.icd10].append(finding)
    return [settle(Diagnosis(_fittest(found), found)) for found in by_code.values()]


def _fittest(findings: list[Finding]) -> Entry:
    """The fullest name that the record affirms in the catalogue's own words."""
    if len(findings) == 1:
        return findings[0].entry
    return max(findings, key=lambda one: (one.status in AFFIRMED, one.kind != "inexact", len(one.entry.name))).entry


def settle(diagnosis: Diagnosis) -> Diagnosis:
    """A later finding settles an earlier suspicion; a bare name that only refers back to it does not."""
    status = None
    is_stated = False
    for finding in diagnosis.findings:
        if finding.status == "present" and (finding.cue or status not in ("suspected", "ruled out")):
            status, is_stated = "present", is_stated or bool(finding.cue) or finding.section == "diagnosis"
        elif finding.status == "suspected" and not is_stated:
            status = "suspected"
        elif finding.status == "negated" and status == "suspected":
            status = "ruled out"
        elif finding.status in DOUBTFUL and status in (None, "general"):
            status = finding.status
        elif finding.status == "negated" and status == "general":
            status = "ruled out"
    diagnosis.status = status or "absent"
    diagnosis.left_out = None if status in (*AFFIRMED, *DOUBTFUL) else "status"
    return diagnosis


class Refiner:
    def __init__(self, entries: list[Entry], rules: list[Rule]) -> None:
        self._entries = entries
        self._rules = rules
        self._numbers: dict[str, list[int]] = defaultdict(list)
        for number, rule in enumerate(rules):
            for general in rule.general.split():
                self._numbers[general].append(number)
        self._by_code: dict[str, list[Rule]] = {}

    def refine(self, reading: Reading) -> None:
        for _ in range(_PASSES):
            replace_general(reading.diagnoses)
            changed = [self._apply_first(reading, diagnosis) for diagnosis in standing(reading.diagnoses)]
            if not any(changed):
                return
            merge_equal(reading)
        replace_general(reading.diagnoses)

    def _apply_first(self, reading: Reading, diagnosis: Diagnosis) -> bool:
        code = diagnosis.entry.icd10
        if diagnosis.left_out:
            return False
        if code not in self._by_code:
            generals = [code, *(code[:length] + "*" for length in range(len(code) + 1))]
            numbers = {number for general in generals for number in self._numbers.get(general, ())}
            self._by_code[code] = [self._rules[number] for number in sorted(numbers)]
        for rule in self._by_code[code]:
            partner = _partner(reading, diagnosis, rule) if rule.together_with else None
            if rule.together_with and not partner:
                continue
            words = _affirmed_words(reading, diagnosis, rule) if rule.words else None
            if rule.words and not words:
                continue
            entry = self._entries[rule.entry]
            if partner and entry.icd10 == partner.entry.icd10:
                _replace(diagnosis, partner)
                return True
            diagnosis.entry = entry._replace(icd10_secondary=entry.icd10_secondary or diagnosis.entry.icd10_secondary)
            diagnosis.refined_by = "rule"
            diagnosis.support += [words] if words else []
            if partner and rule.absorbs:
                _replace(partner, diagnosis)
            elif partner:
                diagnosis.support += [(one.begin, one.end) for one in partner.findings if one.status in AFFIRMED][:1]
            return True
        return False


def standing(diagnoses: list[Diagnosis]) -> list[Diagnosis]:
    return [diagnosis for diagnosis in diagnoses if not diagnosis.left_out]


def places(reading: Reading, diagnosis: Diagnosis, scope: str) -> list[tuple[int, int]]:
    """The stretches of text that bear on a diagnosis."""
    reach = SCOPES[scope]
    if reach is None and diagnosis.status in AFFIRMED:
        return [(0, len(reading.normal.text))]
    before, after = reach if reach and diagnosis.status in AFFIRMED else (0, 0)
    own = [finding for finding in diagnosis.findings if finding.status in (*AFFIRMED, diagnosis.status)]
    sentences = dict.fromkeys(finding.sentence for finding in own[:_MOST_PLACES])
    return [reading.context.layout.sentences_span(sentence - before, sentence + after) for sentence in sentences]


def is_affirmed(reading: Reading, diagnosis: Diagnosis, begin: int, end: int) -> bool:
    """Whether words outside a diagnosis's own mentions can be taken to describe it."""
    if (host := reading.finding_at(end - 1)) is None:
        is_spared = _SPARED.match(reading.normal.text, end, end + 60)
        return not is_spared and reading.context.verdict(begin, end)[0] in (*AFFIRMED, "none", diagnosis.status)
    # 下葉 in 下葉肺炎 says nothing about a lung cancer.
    code, letters = diagnosis.entry.icd10, {host.entry.icd10[0], diagnosis.entry.icd10[:1]}
    # A mass may turn out to be the cancer, but a benign tumour has been named for what it is.
    is_other = host.entry.icd10[:3] != code[:3] if "D10" <= code < "D37" else len(letters) > 1 and letters - set("CDR")
    is_borrowed = host.begin <= begin and end < host.end and is_other
    is_lifelong = host.status == "history" and host.entry.icd10.startswith(_LIFELONG)
    return (host.status in ("present", diagnosis.status) or is_lifelong) and not is_borrowed


def _affirmed_words(reading: Reading, diagnosis: Diagnosis, rule: Rule) -> tuple[int, int] | None:
    for begin, end in places(reading, diagnosis, rule.scope):
        if not any(map(reading.normal.text[begin:end].__contains__, rule.hints)):
            continue
        for match in rule.words_pattern.finditer(reading.normal.text, begin, end):
            if match[0] and is_affirmed(reading, diagnosis, *match.span()):
                return match.span()
    return None


def _partner(reading: Reading, diagnosis: Diagnosis, rule: Rule) -> Diagnosis | None:
    for other in reading.diagnoses:
        # A type of diabetes, unlike an infarct, does not pass into history.
        is_current = other.status in ("present", diagnosis.status) or other.entry.icd10.startswith(_LIFELONG)
        if other.left_out or not is_current or other is diagnosis:
            continue
        if rule.goes_with(other.entry.icd10):
            stretches = places(reading, diagnosis, rule.scope)
            if any(begin <= one.begin < end for begin, end in stretches for one in other.findings):
                return other
    return None


def merge_equal(reading: Reading) -> None:
    """Diagnoses that were refined to one code become one, under the name that the text itself gave."""
    by_code: dict[str, Diagnosis] = {}
    for diagnosis in sorted(standing(reading.diagnoses), key=lambda one: one.refined_by is not None):
        first = by_code.setdefault(diagnosis.entry.icd10, diagnosis)
        if first is not diagnosis:
            _replace(diagnosis, first)


def replace_general(diagnoses: list[Diagnosis]) -> None:
    """C169 gives way to C163, and 肺炎 to 誤嚥性肺炎."""
    found = standing(diagnoses)
    for general in found:
        code, name = general.entry.icd10, general.entry.name.removesuffix("症")
        if not is_unspecified(code) and code not in _OPEN_CODES:
            continue
        for other in found:
            if other is general or other.left_out or other.status not in ("present", general.status):
                continue
            is_sibling = other.entry.icd10[:3] == code[:3] and not is_unspecified(other.entry.icd10)
            spelled = other.entry.name.removesuffix("症")
            is_fuller = (
                spelled != name
                and spelled.endswith(name)
                and not spelled.startswith(("偽", "仮性"))
                and other.entry.icd10[0] == code[0]
            )
            is_primary_site = code == "C809" and "C00" <= other.entry.icd10 < "C77"
            if is_sibling or is_fuller or is_primary_site:
                _replace(general, other)
                break


def _replace(general: Diagnosis, specific: Diagnosis) -> None:
    """The general diagnosis's findings become evidence for the specific one."""
    own = [finding for finding in general.findings if finding.status != "negated"]
    specific.findings = sorted(specific.findings + own, key=lambda finding: finding.begin)
    specific.support += general.support
    if general.status == "present" and specific.status != "suspected":
        specific.status = "present"
    general.left_out = "replaced"
