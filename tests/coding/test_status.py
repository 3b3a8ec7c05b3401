import pytest

from byomei import ByomeiError, Coder

SENTENCES = {
    "present": [
        "{}を認める。",
        "{}の増悪はない。",
        "{}に矛盾しない。",
        "{}で食欲がない。",
        "{}は改善し発熱はない。",
        "{}あり、胸痛なし。",
        "{}以外に異常はない。",
        "妻に{}と説明した。",
        "母が救急要請し、{}と診断された。",
        "父は胃癌、本人は{}で入院。",
        "家族歴：特記なし。{}で入院した。",
        "既往歴：{}（内服中）",
    ],
    "suspected": [
        "{}の疑い。",
        "{} s/o",
        "r/o {}",
        "{}は否定できない。",
        "{}の可能性がある。",
        "{}が疑われる。",
        "{}？",
        "{}かと思われる。",
    ],
    "negated": [
        "{}なし。",
        "{}(-)",
        "{}は認められなかった。",
        "{}の既往はない。",
        "{}を疑う所見はない。",
        "{}はCTで否定された。",
        "{}や胃潰瘍はありません。",
        "{}の可能性は低い。",
        "{}は考えにくい。",
        "{}には至らず。",
        "{}は起こしておりません。",
        "{}はいずれも出現しなかった。",
        "{}を疑ったが、精査で否定された。",
        "no {}",
        "{}、胃潰瘍はいずれもまだない。",
        "{}を疑いCTを撮ったが膿瘍は認めなかった。",
    ],
    "family": [
        "父が{}。",
        "母は60歳時に{}で死亡。",
        "【家族歴】\n胃癌\n{}\n\n経過良好。",
        "{}の家族歴あり。",
        "FH: {}",
    ],
    "history": ["【既往歴】20歳時に{}（治癒）", "幼少時に{}。"],
    "hypothetical": [
        "{}の予防を行う。",
        "{}のリスクがある。",
        "{}をきたす可能性を説明した。",
        "鑑別として{}を挙げた。",
        "{}に注意する。",
        "{}様の症状。",
        "発熱があれば{}を考えて受診するよう伝えた。",
    ],
}


@pytest.mark.parametrize("disease", ["肺炎", "髄膜炎"])
@pytest.mark.parametrize(("status", "sentence"), [(status, one) for status, all in SENTENCES.items() for one in all])
def test_a_mention_gets_its_status(coder, status, sentence, disease):
    (result,) = coder.code([sentence.format(disease)])
    (mention,) = (mention for mention in result.mentions if mention.text == disease)
    assert mention.status == status
    assert (mention.icd10 in {code.icd10 for code in result.codes}) == (status in ("present", "suspected"))
    assert (mention.left_out is None) == (status in ("present", "suspected"))


def test_the_cue_and_the_section_are_kept(coder):
    (result,) = coder.code(["■現病歴\n喘息はない。\n＜入院後経過＞肺炎と診断した。"])
    assert [(one.section, one.cue) for one in result.mentions] == [("present_illness", "ない"), ("course", "診断")]


def test_a_general_statement_is_not_the_patients(coder):
    (result,) = coder.code(["肺癌は予後不良であることが知られている。症例は70歳男性。急性膵炎と診断した。"])
    assert [code.icd10 for code in result.codes] == ["K859"]
    assert result.mentions[0].status == "hypothetical"


def test_a_hospital_adds_headings_and_cues(coder, tmp_path):
    cues = tmp_path / "cues.toml"
    cues.write_text(
        '[sections]\nfamily = ["血縁情報"]\n[[cue]]\nstatus = "negated"\nposition = "after"\nwords = ["シロ"]', "cp932"
    )
    own = Coder.load(cues=cues)
    texts = ["肺炎はシロ。", "血縁情報：肺炎"]
    assert [result.mentions[0].status for result in own.code(texts)] == ["negated", "family"]
    assert [result.mentions[0].status for result in coder.code(texts)] == ["present", "present"]
    assert own.fingerprint != coder.fingerprint


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[[cue]]\nstatus = "negated"\nposition = "after"\nword = ["x"]', "unknown key 'word'"),
        ('[[cue]]\nstatus = "absent"\nposition = "after"\nwords = ["x"]', "unknown status"),
        ('[[cue]]\nstatus = "negated"\nposition = "after"\nwords = "x"', "lists of text"),
        ('[[cue]]\nstatus = "negated"\nposition = "after"\npatterns = ["(x)"]', "groups"),
        ('[[cue]]\nstatus = "negated"\nposition = "after"\npatterns = ["[x"]', "unterminated"),
        ("not toml", "cues.toml"),
    ],
)
def test_a_faulty_cue_file_is_refused(tmp_path, content, cause):
    (tmp_path / "cues.toml").write_text(content)
    with pytest.raises(ByomeiError, match=cause):
        Coder.load(cues=tmp_path / "cues.toml")
