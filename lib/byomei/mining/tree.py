"""The thesis's second method: key-character boundaries, a rank filter and a decision tree (3.2)."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from byomei.errors import ByomeiError
from byomei.mining.boundaries import end_word_candidates, runs, unit_starts
from byomei.mining.candidates import Candidate, measure_cohesion
from byomei.mining.language import load_language
from byomei.mining.selector import check_selector
from byomei.mining.settings import Settings
from byomei.mining.sightings import Sighting

FORMAT_VERSION = 1
BASIC_FEATURES = ("frequency", "front_frequency", "back_frequency", "distance", "front_distance", "back_distance")
ADVANCED_FEATURES = ("scp", "lift", "conviction", "confidence", "support", "chi_square")
# Chi-square grows with the number of pages, so a tree that used it would not carry over to another corpus.
TREE_FEATURES = (*BASIC_FEATURES, *ADVANCED_FEATURES[:-1], "scpcd", "total_correlation")
_NEVER_SEEN = 99.0  # the distance on a side where the candidate never stands

# A leaf is {"probability", "examples"}. A split is {"feature", "at_most", "then", "otherwise"}.
Node = dict[str, Any]


@dataclass(frozen=True)
class Tree:
    name: ClassVar[str] = "tree"
    counts_pages: ClassVar[bool] = True

    language: str
    settings: Settings
    root: Node

    def propose(self, passages: Sequence[Sighting]) -> list[Candidate]:
        language = load_language(self.language)
        found = (run for one in passages for run in runs(one, language, self.settings.search_distance, mixed=True))
        candidates = rank_filter(end_word_candidates(found, unit_starts, language), self.settings.rank_share)
        measure_cohesion(candidates, passages, language)
        return candidates

    def choose(self, candidates: Sequence[Candidate]) -> Candidate | None:
        for candidate in candidates:
            node = self.root
            while "feature" in node:
                node = node["then" if feature_value(candidate, node["feature"]) <= node["at_most"] else "otherwise"]
            candidate.probability = node["probability"]
        best = max(candidates, key=lambda one: (one.probability, one.frequency, len(one.candidate_key)))
        return best if (best.probability or 0) >= self.settings.threshold else None


def feature_value(candidate: Candidate, name: str) -> float:
    value = getattr(candidate, name)
    return _NEVER_SEEN if value is None else value


def rank_filter(candidates: Sequence[Candidate], share: float) -> list[Candidate]:
    """The top share of the frequency ranks, and of those the ones that come nearest to the term (3.2.7)."""
    ranks = sorted({candidate.frequency for candidate in candidates}, reverse=True)
    kept = ranks[: math.ceil(share * len(ranks))]
    frequent = [candidate for candidate in candidates if candidate.frequency in kept]
    nearest = min((candidate.distance for candidate in frequent), default=0)
    # Distances are means, so those of one translation and its parts differ by a fraction.
    return [candidate for candidate in frequent if candidate.distance < nearest + 1]


def rules(node: Node, depth: int = 0) -> Iterator[str]:
    """The tree as indented lines."""
    indent = "  " * depth
    if "feature" not in node:
        yield f"{indent}right with probability {node['probability']:.2f} ({node['examples']} examples)"
        return
    for sign, branch in (("<=", "then"), (">", "otherwise")):
        yield f"{indent}if {node['feature']} {sign} {node['at_most']:.4g}:"
        yield from rules(node[branch], depth + 1)


def save_tree(root: Node, path: Path, language: str) -> None:
    document = {"format_version": FORMAT_VERSION, "language": language, "root": root}
    path.write_text(json.dumps(document, separators=(",", ":")) + "\n", encoding="utf-8")


def load_tree(path: Path, language: str) -> Node:
    try:
        document = json.loads(path.read_bytes())
        check_selector(path, document, language, FORMAT_VERSION)
        return document["root"]
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise ByomeiError(f"{path}: not a tree written by `byomei train-selector --method tree`") from error
