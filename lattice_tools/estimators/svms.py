"""Support vector machines on Gram matrices, one for each class against the rest.

A solver gives *duals*: a weight for each image (row) in each SVM (column). `Bags.primal` turns
those into weights of words.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from .calibration import targets

if TYPE_CHECKING:
    from sklearn.svm import SVC

_LEAST_RIDGE = 1e-5  # outweighs the rounding in a Gram matrix, whatever the penalty


def fit_svm(gram: NDArray, truth: NDArray, penalty: float) -> "SVC":
    """Fit an SVM with the usual hinge loss, and with all classes weighing alike."""
    from sklearn.svm import SVC  # slow to import

    return SVC(C=penalty, kernel="precomputed", class_weight="balanced").fit(gram, truth)


def hinge_duals(gram: NDArray, labels: NDArray, penalty: float) -> tuple[NDArray, NDArray]:
    """Return the duals and the intercepts of `fit_svm` for each class."""
    wanted = targets(labels)
    duals, intercepts = np.zeros(wanted.shape), np.zeros(wanted.shape[1])
    for number, truth in enumerate(wanted.T):
        # The first image is always a positive, so that names do not steer the solver.
        svm = fit_svm(gram, truth == truth[0], penalty)
        sign = 1 if truth[0] else -1
        duals[svm.support_, number] = sign * svm.dual_coef_[0]
        intercepts[number] = sign * svm.intercept_[0]
    return duals, intercepts


class LeastSquares:
    """Least-squares SVMs: their scores should be 1 in a class and -1 outside, and not just beyond.

    That makes fitting one system of linear equations for all classes. Its solution also says
    exactly what would have been learnt without some of the images.

    Parameters
    ----------
    gram : float64 array
        The images' Gram matrix, which is overwritten.
    labels : array of int
        Their classes.
    penalty : float
        The weight of the squared errors against that of the squared weights.

    Attributes
    ----------
    duals : ndarray
        Those learnt from all images. An SVM's intercept is the sum of its duals.
    """

    def __init__(self, gram: NDArray[np.float64], labels: NDArray, penalty: float) -> None:
        gram += 1  # a constant feature, whose weight is the intercept
        gram[np.diag_indices_from(gram)] += max(1 / penalty, _LEAST_RIDGE)
        self._factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
        self._wanted = 2.0 * targets(labels) - 1
        self.duals = self._solve(self._wanted)

    def duals_from(self, train: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Return the duals that only the images in ``train`` would have given."""
        left_out = np.flatnonzero(~train)
        inverse = self._inverse(left_out)
        duals = self.duals - inverse @ np.linalg.solve(inverse[left_out], self.duals[left_out])
        duals[left_out] = 0  # as they are, but for rounding
        return duals

    def held_out_scores(self, groups: NDArray) -> NDArray[np.float64]:
        """Score each image by the SVMs that all the other groups would have given."""
        inverse = self._inverse(np.arange(len(groups)))
        residuals = self.duals / np.diag(inverse)[:, None]
        names, sizes = np.unique(groups, return_counts=True)
        for name in names[sizes > 1]:
            own = np.flatnonzero(groups == name)
            residuals[own] = np.linalg.solve(inverse[np.ix_(own, own)], self.duals[own])
        return self._wanted - residuals

    def _inverse(self, columns: NDArray) -> NDArray[np.float64]:
        """Return some columns of the inverse of the system's matrix."""
        units = np.zeros((len(self.duals), len(columns)), order="F")
        units[columns, np.arange(len(columns))] = 1
        return self._solve(units)

    def _solve(self, right: NDArray) -> NDArray[np.float64]:
        return cho_solve(self._factor, right, check_finite=False)
