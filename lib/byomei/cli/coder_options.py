"""The options that choose a coder, shared by every command that loads one."""

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from byomei.coding.coder import Coder


def add_coder_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("coder")
    add = group.add_argument
    add("--catalogue", metavar="FILE", help="claims master, MEDIS master, or a table of name and icd10")
    add("--synonyms", metavar="FILE", action="append", help="your own terms, or a Japanese translations table")
    add("--modifiers", metavar="FILE", help="modifier master (修飾語マスター), to fill modifier_codes")
    add("--cues", metavar="FILE", help="TOML file of further headings and status cues")
    add("--rules", metavar="FILE", help="table of further rules that make a code more specific")
    add("--model", metavar="DIR", help="a folder written by `byomei train` (default: the shipped model)")
    add("--threshold", type=float, help="least probability of a code (default: the model's own)")
    add("--device", default="auto", help="auto, cpu, cuda or cuda:N (default: auto)")
    add("--exhaustive", action="store_true", help="score every name instead of the index's candidates; slow")


def load_coder(arguments: argparse.Namespace, device: str | None = None) -> "Coder":
    """`device` overrides the option, for a driver that only prepares the coder for its executors."""
    from byomei.coding.coder import Coder

    return Coder.load(
        catalogue=arguments.catalogue,
        synonyms=arguments.synonyms,
        modifiers=arguments.modifiers,
        cues=arguments.cues,
        rules=arguments.rules,
        model=arguments.model,
        threshold=arguments.threshold,
        device=device or arguments.device,
        exhaustive=arguments.exhaustive,
    )
