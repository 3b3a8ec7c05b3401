"""Training data composed from a catalogue's names: short records, since written ones are all long, and compounds."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from rapidfuzz.distance import Postfix

from byomei.catalogue.entries import Entry
from byomei.catalogue.icd import is_symptom, is_unspecified
from byomei.training.decision_fitting import Answer

_MAIN = (
    *(
        "{}で入院。",
        "{}と診断した。",
        "{}の診断で治療を開始した。",
        "{}",
        "{}。",
        "診断：{}\n",
        "{}のため手術を行った。",
    ),
    *(
        "#1 {}\n",
        "【主病名】{}\n",
        "{}を発症し救急搬送された。",
        "検査で{}を認めた。",
        "{}の疑い。",
        "{}は否定できない。",
    ),
    *("{} s/o\n", "{}が疑われる。", "現病歴：{}で入院した。", "{}に対し加療した。", "{}の患者。"),
    *("今回{}の増悪で受診。", "{}の増悪のため入院した。", "{}の治療目的に紹介された。", "{}について経過を報告する。"),
    *("{}を指摘され入院。", "主訴は腹痛で、{}であった。", "{}により緊急入院となった。", "本日、{}で手術。"),
)
_CURRENT = (
    *(
        "{}あり。",
        "{}で通院中。",
        "{}で内服中。",
        "{}を認める。",
        "{}（＋）　",
        "{}を合併。",
        "併存症：{}\n",
        "{}がある。",
    ),
    *("既往歴：{}（治療中）\n", "{}で加療中。", "{}で化学療法中。", "{}も指摘された。"),
)
_PAST = (
    *("既往歴：20歳時に{}で手術。\n", "{}の既往あり。", "【既往歴】{}（治癒）\n", "幼少時に{}。", "既往歴：{}\n"),
    *("【既往歴】35歳 {}で手術\n", "過去に{}の手術歴あり。"),
)
_ABSENT = (
    "{}はない。",
    "{}は認めない。",
    "父が{}。",
    "{}の予防を行った。",
    "{}（－）　",
    "{}は予後不良であることが知られている。",
    "{}の報告は少ない。",
    "今後{}が出れば再診。",
)
_COMPLAINTS = (
    "{}を主訴に来院。",
    "{}あり。",
    "主訴：{}\n",
    "{}を認めた。",
    "前日からの{}で受診した。",
    "{}が出現し搬送された。",
    "{}を自覚。",
    "{}のため紹介。",
)
_SYMPTOMS = ("発熱", "頭痛", "腹痛", "咳嗽", "胸痛", "嘔吐", "めまい", "呼吸困難", "動悸", "倦怠感", "浮腫", "意識障害")
_LASTING = {"高血圧症": "I10", "糖尿病": "E14", "脂質異常症": "E785", "心房細動": "I489", "気管支喘息": "J459"}
# Diagnoses that ICD-10 files among the symptoms.
_STATES = {"熱性けいれん": "R560", "心原性ショック": "R570", "出血性ショック": "R571", "老衰": "R54"}
_WEIGHT = 0.5

_PLACED = (
    "病変は{}にある。",
    "主座は{}。",
    "部位は{}であった。",
    "{}に腫瘤を認めた。",
    "{}に限局していた。",
    "原発は{}である。",
)
_ELSEWHERE = ("{}は正常であった。", "{}のCTを撮影した。", "{}からカテーテルを挿入した。", "以前から{}に痛みがある。")
_SITE_ENDINGS = tuple("部壁葉腸管")

_SITE_OF_CANCER = re.compile("((?:(?!細胞|上皮|性|型|腺癌|分化|進行|早期|様).)+)癌")
_HISTOLOGIES = (
    "腺癌",
    "腺癌",
    "扁平上皮癌",
    "扁平上皮癌",
    "管状腺癌",
    "粘液癌",
    "小細胞癌",
    "未分化癌",
    "腺扁平上皮癌",
    "癌",
)
_GRADES = ("", "", "", "原発", "高分化", "中分化型", "低分化", "高分化型", "進行", "早期", "浸潤性")
_SITE_OF_METASTASIS = re.compile("転移性(.+)腫瘍|([^癌腫]+)転移")
_SPREADS = ("{}転移", "多発{}転移", "{}転移再発", "術後{}転移", "{}転移巣", "{}多発転移")


def compose(entries: Sequence[Entry], count: int, seed: int) -> Iterator[tuple[str, Answer]]:
    chance = random.Random(seed)
    codes = {entry.name: entry.icd10 for entry in entries} | _LASTING | _STATES
    diseases = [name for name, code in codes.items() if not is_symptom(code) and code < "V"]
    # Short names are the common ones.
    weights = list(accumulate(max(len(name), 3) ** -3 for name in diseases))
    pains = [name for name, code in codes.items() if is_symptom(code) and name.endswith(("痛", "感", "熱"))]
    for _ in range(count):
        main, second, past, absent = chance.choices(diseases, cum_weights=weights, k=4)
        second = chance.choice(list(_LASTING)) if chance.random() < 0.3 else second
        main = chance.choice(list(_STATES)) if chance.random() < 0.04 else main
        parts = [(_MAIN, main, 0.7), (_CURRENT, second, 0.6), (_PAST, past, 0.3), (_ABSENT, absent, 0.3)]
        parts.append((_COMPLAINTS, chance.choice(pains if pains and chance.random() < 0.4 else _SYMPTOMS), 0.45))
        drawn = [(forms, name) for forms, name, share in parts if chance.random() < share]
        coded = [codes[name] for forms, name in drawn if forms in (_MAIN, _CURRENT)]
        # A lasting disease in the background explains no complaint.
        if second in _LASTING and all(forms is not _MAIN for forms, _ in drawn):
            coded[:0] = [codes[name] for forms, name in drawn if forms is _COMPLAINTS and name in codes]
        chance.shuffle(drawn)
        text = "".join(chance.choice(forms).format(name) for forms, name in drawn)
        yield text, Answer(set(coded), principal=set(coded[:1]), weight=_WEIGHT)


def compose_terms(entries: Sequence[Entry], seed: int) -> Iterator[tuple[str, str]]:
    """Terms and their codes, for the compounds that doctors form freely and no master lists."""
    chance = random.Random(seed)
    for name, code, *_ in entries:
        if "C00" <= code < "C77" and (site := _SITE_OF_CANCER.fullmatch(name)):
            for histology in chance.sample(_HISTOLOGIES, 4):
                yield site[1] + chance.choice(_GRADES) + histology, code
        elif "C77" <= code < "C80" and (site := _SITE_OF_METASTASIS.fullmatch(name)):
            for spread in _SPREADS:
                yield spread.format(site[1] or site[2]), code


def compose_scattered(entries: Sequence[Entry], count: int, seed: int) -> Iterator[tuple[str, Answer]]:
    """A general name and a site in another sentence, which either places the disease or has nothing to do with it."""
    chance = random.Random(seed)
    general = {
        entry.icd10[:3]: entry
        for entry in sorted(entries, key=lambda entry: -len(entry.name))
        if is_unspecified(entry.icd10)
    }
    cases = []
    for entry in entries:
        if (wide := general.get(entry.icd10[:3])) and not is_unspecified(entry.icd10):
            shared_end = Postfix.similarity(entry.name, wide.name)
            site = entry.name[: len(entry.name) - shared_end].removeprefix(wide.name[:-shared_end])
            if shared_end and site.endswith(_SITE_ENDINGS):
                cases.append((wide.name, wide.icd10, site, entry.icd10))
        if entry.icd10 < "C77" and (cancer := _SITE_OF_CANCER.fullmatch(entry.name)):
            cases.append((chance.choice(_HISTOLOGIES), "C809", cancer[1], entry.icd10))
    for name, general_code, site, code in chance.sample(cases, count):
        is_placed = chance.random() < 0.6
        sentences = [
            chance.choice(_MAIN).format(name).rstrip("。\n") + "。",
            chance.choice(_PLACED if is_placed else _ELSEWHERE).format(site),
        ]
        chance.shuffle(sentences)
        answer = {code if is_placed else general_code}
        yield "".join(sentences), Answer(answer, principal=answer, weight=_WEIGHT)
