import dataclasses

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyspark.sql import functions as F

from byomei import ByomeiError
from byomei.coding.results import Code, Mention, Span
from byomei.spark import with_codes
from byomei.spark.arrow import to_arrow
from byomei.spark.code_job import code_records
from byomei.spark.incoming import RecordLayout
from byomei.spark.tables import table_schema
from byomei.spark.udf import cuda_device


def watched(coder, log):
    """The real coder, which also logs each text that it scores and trips over the word 秘密."""

    class Watched:
        def __init__(self, inner):
            self.inner, self.catalogue = inner, inner.catalogue
            self.model_id, self.fingerprint, self.threshold = inner.model_id, inner.fingerprint, inner.threshold

        def to(self, device):
            return self

        def code(self, texts):
            if tripping := [text for text in texts if "秘密" in text]:
                raise KeyError(tripping[0])
            with log.open("a", encoding="utf-8") as file:
                file.writelines(f"{text}\n" for text in texts)
            return self.inner.code(texts)

    # Broadcasts use plain pickle, which cannot carry a local class.
    from pyspark import cloudpickle

    class Carried(Watched):
        def __reduce__(self):
            return cloudpickle.loads, (cloudpickle.dumps(Watched(self.inner)),)

    return Carried(coder)


def test_a_dataframe_comes_back_with_its_codes_and_a_filter_does_not_score_again(spark, coder, tmp_path):
    notes = spark.createDataFrame(
        [(1, "痛風と診断した。"), (2, None), (3, "痛風は否定された。")], "n int, `本.文` string"
    )
    coded = with_codes(notes.coalesce(1), "本.文", watched(coder, tmp_path / "scored"))
    assert coded.columns == ["n", "本.文", "codes", "mentions", "coding_error"]
    rows = coded.where(F.size("mentions") > 0).select("n", "codes.icd10", "mentions.status").collect()
    assert [tuple(row) for row in rows] == [(1, ["M1009"], ["present"]), (3, [], ["negated"])]
    assert len((tmp_path / "scored").read_text("utf-8").splitlines()) == 2


def test_a_dataframe_without_the_text_column_is_refused(spark, coder):
    with pytest.raises(ByomeiError, match="no string column text; its columns are id"):
        with_codes(spark.range(1), coder=coder)


def test_each_record_is_scored_once_and_one_that_trips_the_coder_costs_only_itself(spark, coder, results, tmp_path):
    texts = [f"{number}日目、痛風と診断した。" for number in range(20)]
    rows = [f"r{number},{text}" for number, text in enumerate(texts)]
    (tmp_path / "in.csv").write_text("\n".join(["record_id,text", *rows, *rows, "bad,秘密の話"]), encoding="utf-8")
    summary = code_records(
        spark, [str(tmp_path / "in.csv")], str(results.path), watched(coder, tmp_path / "scored"), RecordLayout()
    )
    assert sorted((tmp_path / "scored").read_text("utf-8").splitlines()) == sorted(texts)
    assert (summary.run["records_coded"], summary.run["records_rejected"], summary.run["codes_written"]) == (20, 1, 20)
    assert results.records()["bad"]["reason"].startswith("the coder failed with KeyError")
    assert "秘密" not in repr((summary, results.contents()))


def test_the_tables_have_a_commented_column_for_every_attribute_of_a_result(spark):
    for table, result in (("codes", Code), ("mentions", Mention)):
        assert set(table_schema(table).names) == {"record_id", "run_id", *result.__dataclass_fields__}
    for table in ("codes", "mentions", "records", "runs", "forgotten"):
        assert all(field.metadata["comment"] for field in table_schema(table))


@given(st.lists(st.lists(st.builds(Span, st.integers(0, 99), st.integers(0, 99), st.none() | st.text("肺a𠮷")))))
def test_nested_results_reach_arrow_unchanged(records):
    kind = pa.list_(pa.struct([("begin", pa.int32()), ("end", pa.int32()), ("text", pa.string())]))
    assert to_arrow(records, kind).to_pylist() == [list(map(dataclasses.asdict, spans)) for spans in records]


def test_sparks_gpu_address_becomes_cudas_own_index():
    assert [cuda_device("3", None), cuda_device("3", "2, 3"), cuda_device("0", "5")] == ["cuda:3", "cuda:1", "cuda:0"]


def test_a_gpu_that_is_not_there_is_a_clear_error(night):
    finished = night([("a", "痛風")], "--device", "cuda:99")
    assert finished.status == 1
    assert "cuda:99 was asked for" in finished.output
