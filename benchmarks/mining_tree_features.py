"""The thesis's search over the decision tree's features (its Table 4-2), on the training terms.

    python benchmarks/mining_tree_features.py [--language zh] [--folds 10]

Frequencies and distances are always used. A term's candidates all fall in one fold.
"""

import argparse
from itertools import combinations

from mining_selectors import training_data
from sklearn.metrics import accuracy_score, confusion_matrix, precision_recall_fscore_support
from sklearn.model_selection import GroupKFold, cross_val_predict

from byomei.mining.settings import LANGUAGES, Settings
from byomei.mining.tree import ADVANCED_FEATURES, BASIC_FEATURES
from byomei.mining.tree_training import feature_matrix, labelled_candidates, new_classifier

LETTERS = dict(zip("ABCDEF", ADVANCED_FEATURES, strict=True))


def search(language, folds):
    candidates, right = labelled_candidates(*training_data(language), Settings())
    terms = [candidate.term_key for candidate in candidates]
    for letters in (chosen for size in range(1, len(LETTERS) + 1) for chosen in combinations(LETTERS, size)):
        matrix = feature_matrix(candidates, [*BASIC_FEATURES, *map(LETTERS.get, letters)])
        predicted = cross_val_predict(new_classifier(), matrix, right, groups=terms, cv=GroupKFold(folds))
        tn, fp, fn, tp = confusion_matrix(right, predicted).ravel()
        precision, recall, f_measure, _ = precision_recall_fscore_support(right, predicted, average="binary")
        yield "".join(letters), tp, fp, fn, tn, precision, recall, accuracy_score(right, predicted), f_measure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--language", choices=LANGUAGES, default="zh")
    parser.add_argument("--folds", type=int, default=10)
    arguments = parser.parse_args()
    print(", ".join(f"{letter} = {name}" for letter, name in LETTERS.items()))
    print("| features | TP | FP | FN | TN | precision | recall | accuracy | F-measure |")
    for row in sorted(search(arguments.language, arguments.folds), key=lambda row: -row[-1]):
        print("| {} | {} | {} | {} | {} | {:.2f} | {:.2f} | {:.2f} | {:.2f} |".format(*row))
