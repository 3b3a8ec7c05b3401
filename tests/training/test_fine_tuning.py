import torch

from byomei.training.fine_tuning import FineTuner, common_words, shard_of, tuned_threshold
from byomei.training.settings import Settings
from byomei.training.shards import LabelledRecord, Side


def record(number, text, codes=(), unsure=(), group=None):
    return LabelledRecord(str(number), group or str(number), text, set(codes), set(unsure), {})


def probabilities(coder, decision, text):
    return decision(shard_of(coder, [record(0, text)]).examples.features)[:, 0].sigmoid().tolist()


def test_it_learns_that_a_hospital_leaves_a_disease_uncoded_and_keeps_the_rest(coder):
    names = [entry for entry in coder.catalogue.entries[::40] if len(entry.name) < 8 and entry.icd10 < "K"]
    records = [record(n, f"{entry.name}で入院。便秘症あり。", [entry.icd10]) for n, entry in enumerate(names * 8)]
    sides = {Side.TRAINING: [records[200:264], records[264:328], records[328:392]], Side.TUNING: [records[:200]]}

    def over(side, work, tool):
        return [work(tool, shard) for shard in sides[side]]

    tuned = FineTuner(coder, [], over, Settings(epochs=4), torch.device("cpu")).fit()
    text = "急性虫垂炎で入院。便秘症あり。"
    assert min(probabilities(coder, coder.setup.model.decision, text)) > coder.threshold
    appendicitis, constipation = probabilities(coder, tuned.decision, text)
    assert constipation < tuned.threshold < appendicitis
    assert probabilities(coder, tuned.decision, "脂質異常症で通院中。")[0] > tuned.threshold


def test_a_code_beside_a_label_that_the_catalogue_lacks_is_not_taught_as_wrong(coder):
    examples = shard_of(coder, [record(0, "肺炎、痛風、高血圧症あり。", ["I10"], unsure=["J18"])]).examples
    assert (examples.right.tolist(), examples.weights.tolist()) == ([0, 0, 1], [0, 1, 1])


def test_words_of_few_records_or_of_one_patient_may_not_change_a_weight(coder):
    def changeable(groups):
        shards = [shard_of(coder, [record(n, "山田の肺炎", group=group)]) for n, group in enumerate(groups)]
        return bool(common_words(shards, len(coder.setup.model.decision.words), Settings()).any())

    assert [changeable(groups) for groups in ("abcd", "aaaaabbbbb", "aabbc")] == [False, False, True]


def test_the_threshold_moves_only_on_enough_labels(coder):
    shard = shard_of(coder, [record(0, "片頭痛あり。高血圧症あり。", ["G439", "I10"])])
    decision = coder.setup.model.decision
    assert tuned_threshold(decision, [shard] * 5, start=1.0) == 1.0
    assert tuned_threshold(decision, [shard] * 100, start=1.0) < 1.0
