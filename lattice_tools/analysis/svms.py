"""Support vector machines on the inner products of images' features, and their validation."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from ..estimators import svms


def folds(labels: ArrayLike, count: int = 5, seed: int = 0) -> Iterator[NDArray[np.bool_]]:
    """Yield masks that each keep all but one fold of the images for training.

    Every class is spread evenly over the folds. A class with few images makes fewer folds.
    """
    y = np.asarray(labels)
    smallest = np.unique(y, return_counts=True)[1].min()
    splitter = StratifiedKFold(min(count, smallest), shuffle=True, random_state=seed)
    for train, _ in splitter.split(y, y):
        yield np.isin(np.arange(len(y)), train)


def fit_svm(products: NDArray, truth: NDArray, train: NDArray, penalty: float) -> SVC:
    """Fit an SVM, with both classes weighing alike, to the images where ``train`` is true.

    ``products`` holds the inner products of all images, and ``truth`` the labels of all.
    """
    return svms.fit_svm(products[np.ix_(train, train)], truth[train], penalty)


def held_out_scores(products: NDArray, truth: NDArray, train: NDArray, penalty: float) -> NDArray:
    """Do `fit_svm`, and score the other images."""
    svm = fit_svm(products, truth, train, penalty)
    return svm.decision_function(products[np.ix_(~train, train)])
