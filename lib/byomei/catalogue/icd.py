"""ICD-10 (2013) codes and chapters. Codes are undotted throughout."""

import re
import unicodedata
from bisect import bisect_right
from typing import NamedTuple

# Japanese masters add a fifth digit (S7200), a filler (M45-9) or a letter (P071b).
_CODE = re.compile(r"([A-Z]\d\d(?:[\d-]\d?)?)([A-D]?)")


class Chapter(NamedTuple):
    number: int
    first: str
    last: str
    japanese: str
    english: str


CHAPTERS = (
    Chapter(1, "A00", "B99", "感染症及び寄生虫症", "Infectious and parasitic diseases"),
    Chapter(2, "C00", "D48", "新生物", "Neoplasms"),
    Chapter(3, "D50", "D89", "血液及び造血器の疾患並びに免疫機構の障害", "Blood and immune disorders"),
    Chapter(4, "E00", "E90", "内分泌，栄養及び代謝疾患", "Endocrine, nutritional and metabolic diseases"),
    Chapter(5, "F00", "F99", "精神及び行動の障害", "Mental and behavioural disorders"),
    Chapter(6, "G00", "G99", "神経系の疾患", "Nervous system"),
    Chapter(7, "H00", "H59", "眼及び付属器の疾患", "Eye and adnexa"),
    Chapter(8, "H60", "H95", "耳及び乳様突起の疾患", "Ear and mastoid process"),
    Chapter(9, "I00", "I99", "循環器系の疾患", "Circulatory system"),
    Chapter(10, "J00", "J99", "呼吸器系の疾患", "Respiratory system"),
    Chapter(11, "K00", "K93", "消化器系の疾患", "Digestive system"),
    Chapter(12, "L00", "L99", "皮膚及び皮下組織の疾患", "Skin and subcutaneous tissue"),
    Chapter(13, "M00", "M99", "筋骨格系及び結合組織の疾患", "Musculoskeletal system and connective tissue"),
    Chapter(14, "N00", "N99", "腎尿路生殖器系の疾患", "Genitourinary system"),
    Chapter(15, "O00", "O99", "妊娠，分娩及び産じょく", "Pregnancy, childbirth and the puerperium"),
    Chapter(16, "P00", "P96", "周産期に発生した病態", "Perinatal conditions"),
    Chapter(17, "Q00", "Q99", "先天奇形，変形及び染色体異常", "Congenital and chromosomal abnormalities"),
    Chapter(18, "R00", "R99", "症状，徴候及び異常所見", "Symptoms, signs and abnormal findings"),
    Chapter(19, "S00", "T98", "損傷，中毒及びその他の外因の影響", "Injury and poisoning"),
    Chapter(22, "U00", "U99", "特殊目的用コード", "Codes for special purposes"),
    Chapter(20, "V01", "Y98", "傷病及び死亡の外因", "External causes"),
    Chapter(21, "Z00", "Z99", "健康状態に影響を及ぼす要因及び保健サービスの利用", "Factors influencing health status"),
)
_FIRST_CODES = [chapter.first for chapter in CHAPTERS]


def parse_code(text: str) -> str | None:
    """The code as the masters write it, from any case or width, dotted or not; None if it is no code."""
    match = _CODE.fullmatch(unicodedata.normalize("NFKC", text).upper().replace(".", "").strip().rstrip("*†+"))
    return match[1] + match[2].lower() if match else None


def chapter_of(code: str) -> Chapter:
    return CHAPTERS[bisect_right(_FIRST_CODES, code) - 1]


def is_symptom(code: str) -> bool:
    return code[0] == "R"


def is_unspecified(code: str) -> bool:
    """Whether the code leaves the site or the kind open: C169, or M1129 by its fifth digit."""
    return "9" in code[3:]


def needs_site(code: str) -> bool:
    """Whether the code is that of a lesion with no organ, whose specific codes lie in other categories."""
    return code.startswith(("C80", "C799", "D489", "D369", "D379", "D219", "T14", "I839", "I729", "I829"))
