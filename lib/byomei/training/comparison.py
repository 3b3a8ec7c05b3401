"""Coders side by side on the test records, and whether the new model may replace an old one."""

from collections import Counter
from collections.abc import Iterable, Mapping

from byomei.coding.coder import Coder
from byomei.training.metrics import Scores, Tally, tally
from byomei.training.shards import LabelledRecord

BEFORE, AFTER, EXISTING = "before", "after", "existing"

# Labels that belong to other records score a few hundredths by chance, and one chance figure may beat another.
_LEAST_F1_TO_REPLACE = 0.2


def compare(coders: Mapping[str, Coder], shards: Iterable[list[LabelledRecord]]) -> dict[str, Scores]:
    totals = {name: Tally(Counter(), Counter(), Counter()) for name in coders}
    for records in shards:
        labelled = {record.record_id: record.codes for record in records}
        for name, coder in coders.items():
            predicted = {
                record.record_id: {
                    credited for code in result.codes for credited in record.credited(code.icd10, code.icd10_secondary)
                }
                for record, result in zip(records, coder.code([record.text for record in records]), strict=True)
            }
            counts = tally(labelled, predicted)
            totals[name].found += counts.found
            totals[name].missed += counts.missed
            totals[name].added += counts.added
    return {name: total.micro for name, total in totals.items()}


def objection(figures: Mapping[str, Scores]) -> str | None:
    """Why the new model should not replace another, if there is a reason."""
    f1 = figures[AFTER].f1
    if f1 < figures[BEFORE].f1:
        return "The new model is worse than the one that training started from"
    if EXISTING in figures and f1 < figures[EXISTING].f1:
        return "The new model is worse than the existing one"
    if f1 < _LEAST_F1_TO_REPLACE:
        return f"The new model may be worse: an F1 under {_LEAST_F1_TO_REPLACE} is too low to tell"
    return None
