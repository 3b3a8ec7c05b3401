"""The phrases of a record that could be a hospital's own word for a disease, and what speaks for each."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from byomei.coding.coder import Coder
from byomei.coding.findings import AFFIRMED, Finding, Reading
from byomei.coding.words import DRUG, NEUTRAL, ORDINARY, OUTSIDERS, PHRASE
from byomei.text.normalise import KANJI, KATAKANA, key_of
from byomei.text.sudachi import tokenizer
from byomei.training.shards import LabelledRecord

_MOST_WORDS = 5
_LONGEST_TERM = 20
_LONGEST_RUN = 60

_RUN = re.compile(rf"(?<![a-z])[a-z](?:[.&][a-z])+(?![a-z])|{PHRASE.pattern}")
# The coder takes a run of Latin or of katakana as one word, wherever Sudachi cuts it.
_ONE_WORD = re.compile(rf"[a-zα-ω](?:[-.&]?[a-zα-ω0-9])*[-.&]?|[{KATAKANA}]+")
_KANJI = re.compile(f"[{KANJI}]")
_SERIAL_NUMBER = re.compile(r"\d{4}")
_COMMON_KINDS = ("サ変可能", "副詞可能", "サ変形状詞可能", "形状詞可能", "助数詞可能")

_ASIDE = r"[」\"]? ?(?:\([^()]{0,30}\))? ?"
_DIAGNOSIS_AFTER = re.compile(
    _ASIDE
    + r"(?:[との](?:確定)?診断|の?疑|が疑|を疑|の(?:ため|増悪|急性増悪|再発|再燃|既往|患者|治療|加療)|に(?:対|て|よる)"
    r"|[をが](?:発症|認|合併|併発|指摘)|で(?:緊急)?(?:入院|通院|加療|治療|受診|外来|紹介|当院|内服|あ[るっ])|あり|s/o"
    r"|として|と(?:判|考え|思わ)|が(?:判明|あ[るりっ]|[み見]られ)|を(?:呈|来|きた|契機|治療)|の(?:状態|所見|経過|精査|管理))"
)
_DIAGNOSIS_BEFORE = re.compile(r"(?:(?:診断名?|病名|併存症|合併症|既往歴?|dx)[】\]:はに \n]+|#\d*[ .):]*)$")
# Tests, drugs, procedures, headings and people go with a disease as faithfully as its name does.
_OTHER_AFTER = re.compile(
    _ASIDE
    + r"(?:[:=】\]>]|[はが]? ?\d|[をのが]?(?:内服|投与|処方|施行|開始|点滴|静注|導入|継続|使用|検査|実施|留置|測定)"
    r"|[をのが]?(?:上昇|高値|低値|陽性)|を行|さん|様|氏|殿|先生|医師|病棟|病院|医院|クリニック|科)"
)
_OTHER_BEFORE = re.compile(r"(?:dr|主治医|担当医?|氏名|患者名?|記載者?|処方|薬)[】\].: ]*$")
_MEDICINE = re.compile(rf"(?:{DRUG}|テープ|パッチ|カプセル|シロップ|クリーム|軟膏|点眼|錠)$")
# Only here is a person's or a place's name that of a disease.
_EPONYM_AFTER = re.compile("病(?![院棟室])|症(?!例)|と診断|を発症|の疑い")


class Role(IntEnum):
    """What the words around a phrase make of it."""

    OTHER = 0
    PLAIN = 1
    DIAGNOSIS = 2


class Novelty(IntEnum):
    ORDINARY = 0
    # Latin, katakana, or kanji that make no word together.
    JARGON = 1
    # In no dictionary.
    UNKNOWN = 2


class Sighting(NamedTuple):
    """A phrase in one record."""

    term: str
    role: int
    novelty: int
    # The phrase's code if it is a known term, and whether the record's labels bear out what the coder makes of it.
    own_code: str
    is_borne_out: bool
    # Whether a catalogue or a synonym spells the phrase out, so that only a close code can replace its own.
    is_spelled_out: bool


class RecordPhrases(NamedTuple):
    record_id: str
    group: str
    codes: list[str]
    # Labelled codes that the coder did not even consider.
    missed: list[str]
    phrases: list[Sighting]


class _Word(NamedTuple):
    begin: int
    end: int
    novelty: Novelty
    is_name: bool
    ends_a_term: bool


def record_phrases(coder: Coder, records: list[LabelledRecord]) -> list[RecordPhrases]:
    found = []
    for record, reading in zip(records, coder.reader.read([record.text for record in records]), strict=True):
        entries = [one.entry for one in reading.diagnoses if not one.left_out]
        considered = {code for entry in entries for code in (entry.icd10, entry.icd10_secondary)}
        codes, missed = sorted(record.codes), sorted(record.codes - considered)
        found.append(RecordPhrases(record.record_id, record.group, codes, missed, sightings(reading, record.codes)))
    return found


def sightings(reading: Reading, codes: set[str]) -> list[Sighting]:
    """Each phrase that the record affirms, once, in its most telling role."""
    text = reading.normal.text
    right = [one for one in reading.diagnoses if codes & {one.entry.icd10, one.entry.icd10_secondary}]
    borne_out = {id(finding) for diagnosis in right for finding in diagnosis.findings}
    best: dict[str, Sighting] = {}

    def add(term: str, role: Role, novelty: Novelty, finding: Finding | None) -> None:
        if term not in best or role > best[term].role:
            is_spelled_out = finding is not None and finding.kind == "exact" and not term.isascii()
            own_code = finding.entry.icd10 if finding and finding.kind != "inexact" else ""
            best[term] = Sighting(term, int(role), int(novelty), own_code, id(finding) in borne_out, is_spelled_out)

    for finding in reading.findings:
        if finding.status in AFFIRMED and finding.kind != "joined" and _may_be_kept(term := _term_of(text, finding)):
            is_guess = finding.kind == "inexact"
            novelty = max(word.novelty for word in _words(term)) if is_guess else Novelty.JARGON
            add(term, _role(text, finding.begin, finding.end), novelty, finding)
    for run in _RUN.finditer(text):
        spans = _candidates(run[0], bool(_EPONYM_AFTER.match(text, run.end()))) if len(run[0]) <= _LONGEST_RUN else ()
        if spans and reading.context.verdict(*run.span())[0] in (*AFFIRMED, "none"):
            run_role = _role(text, *run.span())
            for begin, end, novelty in spans:
                begin, end = run.start() + begin, run.start() + end
                if not _is_taken(reading, begin, end):
                    add(text[begin:end], Role.OTHER if _is_other(text, begin, end) else run_role, novelty, None)
    return list(best.values())


def _term_of(text: str, finding: Finding) -> str:
    """As it is written, without a side or a grade before it."""
    endings = (text[begin : finding.end] for begin in range(max(finding.begin, finding.end - 30), finding.end))
    return next((ending for ending in endings if key_of(ending) == finding.key), "")


def _may_be_kept(term: str) -> bool:
    return 2 <= len(key_of(term)) <= _LONGEST_TERM and not _SERIAL_NUMBER.search(term)


def _is_taken(reading: Reading, begin: int, end: int) -> bool:
    """Whether the coder has this very phrase already, or a known term that it is only a part of."""
    key = key_of(reading.normal.text[begin:end])
    hosts = filter(None, (reading.finding_at(begin), reading.finding_at(end - 1)))
    return any(host.key == key or (host.kind != "inexact" and host.key not in key) for host in hosts)


def _role(text: str, begin: int, end: int) -> Role:
    if _DIAGNOSIS_BEFORE.search(text, max(begin - 10, 0), begin):
        return Role.DIAGNOSIS
    if _is_other(text, begin, end):
        return Role.OTHER
    return Role.DIAGNOSIS if _DIAGNOSIS_AFTER.match(text, end) else Role.PLAIN


def _is_other(text: str, begin: int, end: int) -> bool:
    start = max(begin - 10, 0)
    is_medicine = _MEDICINE.search(text, begin + 2, end)
    is_marked = is_medicine or _OTHER_AFTER.match(text, end) or _OTHER_BEFORE.search(text, start, begin)
    return bool(is_marked) and not _DIAGNOSIS_BEFORE.search(text, start, begin)


@lru_cache(maxsize=100_000)
def _candidates(run: str, ends_as_eponym: bool) -> tuple[tuple[int, int, Novelty], ...]:
    """The stretches of a run of nouns that hold no everyday word and nobody's name."""
    words = list(_words(run))
    is_eponym = [
        bool(_EPONYM_AFTER.match(run, word.end)) or (ends_as_eponym and word.end == len(run)) for word in words
    ]
    usable = [
        not word.ends_a_term and (eponym or not word.is_name) for word, eponym in zip(words, is_eponym, strict=True)
    ]
    found = []
    for first in range(len(words)):
        for last in range(first, min(first + _MOST_WORDS, len(words))):
            if not usable[last]:
                break
            inside = words[first : last + 1]
            term = run[inside[0].begin : inside[-1].end]
            if _may_be_kept(term) and key_of(term) not in ORDINARY:
                is_clipped = len(inside) > 1 and len(term) == len(inside)
                novelty = max(Novelty.JARGON if is_clipped else Novelty.ORDINARY, *(word.novelty for word in inside))
                found.append((inside[0].begin, inside[-1].end, novelty))
    return tuple(found)


def _words(run: str) -> Iterator[_Word]:
    held: _Word | None = None
    for token in tokenizer().tokenize(run):
        surface, (kind, detail, use, *_) = token.surface(), token.part_of_speech()
        is_name = use in ("人名", "地名")
        if held and _ONE_WORD.fullmatch(run, held.begin, token.end()):
            held = _Word(held.begin, token.end(), Novelty.UNKNOWN, held.is_name and is_name, False)
            continue
        if held:
            yield held
        is_foreign = bool(_ONE_WORD.fullmatch(surface))
        is_everyday = len(surface) > 1 and (use in _COMMON_KINDS or kind != "名詞")
        is_outside = not _KANJI.match(surface) or detail == "数詞" or key_of(surface) in NEUTRAL | OUTSIDERS
        novelty = Novelty.UNKNOWN if token.is_oov() else Novelty.JARGON if is_foreign else Novelty.ORDINARY
        held = _Word(token.begin(), token.end(), novelty, is_name, not is_foreign and (is_everyday or is_outside))
    if held:
        yield held
