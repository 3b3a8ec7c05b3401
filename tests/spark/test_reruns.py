import shutil

import deltalake
import pytest
from filelock import FileLock

from byomei.spark import store, tables
from byomei.spark.locations import Location
from byomei.spark.session import start_session

PNEUMONIA, ASTHMA, GOUT, NOTHING = "細菌性肺炎と診断した。", "気管支喘息と診断した。", "痛風と診断した。", "来院した。"
DATED = {"header": ("record_id", "text", "更新日時")}
BY_DATE = ("--updated-column", "更新日時")


def counts(results, *names):
    run = results.last_run()
    return [run[f"records_{name}"] for name in names]


def test_the_same_input_again_changes_no_table_but_runs(night, results):
    rows = [("a", PNEUMONIA), ("a", PNEUMONIA), ("b", ""), ("", GOUT)]
    night(rows)
    again = night(rows)
    assert results.versions("codes", "mentions", "records", "runs") == [0, 0, 0, 1]
    assert "3 read: 0 coded, 1 unchanged, 2 rejected" in again.output
    assert again.status == 3


def test_an_empty_night_succeeds_even_as_the_first(night, byomei, results, tmp_path):
    assert night([]).status == 0
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox" / "empty.csv").touch()
    assert byomei("code", tmp_path / "inbox", "--out", results.path).status == 0
    assert results.contents() == {"codes": [], "mentions": [], "records": []}
    assert len(results.rows("runs")) == 2


@pytest.mark.parametrize("by_merge", [False, True], ids=["small tables", "large tables"])
def test_amended_records_lose_their_old_codes_and_absent_ones_keep_theirs(night, results, monkeypatch, by_merge):
    if by_merge:
        monkeypatch.setattr(tables, "_LARGEST_TABLE_REWRITTEN", 0)
    night([("amended", PNEUMONIA), ("cleared", PNEUMONIA), ("absent", GOUT), ("same", GOUT), ("", GOUT)])
    night([("amended", ASTHMA), ("cleared", NOTHING), ("same", GOUT), ("new", ASTHMA), ("", GOUT)])
    assert results.codes() == {
        "amended": {"J459"},
        "cleared": set(),
        "absent": {"M1009"},
        "same": {"M1009"},
        "new": {"J459"},
    }
    assert sorted(row["record_id"] for row in results.rows("mentions")) == ["absent", "amended", "new", "same"]
    assert len(results.rows("records")) == 6
    assert counts(results, "coded", "unchanged") == [3, 1]


def test_another_coder_recodes_the_input_and_counts_what_is_still_outdated(night, results, tmp_path):
    night([("a", "ホゲホゲ病と診断した。"), ("b", GOUT)])
    (tmp_path / "synonyms.csv").write_text("term,icd10\nホゲホゲ病,I10\n", encoding="utf-8")
    finished = night([("a", "ホゲホゲ病と診断した。")], "--synonyms", tmp_path / "synonyms.csv")
    assert results.codes()["a"] == {"I10"}
    assert "1 stored records are still on an older model" in finished.output


def test_kept_columns_reach_codes_and_changing_them_recodes(night, results):
    header = ("record_id", "text", "患者 ID", "ward.no")
    night([("a", GOUT, "007", "3"), ("b", NOTHING, "008", "3")], header=header)
    night([("a", GOUT, "007", "3"), ("b", NOTHING, "008", "3")], "--keep-column", "患者 ID", header=header)
    assert [row["患者_ID"] for row in results.rows("codes")] == ["007"]
    assert results.records()["b"]["患者_ID"] == "008"
    night([("a", GOUT, "009", "3")], "--keep-column", "患者 id", "--keep-column", "ward.no", header=header)
    assert [(row["患者_ID"], row["ward_no"]) for row in results.rows("codes")] == [("009", "3")]
    assert "cannot keep the column status" in night([], "--keep-column", "status").output


def test_the_latest_version_wins_and_an_older_export_never_overwrites_it(night, results):
    first = [("a", PNEUMONIA, "2024/9/30 9:00"), ("b", GOUT, "2024-01-01"), ("c", GOUT, "2024-01-01")]
    night([("a", ASTHMA, "2024/10/1 8:00"), *first], *BY_DATE, **DATED)
    night([("b", GOUT, "2024-03-01")], *BY_DATE, **DATED)
    finished = night([first[0], ("b", ASTHMA, "2024-02-01"), ("c", ASTHMA, "")], *BY_DATE, **DATED)
    assert results.codes() == {"a": {"J459"}, "b": {"M1009"}, "c": {"M1009"}}
    assert results.versions("codes") == [0]
    assert "2 older than the stored version" in finished.output
    assert "c: the stored version has an update time" in finished.output


def test_a_rejected_resend_keeps_its_codes_and_says_so_until_it_is_mended(night, results):
    night([("twice", GOUT), ("emptied", GOUT)])
    finished = night([("twice", PNEUMONIA), ("twice", ASTHMA), ("emptied", " ")])
    assert finished.status == 3
    assert "twice: different versions share this id" in finished.output
    assert results.records()["emptied"]["reason"] == "no text; its earlier codes are kept"
    assert results.codes() == {"twice": {"M1009"}, "emptied": {"M1009"}}
    assert night([("twice", GOUT), ("emptied", GOUT)]).status == 0
    assert {(row["outcome"], row["reason"]) for row in results.rows("records")} == {("coded", None)}
    assert counts(results, "coded") == [0]


class Killed(BaseException):
    pass


def test_a_run_killed_between_any_two_writes_is_made_whole_by_the_next(night, results, results_at, tmp_path):
    night([("amended", PNEUMONIA), ("cleared", GOUT)])
    tonight = [("amended", ASTHMA), ("cleared", NOTHING), ("new", GOUT), ("", GOUT)]
    before = shutil.copytree(results.path, tmp_path / "before")

    def kill(*_):
        raise Killed

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        patch.setattr(store.Store, "_publish", lambda *_, **__: kill())
        night(tonight)
    staged = shutil.copytree(results.path / "_staging", tmp_path / "staged")
    assert "Recovered" in night(tonight).output
    unbroken = results_at(shutil.copytree(before, tmp_path / "unbroken"))
    night(tonight, out=unbroken.path)
    assert results.contents() == unbroken.contents()

    # The three tables are written side by side, so any of them may be the one that a kill leaves behind.
    gaps = {
        "no manifest": (),
        "codes": ("codes",),
        "others": ("mentions", "records"),
        "all": tuple(unbroken.contents()),
    }
    for gap, written in gaps.items():
        broken = results_at(shutil.copytree(before, tmp_path / gap))
        shutil.copytree(staged, broken.path / "_staging")
        if not written:
            (broken.path / "_staging" / "manifest.json").unlink()
        for table in written:
            shutil.copytree(results.path / table, broken.path / table, dirs_exist_ok=True)
        # Once results are staged, the next night need not even hold the same records.
        night([] if written else tonight, out=broken.path)
        assert broken.contents() == unbroken.contents(), gap
        assert not (broken.path / "_staging").exists()


def test_a_first_run_killed_after_its_last_commit_is_not_applied_twice(night, results, monkeypatch):
    delete = Location.delete

    def killed_at_the_manifest(location):
        if location.uri.endswith("manifest.json"):
            raise Killed
        delete(location)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Location, "delete", killed_at_the_manifest)
        night([("a", GOUT)])
    # As if it had been killed while creating this table: data files, and no commit.
    for commit in (results.path / "mentions" / "_delta_log").glob("*0.*"):
        commit.unlink()
    # A kill would have taken the JVM, and with it Delta's memory of that commit.
    start_session()._jvm.org.apache.spark.sql.delta.DeltaLog.clearCache()
    night([("a", GOUT)])
    assert [len(results.rows(table)) for table in ("codes", "mentions", "records", "runs")] == [1, 1, 1, 2]


def test_a_second_run_at_once_is_refused(night, results):
    results.path.mkdir()
    with FileLock(results.path / ".byomei.lock"):
        finished = night([("a", GOUT)])
    assert (finished.status, finished.output.count("\n")) == (1, 1)
    assert "another run is writing" in finished.output


def test_small_files_are_compacted_as_the_nights_go_by(night, results, monkeypatch):
    monkeypatch.setattr(store, "_RUNS_BETWEEN_COMPACTIONS", 2)
    night([("a", GOUT)])
    night([("b", GOUT)])
    for table in ("codes", "mentions", "records", "runs"):
        assert len(deltalake.DeltaTable(results.path / table).file_uris()) == 1
        assert len(results.rows(table)) == 2


@pytest.mark.parametrize(
    ("properties", "message"), [({"byomei.format_version": "99"}, "upgrade"), ({}, "did not write")]
)
def test_a_newer_or_foreign_table_is_refused(spark, night, results, properties, message):
    writer = spark.range(1).writeTo(f"delta.`{results.path}/codes`").using("delta")
    for key, value in properties.items():
        writer = writer.tableProperty(key, value)
    writer.create()
    finished = night([("a", GOUT)])
    assert finished.status == 1
    assert message in finished.output
