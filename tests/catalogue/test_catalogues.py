import csv

import pytest

from byomei import ByomeiError, Coder
from byomei.catalogue import starter


def write(path, rows, encoding="cp932"):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
    return path


def row(width, cells):
    return [cells.get(column, "") for column in range(width)]


def claims_row(code, name, icd10, second="", successor="", change="0", alone="00"):
    return row(46, {0: change, 1: "B", 2: code, 3: successor, 5: name, 7: name, 15: icd10, 16: second, 18: alone})


@pytest.fixture
def claims_master(tmp_path):
    return write(
        tmp_path / "b_fixture.txt",
        [
            claims_row("0000001", "精神分裂病", "F209", successor="0000002", change="9"),
            claims_row("0000002", "早発性痴呆", "F209", successor="0000003", change="9"),
            claims_row("0000003", "統合失調症", "F209", successor="0000003"),
            claims_row("0000004", "廃止熱", "A689", change="9"),
            claims_row("0000005", "糖尿病性腎症", "E142", second="N083"),
            claims_row("0000006", "肺炎", "J189"),
            claims_row("0000007", "乳児肺炎", "J189"),
            claims_row("0000008", "大腿骨頚部骨折", "S7200"),
            claims_row("0000009", "関節炎", "M1399", alone="01"),
        ],
    )


def only_code(coder, text):
    (code,) = coder.code([text])[0].codes
    return code


def test_the_claims_master_gives_claims_codes_successors_and_second_codes(claims_master):
    coder = Coder.load(catalogue=claims_master)
    assert "b_fixture.txt" in coder.catalogue.edition
    renamed = only_code(coder, "精神分裂病で入院。")
    assert (renamed.name, renamed.claims_code) == ("統合失調症", "0000003")
    assert only_code(coder, "糖尿病性腎症と診断した。").icd10_secondary == "N083"
    assert "A689" not in coder.catalogue.codes
    assert only_code(coder, "肺炎で入院。").claims_code == "0000006"
    assert only_code(coder, "乳児肺炎で入院。").claims_code == "0000007"
    assert only_code(coder, "関節炎と診断した。").needs_modifier


def test_the_modifier_master_gives_side_and_suspicion(claims_master, tmp_path):
    names = {"2056": "右", "2049": "左", "2057": "両", "8002": "の疑い", "4012": "急性"}
    modifiers = write(tmp_path / "z.txt", [row(19, {0: "0", 1: "Z", 2: code, 6: name}) for code, name in names.items()])
    coder = Coder.load(catalogue=claims_master, modifiers=modifiers)
    assert only_code(coder, "右大腿骨頸部骨折の疑い。").modifier_codes == ["2056", "8002"]
    assert only_code(coder, "右肺炎と左肺炎で入院。").modifier_codes == ["2057"]
    assert only_code(coder, "肺炎で入院。").modifier_codes == []
    with pytest.raises(ByomeiError, match="not a modifier master"):
        Coder.load(catalogue=claims_master, modifiers=claims_master)


def test_the_medis_master_is_read_with_its_index(tmp_path):
    master = write(
        tmp_path / "nmain999.txt",
        [
            row(20, {0: "0", 1: "20000001", 2: "統合失調症", 5: "AAAA", 6: "F209", 10: "8837999"}),
            row(20, {0: "1", 1: "20000002", 2: "精神分裂病", 5: "BBBB", 6: "F209", 15: "20000001"}),
        ],
    )
    write(tmp_path / "index999.txt", [["シゾフレニア", "AAAA", "1"], ["みぎがわ", "AAAA", "2"]])
    for path in (master, tmp_path):
        found = Coder.load(catalogue=path).lookup(["精神分裂病", "シゾフレニア", "みぎがわ"])
        assert [[(match.claims_code, match.probability) for match in matches] for matches in found[:2]] == [
            [("8837999", 1)]
        ] * 2
        assert all(match.probability < 1 for match in found[2])


def test_a_small_table_codes_only_what_it_holds(tmp_path):
    table = write(tmp_path / "names.csv", [["病名", "ICD10"], ["肺癌", "c34.9"], ["院内独自病", "U99"]], "utf-8-sig")
    coder = Coder.load(catalogue=table)
    results = coder.code(["肺がんと診断した。", "院内独自病と診断した。", "胃癌と急性腎不全と診断した。"])
    assert [[code.icd10 for code in result.codes] for result in results] == [["C349"], ["U99"], []]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["name", "icd10"], ["肺癌", "はい"]], "not an ICD-10 code"),
        ([["name", "icd10"]], "no name"),
        ([["name", "price"], ["肺癌", "1"]], "icd10"),
        ([claims_row("1", "肺炎", "J189"), ["0", "B", "2"]], "cut short"),
    ],
)
def test_a_faulty_catalogue_is_refused_with_its_cause(tmp_path, rows, cause):
    with pytest.raises(ByomeiError, match=cause):
        Coder.load(catalogue=write(tmp_path / "faulty.csv", rows))


def test_a_missing_catalogue_is_named(tmp_path):
    with pytest.raises(ByomeiError, match="absent"):
        Coder.load(catalogue=tmp_path / "absent.csv")


def test_an_edited_catalogue_is_read_again(tmp_path):
    for code in ("C349", "C341"):
        table = write(tmp_path / "names.csv", [["name", "icd10"], ["肺癌", code]])
        assert Coder.load(catalogue=table).lookup(["肺癌"])[0][0].icd10 == code


def test_a_hospitals_synonyms_outrank_the_shipped_ones(claims_master, tmp_path):
    rows = [
        ["term", "icd10", "name", "when"],
        ["ハイエン太郎", "J18.9", "", ""],
        ["DM", "", "統合失調症", ""],
        ["ネック", "S7200", "", "転倒"],
    ]
    coder = Coder.load(catalogue=claims_master, synonyms=write(tmp_path / "own.csv", rows))
    results = coder.code(["ハイエン太郎で入院。", "DMで入院。", "転倒しネックで入院。", "費用がネックで入院。"])
    assert [[code.icd10 for code in result.codes] for result in results] == [["J189"], ["F209"], ["S7200"], []]


def test_a_synonym_whose_code_the_catalogue_lacks_is_refused(claims_master, tmp_path):
    synonyms = write(tmp_path / "own.csv", [["term", "icd10"], ["ガンモドキ", "C169"]])
    with pytest.raises(ByomeiError, match="has no C169"):
        Coder.load(catalogue=claims_master, synonyms=synonyms)


def test_a_tampered_starter_wheel_is_refused(tmp_path, monkeypatch):
    name = starter.starter_wheel().name
    (tmp_path / name).write_bytes(b"not the wheel")
    monkeypatch.setenv("BYOMEI_CACHE", str(tmp_path))
    with pytest.raises(ByomeiError, match="SHA-256"):
        starter.starter_wheel()


def test_the_published_masters_are_read_whole(shared):
    masters = shared / "data" / "masters"
    coder = Coder.load(catalogue=masters / "b_20240601.txt", modifiers=masters / "z_20240601.txt")
    assert len(coder.catalogue.entries) > 27_000
    code = only_code(coder, "右大腿骨頸部骨折 s/o")
    assert (code.name, code.modifier_codes, len(code.claims_code)) == ("大腿骨頚部骨折", ["2056", "8002"], 7)
