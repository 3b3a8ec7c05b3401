"""The thresholds of every method. The thesis's own values are the defaults of its methods."""

import argparse
from dataclasses import dataclass, field, fields
from typing import Any

from byomei.errors import ByomeiError

METHODS = ("aligned", "tree", "lcs", "length-cooccurrence")
LANGUAGES = ("zh", "ja")


def _setting(default: float, least: float, most: float, purpose: str) -> Any:
    return field(default=default, metadata={"range": (least, most), "help": purpose})


@dataclass(frozen=True)
class Settings:
    threshold: float = _setting(0.4, 0, 1, "aligned, tree: least probability of an answer")
    sample: int = _setting(100, 1, 1000, "places of one term that are read")
    window: int = _setting(20, 1, 50, "length-cooccurrence: characters taken on each side of the term")
    alpha: float = _setting(0.25, 0, 1, "length-cooccurrence: weight of length against frequency")
    shortlist: int = _setting(10, 1, 1000, "length-cooccurrence: best-ranked substrings kept")
    search_distance: int = _setting(
        8, 0, 30, "lcs, tree: most symbols and words between the term and a native character"
    )
    min_frequency: int = _setting(2, 1, 1000, "lcs: least frequency of a candidate")
    cooccurrence: int = _setting(10, 1, 1000, "lcs: frequency above which a candidate wins outright")
    rank_share: float = _setting(0.7, 0.01, 1, "tree: share of the frequency ranks that is kept")
    measure: str = field(
        default="lift",
        metadata={"choices": ("lift", "conviction", "lowest-conviction"), "help": "lcs: what chooses otherwise"},
    )

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, option = getattr(self, setting.name), _option(setting.name)
            if choices := setting.metadata.get("choices"):
                if value not in choices:
                    raise ByomeiError(f"{option} must be one of {', '.join(choices)}")
            elif not setting.metadata["range"][0] <= value <= setting.metadata["range"][1]:
                raise ByomeiError("{} must lie between {} and {}".format(option, *setting.metadata["range"]))

    @classmethod
    def add_options(cls, parser: argparse.ArgumentParser) -> None:
        group = parser.add_argument_group("thresholds")
        for setting in fields(cls):
            group.add_argument(
                _option(setting.name),
                type=type(setting.default),
                default=setting.default,
                choices=setting.metadata.get("choices"),
                help=f"{setting.metadata['help']} (default: %(default)s)",
            )

    @classmethod
    def from_options(cls, arguments: argparse.Namespace) -> "Settings":
        return cls(**{setting.name: getattr(arguments, setting.name) for setting in fields(cls)})


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")
