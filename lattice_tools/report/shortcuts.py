"""How well an image's size, border, file or the like predicts its class, all alone."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression

from lattice_core.parallel import imap

from ..estimators.heads import by_class
from ..estimators.svms import fit_svm
from ..evaluation import Evaluation, Rate
from .collection import Collection

#: A function of the training rows, their labels and the test rows that scores each class.
Guesser = Callable[[NDArray, NDArray, NDArray], NDArray]

_PROBE_PENALTY = 30  # C, which must be large for features of length 1


class Shortcut(NamedTuple):
    """What one baseline gives on the report's folds."""

    #: The balanced accuracy among all classes.
    rate: Rate
    #: For each class, the percentage of its images that are found, and of the others that are
    #: wrongly taken for it.
    classes: dict[str, tuple[Rate, float]]


def shortcuts(data: Collection) -> dict[str, Shortcut]:
    """Classify by each of six clues alone. Colour is left out if no image has any."""
    if not data.splits:
        return {}
    measures, shapes = [data.measures[row] for row in data.rows], data.shapes[data.rows]
    _, encodings = np.unique([x.encoding for x in measures], return_inverse=True)
    files = [np.eye(encodings.max() + 1)[encodings], np.array([x.compression for x in measures])]
    guessers = {
        "the file format": by_trees(np.column_stack(files)),
        "size": by_trees(np.column_stack([shapes, shapes[:, 0] / shapes[:, 1]])),
        "the border": by_trees(np.array([x.border for x in measures])),
        "sharpness": by_trees(np.array([x.sharpness for x in measures])),
        "brightness": by_trees(np.array([x.brightness for x in measures])),
    }
    if data.coloured.any():
        guessers["colour"] = by_svm(data.colour_gram(data.rows))
    with many_classes_allowed():
        results = imap(lambda x: score(data, x, data.splits), guessers.values(), label="shortcuts")
        return {name: Shortcut(x.balanced, _by_class(x)) for name, x in zip(guessers, results)}


@contextmanager
def many_classes_allowed() -> Iterator[None]:
    """Keep scikit-learn from warning, at every fit, that many small classes look like numbers."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes", UserWarning)
        yield


def by_trees(features: NDArray) -> Guesser:
    """Guess from a few numbers an image, by a small forest."""

    def guess(train: NDArray, labels: NDArray, test: NDArray) -> NDArray:
        leaf = 1 + np.bincount(labels).min() // 20
        forest = ExtraTreesClassifier(50, min_samples_leaf=leaf, class_weight="balanced")
        with config_context(skip_parameter_validation=True):  # which costs more than the trees
            forest.set_params(random_state=0).fit(features[train], labels)
        chances = forest.predict_proba(features[test])
        return chances + 1e-9 * np.arange(chances.shape[1])  # a tie has no luck: the last wins

    return guess


def by_svm(gram: NDArray) -> Guesser:
    """Guess from the Gram matrix of the images' features."""

    def guess(train: NDArray, labels: NDArray, test: NDArray) -> NDArray:
        svm = fit_svm(gram[np.ix_(train, train)], labels, penalty=10)
        return by_class(svm.decision_function(gram[np.ix_(test, train)]).reshape(len(test), -1))

    return guess


def by_logistic_regression(features: NDArray) -> Guesser:
    """Give each class a probability, from features of length 1."""

    def guess(train: NDArray, labels: NDArray, test: NDArray) -> NDArray:
        model = LogisticRegression(C=_PROBE_PENALTY, class_weight="balanced", max_iter=1000)
        return model.fit(features[train], labels).predict_proba(features[test])

    return guess


def score(data: Collection, guess: Guesser, splits: list) -> Evaluation:
    """Pool a guesser's answers on the test side of each split."""
    labels, tested = data.targets, np.concatenate([test for _, test in splits])
    scores = np.concatenate([guess(train, labels[train], test) for train, test in splits])
    return Evaluation(data.scored, labels[tested], scores, data.groups[data.rows][tested])


def _by_class(result: Evaluation) -> dict[str, tuple[Rate, float]]:
    found = {}
    for name, rate in result.by_class.items():
        number = result.classes.index(name)
        others = result.answers[result.truth != number]
        found[name] = rate, 100 * float(np.mean(others == number))
    return found
