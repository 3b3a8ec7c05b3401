from contextlib import ExitStack

from byomei.spark.incoming import RecordLayout
from byomei.spark.session import start_session
from byomei.spark.training_records import TrainingRecords
from byomei.training.checked_labels import CheckedLabels
from byomei.training.labels import Labels
from byomei.training.settings import Settings
from byomei.training.shards import Side


def test_a_patient_is_on_one_side_only_and_held_out_text_stays_from_word2vec(tmp_path):
    rows = [f"r{number},p{number % 20},肺炎{number}" for number in range(100)]
    # A record sent twice counts once, and two texts under one id cannot both be what was labelled.
    rows += [rows[0], "r1,p1,胃癌"]
    path = tmp_path / "records.csv"
    path.write_text("\n".join(["record_id,patient,text", *rows]), encoding="utf-8")
    labels = Labels("labels", {f"r{number}": {"": {"J189"}} for number in [*range(80), 999]})
    with ExitStack() as cleanup:
        records = TrainingRecords(start_session(), [str(path)], RecordLayout(kept_columns=["patient"]), "cpu", cleanup)
        records.split(labels, CheckedLabels(labels.codes(), {"J189"}, {}), Settings())
        groups = {side: [record.group for shard in records.shards(side) for record in shard] for side in Side}
        for_word2vec = records.training_text().collect()
    assert [len(set(groups[side])) for side in Side] == [16, 2, 2]
    assert len({group for found in groups.values() for group in found}) == 20
    assert sum(map(len, groups.values())) == 79
    assert {row["group"] for row in for_word2vec} == set(groups[Side.TRAINING])
    assert len(for_word2vec) == len(groups[Side.TRAINING]) + 16
    assert sorted(records.left_out.values()) == [1, 1, 20]
