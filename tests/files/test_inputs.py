import pytest

from byomei import ByomeiError
from byomei.files.records import read_records


def test_notes_in_a_folder_are_named_by_their_path_and_keep_their_line_ends(tmp_path):
    (tmp_path / "3東").mkdir()
    (tmp_path / "3東" / "007.TXT").write_bytes("主訴\t咳\r\n所見\tなし".encode("utf-8-sig"))
    (tmp_path / "_008.txt").write_bytes("full text の写し".encode("cp932"))
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "~$open.xlsx").touch()
    assert dict(read_records([tmp_path])) == {"3東/007": "主訴\t咳\r\n所見\tなし", "_008": "full text の写し"}


def test_a_text_export_with_other_headers_is_refused_rather_than_coded_as_one_note(tmp_path):
    (tmp_path / "export.txt").write_text("番号\t本文\n1\t肺炎\n", encoding="utf-16")
    with pytest.raises(ByomeiError, match="no column record_id"):
        list(read_records([tmp_path / "export.txt"]))
    assert list(read_records([tmp_path / "export.txt"], "番号", "本文")) == [("1", "肺炎")]
