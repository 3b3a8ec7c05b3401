"""Every figure of `byomei evaluate`, as JSON and as lines for people."""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from typing import Any, get_args

from byomei.training.labels import Agreement, Labels
from byomei.training.metrics import (
    Predictions,
    Tally,
    calibration,
    calibration_error,
    precision_recall_curve,
    tally,
)

FORMAT_VERSION = 1

_LEVELS = {"full_code": None, "three_characters": 3}
_ERRORS_LISTED = 10
# Thresholds are rounded down, so that the curve stays short however many codes there are.
_THRESHOLD_STEPS = 1000


def evaluate(
    labels: Labels, record_ids: Set[str], codes: Iterable[Mapping[str, Any]], names: Mapping[str, str]
) -> dict[str, Any]:
    """`record_ids` are the records that were coded, `codes` their rows, and `names` gives codes their names."""
    labels.check_ids(record_ids)
    scored = Labels(labels.source, {name: coders for name, coders in labels.by_coder.items() if name in record_ids})
    labelled = scored.codes()
    predicted = _predictions(codes, scored.codes("possible"))

    def count(agreement: Agreement, characters: int | None) -> Tally:
        cut = {record_id: {code[:characters] for code in given} for record_id, given in predicted.items()}
        return tally(scored.codes(agreement, characters), cut)

    def scores(agreement: Agreement) -> dict[str, Any]:
        tallies = {level: count(agreement, characters) for level, characters in _LEVELS.items()}
        return {level: {"micro": t.micro._asdict(), "macro": t.macro._asdict()} for level, t in tallies.items()}

    full = count("major", None)
    bins = calibration(labelled, predicted)
    rounded = {
        name: {code: int(p * _THRESHOLD_STEPS) / _THRESHOLD_STEPS for code, p in given.items()}
        for name, given in predicted.items()
    }
    return {
        "format_version": FORMAT_VERSION,
        "records": len(labelled),
        "labelled_but_not_coded": len(labels.by_coder) - len(labelled),
        "coded_but_not_labelled": len(record_ids) - len(labelled),
        "coders": len(scored.coders),
        "codes": {"found": full.found.total(), "missed": full.missed.total(), "added": full.added.total()},
        **scores("major"),
        "agreement": {agreement.upper(): scores(agreement) for agreement in get_args(Agreement) if scored.coders},
        "most_missed": _commonest(full.missed, names),
        "most_added": _commonest(full.added, names),
        "calibration_error": calibration_error(bins),
        "calibration": [part._asdict() for part in bins],
        "precision_recall": [point._asdict() for point in precision_recall_curve(labelled, rounded)],
    }


def describe(figures: Mapping[str, Any]) -> str:
    lines = [
        "{records:,} records: {found:,} codes found, {missed:,} missed, {added:,} added.".format(
            records=figures["records"], **figures["codes"]
        )
    ]
    if figures["labelled_but_not_coded"]:
        lines.append(f"Left out: {figures['labelled_but_not_coded']:,} labelled records that were not coded.")
    if figures["coded_but_not_labelled"]:
        lines.append(f"Left out: {figures['coded_but_not_labelled']:,} coded records that have no label.")
    for agreement, scores in (figures["agreement"] or {"": figures}).items():
        lines += ["", f"{agreement:<25}precision  recall     F1"]
        lines += [
            f"{level.replace('_', ' ') + ', ' + mean:<25}" + "{precision:9.3f}{recall:8.3f}{f1:7.3f}".format(**values)
            for level in _LEVELS
            for mean, values in scores[level].items()
        ]
    if figures["coders"]:
        lines += ["", f"Coders: {figures['coders']}. All other figures use MAJOR."]
    lines += ["", f"Calibration error: {figures['calibration_error']:.3f}"]
    for title, errors in (("Most often missed", figures["most_missed"]), ("Most often added", figures["most_added"])):
        if errors:
            lines += ["", title, *(f"{e['records']:>6}  {e['icd10']:<6} {e['name'] or ''}".rstrip() for e in errors)]
    return "\n".join(lines)


def _predictions(codes: Iterable[Mapping[str, Any]], labelled: Mapping[str, Set[str]]) -> Predictions:
    predicted: dict[str, dict[str, float]] = {record_id: {} for record_id in labelled}
    for row in codes:
        if (given := predicted.get(row["record_id"])) is not None:
            # Hospitals record either half of a dagger-asterisk pair, or both.
            for code in {row["icd10"], row["icd10_secondary"]} & labelled[row["record_id"]] or {row["icd10"]}:
                given[code] = max(row["probability"], given.get(code, 0.0))
    return predicted


def _commonest(counts: Counter[str], names: Mapping[str, str]) -> list[dict[str, Any]]:
    ranked = sorted(counts, key=lambda code: (-counts[code], code))[:_ERRORS_LISTED]
    return [{"icd10": code, "name": names.get(code), "records": counts[code]} for code in ranked]
