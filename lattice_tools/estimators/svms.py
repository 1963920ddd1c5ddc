"""Support vector machines on Gram matrices, one for each class against the rest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC

from .bags import Bags, KernelWeights
from .calibration import targets


class Svms(NamedTuple):
    """Linear SVMs on the features of words. Two classes have one, and more have one each."""

    #: The weight of each word (column) in each SVM (row).
    coef: NDArray[np.float32]
    #: What each SVM adds to its score.
    intercept: NDArray[np.float32]


def fit_svm(gram: NDArray, truth: NDArray, penalty: float) -> SVC:
    """Fit an SVM to the Gram matrix of some images, with all classes weighing alike."""
    return SVC(C=penalty, kernel="precomputed", class_weight="balanced").fit(gram, truth)


def leave_one_out(gram: NDArray, labels: NDArray, groups: NDArray, penalty: float) -> NDArray:
    """Score each image by a least-squares SVM that was fitted to all the other groups.

    One inverse gives every such score exactly, for all classes at once.
    """
    wanted = 2.0 * targets(labels) - 1
    inverse = np.linalg.inv(gram + 1 + np.eye(len(labels)) / penalty)
    duals = inverse @ wanted
    residuals = duals / np.diag(inverse)[:, None]
    names, sizes = np.unique(groups, return_counts=True)
    for name in names[sizes > 1]:
        own = np.flatnonzero(groups == name)
        residuals[own] = np.linalg.solve(inverse[np.ix_(own, own)], duals[own])
    return wanted - residuals


def fit_svms(
    bags: Bags, mixtures: Sequence[KernelWeights], rows: NDArray, labels: NDArray, penalty: float
) -> list[Svms]:
    """Fit the SVMs of each mixture of Gram matrices to some images."""
    wanted = targets(labels).T
    duals = np.zeros((len(mixtures), len(wanted), bags.count))
    intercepts = np.zeros((len(mixtures), len(wanted)), np.float32)
    for mixture, weights in enumerate(mixtures):
        gram = bags.gram(weights, rows)
        for number, truth in enumerate(wanted):
            # The first image is always a positive, so that names do not steer the solver.
            svm = fit_svm(gram, truth == truth[0], penalty)
            sign = 1 if truth[0] else -1
            duals[mixture, number, rows[svm.support_]] = sign * svm.dual_coef_[0]
            intercepts[mixture, number] = sign * svm.intercept_[0]
    return list(map(Svms, bags.primal(mixtures, duals), intercepts))
