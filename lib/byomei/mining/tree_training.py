"""Fitting the thesis's decision tree (3.2.8)."""

from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from byomei.errors import ByomeiError
from byomei.mining.candidates import Candidate
from byomei.mining.corpus import Corpus
from byomei.mining.settings import Settings
from byomei.mining.tree import TREE_FEATURES, Node, Tree, feature_value


def labelled_candidates(
    corpus: Corpus, known: Mapping[str, set[str]], settings: Settings
) -> tuple[list[Candidate], np.ndarray]:
    """The candidates that pass the filter, and whether each is known to be right.

    A term none of whose candidates is listed is left out: its text often holds another valid translation.
    """
    proposed = corpus.propose(Tree(corpus.language.code, settings, root={}))
    candidates = [
        candidate
        for key, found in proposed.items()
        if any(candidate.candidate_key in known.get(key, ()) for candidate in found)
        for candidate in found
    ]
    return candidates, np.array([candidate.candidate_key in known[candidate.term_key] for candidate in candidates])


def feature_matrix(candidates: Sequence[Candidate], features: Sequence[str]) -> np.ndarray:
    return np.array([[feature_value(candidate, name) for name in features] for candidate in candidates])


def new_classifier() -> DecisionTreeClassifier:
    """Table 4-1. scikit-learn has neither gain ratio nor pessimistic pruning: entropy and cost-complexity stand in."""
    return DecisionTreeClassifier(
        criterion="entropy",
        min_samples_split=4,
        min_samples_leaf=2,
        max_depth=20,
        ccp_alpha=0.006,
        class_weight="balanced",
        random_state=0,
    )


def train_tree(corpus: Corpus, known: Mapping[str, set[str]], settings: Settings) -> Node:
    candidates, right = labelled_candidates(corpus, known, settings)
    if not right.any():
        raise ByomeiError("none of the known translations stands beside its term in the snippets")
    classifier = new_classifier().fit(feature_matrix(candidates, TREE_FEATURES), right)
    tree = classifier.tree_

    def node(index: int) -> Node:
        if tree.children_left[index] < 0:
            return {
                "probability": round(float(tree.value[index, 0, -1]), 4),
                "examples": int(tree.n_node_samples[index]),
            }
        return {
            "feature": TREE_FEATURES[tree.feature[index]],
            "at_most": float(tree.threshold[index]),
            "then": node(tree.children_left[index]),
            "otherwise": node(tree.children_right[index]),
        }

    return node(0)
