"""Train a model on records that have been coded, and show the gain on records that it did not see.

Example: byomei train records.csv --labels labels.csv --out model --group-column patient_id

Then: byomei code new.csv --out results --model model
Exit status: 0 the model is in --out; 1 failed; 2 wrong usage; 3 it was worse, so the one in --out was kept.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from byomei.cli.code import NEEDS_ATTENTION, add_shared_option
from byomei.cli.coder_options import add_coder_options, load_coder
from byomei.cli.input_options import add_input_options
from byomei.errors import ByomeiError
from byomei.training.settings import PaperSettings, Settings

if TYPE_CHECKING:
    from byomei.coding.coder import Coder
    from byomei.spark.training import Outcome

_LISTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", metavar="INPUT", nargs="+", help="records, in any form that `byomei code` reads")
    add("--labels", metavar="FILE", action="append", required=True, help="record_id, icd10 and, optionally, name")
    add("--out", metavar="MODEL_DIR", required=True, help="local folder for the model")
    add_shared_option(parser)
    add = add_input_options(parser).add_argument
    add("--group-column", metavar="NAME", help="such as the patient's id; a group is never split by holding out")
    add("--updated-column", metavar="NAME", help="date or version number that shows a record's latest version")
    add = parser.add_argument_group("training").add_argument
    add("--recipe", choices=("default", "paper"), default="default", help="fine-tune --model, or follow the paper")
    for name, metavar, meaning in (
        ("held_out", "SHARE", "share of the groups to hold out"),
        ("epochs", "N", "most passes over the records"),
        ("seed", "N", "the same seed and data give the same model"),
        ("min_records", "N", "keep no word that is in fewer training records"),
        ("min_groups", "N", "keep no word that is in fewer groups"),
    ):
        default = getattr(Settings, name)
        option = f"--{name.replace('_', '-')}"
        add(option, metavar=metavar, type=type(default), default=default, help=f"{meaning} (default: {default})")
    add = parser.add_argument_group("the paper's recipe").add_argument
    add("--window", type=int, choices=(1, 3, 5), default=PaperSettings.window, help="words in an n-gram (default: 3)")
    add("--no-word-weights", action="store_true", help="weigh a name's words equally")
    add("--no-bigram-feature", action="store_true", help="leave out the 2-gram matching score")
    add_coder_options(parser)


def run(arguments: argparse.Namespace) -> int:
    settings = _settings(arguments)
    if "://" in arguments.out:
        raise ByomeiError("--out is a folder on the driver's own disk; copy the model elsewhere afterwards")

    from byomei.coding.devices import resolve_device
    from byomei.spark.incoming import RecordLayout
    from byomei.spark.session import start_session
    from byomei.spark.training import train_model
    from byomei.training.installing import holds_model

    def load(folder: Path) -> "Coder":
        return load_coder(argparse.Namespace(**vars(arguments) | {"model": folder}), device="cpu")

    out = Path(arguments.out).resolve()
    holds_model(out)
    resolve_device(arguments.device)
    start = load_coder(arguments, device="cpu")
    group = [arguments.group_column] if arguments.group_column else []
    layout = RecordLayout(
        arguments.id_column, arguments.text_column, arguments.updated_column, group, arguments.encoding
    )
    outcome = train_model(
        start_session("byomei train"),
        arguments.inputs,
        arguments.labels,
        out,
        start,
        load,
        layout,
        settings,
        device=arguments.device,
        shared=arguments.shared,
    )
    print("\n".join([*_describe_data(outcome), *_describe_model(outcome, arguments.out)]))
    return NEEDS_ATTENTION if outcome.kept_model_id not in (None, outcome.model.model_id) else 0


def _settings(arguments: argparse.Namespace) -> Settings:
    paper = PaperSettings(arguments.window, not arguments.no_word_weights, not arguments.no_bigram_feature)
    if arguments.recipe != "paper" and paper != PaperSettings():
        raise ByomeiError("--window, --no-word-weights and --no-bigram-feature need --recipe paper")
    names = ("seed", "held_out", "epochs", "min_records", "min_groups", "threshold")
    given = {name: getattr(arguments, name) for name in names}
    return Settings(**given, paper=paper if arguments.recipe == "paper" else None)


def _describe_data(outcome: "Outcome") -> list[str]:
    card = outcome.model.card
    data = card["data"]
    lines = [
        "Records:   {training:,} trained on; held out: {tuning:,} to tune, {test:,} to test".format(**data["records"]),
        *(f"Left out:  {count:,} ({reason})" for reason, count in data["left_out"].items()),
        *(f"Not read:  {file}: not a kind of file that byomei reads" for file in outcome.unread_files[:_LISTED]),
        f"Catalogue: {card['catalogue_edition']}",
    ]
    if unknown := [f"{code} ({count:,})" for code, count in data["codes_not_in_catalogue"].items()]:
        lines.append(f"Unknown:   labels not in the catalogue, so neither learned nor scored: {', '.join(unknown)}")
    learned = card.get("learned_terms", [])
    lines += ["Learned:   {term} is {code} ({records:,} records)".format(**term) for term in learned[:_LISTED]]
    return lines + [f"Learned:   {len(learned) - _LISTED:,} more terms; see model.json"] * (len(learned) > _LISTED)


def _describe_model(outcome: "Outcome", out: str) -> list[str]:
    model = outcome.model
    lines = [f"Fitted:    best epoch {model.card['best_epoch']}, threshold {model.threshold:g}", ""]
    lines.append(f"{'test records':<14}precision  recall     F1")
    lines += [
        f"{name:<14}" + "{precision:9.3f}{recall:8.3f}{f1:7.3f}".format(**scores)
        for name, scores in model.card["figures"].items()
    ]
    lines.append("")
    if outcome.kept_model_id:
        return [*lines, f"{outcome.objection}. Not replaced: model {outcome.kept_model_id} is still in {out}"]
    if outcome.objection:
        lines.append(f"{outcome.objection}. It replaces nothing, so it is written all the same.")
    return [*lines, f"Model {model.model_id} is in {out}"]
