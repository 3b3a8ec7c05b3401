"""The training job: read, hold out, fit, compare, and install the model unless it is worse."""

import importlib.metadata
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from pyspark.sql import SparkSession

from byomei.coding.coder import Coder
from byomei.coding.devices import resolve_device
from byomei.coding.model import Model
from byomei.coding.paper_model import PaperModel, WordedNames
from byomei.errors import ByomeiError
from byomei.spark.failures import one_line_failures
from byomei.spark.incoming import RecordLayout
from byomei.spark.training_records import TrainingRecords
from byomei.spark.training_terms import learn_local_terms
from byomei.spark.training_word2vec import word_vectors
from byomei.training.checked_labels import CheckedLabels, read_names
from byomei.training.comparison import AFTER, BEFORE, EXISTING, compare, objection
from byomei.training.epochs import report
from byomei.training.fine_tuning import FineTuner
from byomei.training.installing import holds_model, install
from byomei.training.labels import read_labels
from byomei.training.paper_fitting import PaperFitter, initial_model
from byomei.training.settings import Settings
from byomei.training.shards import Side

# Loads the model in a folder, with the run's catalogue and other options.
LoadCoder = Callable[[Path], Coder]


@dataclass(frozen=True)
class Outcome:
    model: Model | PaperModel
    # Why the model is no improvement, if it is none.
    objection: str | None
    # The model that is still in the folder, if the new one was not written.
    kept_model_id: str | None
    unread_files: list[str]


def train_model(
    spark: SparkSession,
    inputs: Sequence[str],
    label_files: Sequence[str],
    out: Path,
    start: Coder,
    load: LoadCoder,
    layout: RecordLayout,
    settings: Settings,
    *,
    device: str = "auto",
    shared: bool = False,
) -> Outcome:
    """Trains from `start`. The one column that `layout` may keep is the group's."""
    if not settings.paper and start.setup.paper:
        raise ByomeiError("--model is of the paper's recipe, which the default recipe cannot start from")
    coders = {BEFORE: start} | ({EXISTING: load(out)} if holds_model(out) else {})
    labels = read_labels(*label_files, id_column=layout.id_column)
    names = read_names(label_files, layout.id_column) if settings.paper else {}
    checked = CheckedLabels(labels.codes(), start.catalogue.codes, names)
    if not any(codes & checked.known for codes in checked.codes.values()):
        examples = f" (such as {', '.join(list(checked.unknown())[:5])})" * bool(checked.unknown())
        raise ByomeiError(f"{labels.source} has no code that is in the catalogue{examples}")

    with one_line_failures(), ExitStack() as cleanup:
        scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="byomei-model-")))
        records = TrainingRecords(spark, inputs, layout, device, cleanup)
        cleanup.callback(records.release)
        records.split(labels, checked, settings)
        report(
            "Records: {training:,} to train on, {tuning:,} to tune on, {test:,} to test on".format_map(records.counts)
        )
        place = resolve_device(device)
        model = (
            _fit_paper(records, start, settings, place)
            if settings.paper
            else _fine_tune(records, start, load, scratch, settings, place)
        )
        model.threshold = model.threshold if settings.threshold is None else settings.threshold
        model.save(scratch)
        report("Coding the test records")
        coders[AFTER] = load(scratch)
        figures = compare({name: coder.to(device) for name, coder in coders.items()}, records.shards(Side.TEST))
        model.card |= _card(records, checked, start, layout, settings)
        model.card["figures"] = {name: scores._asdict() for name, scores in figures.items()}
        model.save(scratch)
        reason = objection(figures)
        kept = coders[EXISTING].model_id if reason and EXISTING in coders else None
        if not kept:
            install(scratch, out, shared)
    return Outcome(model, reason, kept, records.unread_files)


def _fine_tune(
    records: TrainingRecords, start: Coder, load: LoadCoder, scratch: Path, settings: Settings, device: torch.device
) -> Model:
    report("Looking for local terms")
    learned = learn_local_terms(records, start, settings)
    first = start.setup.model
    model = replace(first, local_terms=dict(sorted((first.local_terms | {t.term: t.code for t in learned}).items())))
    coder = start
    if model.local_terms != first.local_terms:
        model.save(scratch)
        coder = load(scratch)
    report("Mining hard negatives")
    model.decision, model.threshold, epoch = FineTuner(coder, learned, records.over, settings, device).fit()
    model.card = {"best_epoch": epoch, "learned_terms": [term._asdict() for term in learned]}
    model.card |= {key: first.card[key] for key in first.card.keys() & {"credit"}}
    return model


def _fit_paper(records: TrainingRecords, start: Coder, settings: Settings, device: torch.device) -> PaperModel:
    assert settings.paper
    report("Training word2vec")
    names = WordedNames(start.catalogue.entries)
    model = initial_model(names, word_vectors(records.training_text(), settings), settings.paper, settings.seed)
    _, epoch = PaperFitter(names, records.over, settings, device).fit(model)
    model.card = {"best_epoch": epoch}
    return model


def _card(
    records: TrainingRecords, labels: CheckedLabels, start: Coder, layout: RecordLayout, settings: Settings
) -> dict[str, Any]:
    return {
        "byomei_version": importlib.metadata.version("byomei"),
        "starting_model": start.model_id,
        "catalogue_edition": start.catalogue.edition,
        "settings": asdict(settings) | {"group_column": next(iter(layout.kept_columns), None)},
        "data": {
            "records": records.counts,
            "left_out": dict(sorted(records.left_out.items())),
            "labels": sum(map(len, labels.codes.values())),
            "codes_not_in_catalogue": labels.unknown(),
        },
    }
