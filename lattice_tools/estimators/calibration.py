"""From held-out scores to thresholds and probabilities."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from .heads import by_class

_SLOPES = 1e-3, 1e3


class Calibration(NamedTuple):
    """What makes scores into probabilities, and how good those are."""

    #: What to take off each SVM's score.
    thresholds: NDArray[np.float64]
    #: What to multiply the result by, before the softmax.
    slope: float
    #: Each image's part of the `loss`.
    losses: NDArray[np.float64]

    @property
    def loss(self) -> float:
        """The cross-entropy of the probabilities, with every class weighing alike."""
        return float(self.losses.sum())


def targets(labels: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Return which images (rows) each SVM (column) should say yes to. Two classes need only one."""
    own = labels[:, None] == np.arange(labels.max() + 1)
    return own[:, 1:] if own.shape[1] == 2 else own


def midpoints(scores: NDArray, labels: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return the point midway between each SVM's mean score in its class and outside."""
    wanted = targets(labels)
    return (scores.mean(axis=0, where=wanted) + scores.mean(axis=0, where=~wanted)) / 2


def calibrate(scores: NDArray, labels: NDArray[np.intp]) -> Calibration:
    """Fit thresholds, and one slope for all classes, to scores of images that were held out."""
    thresholds = midpoints(scores, labels)
    margins = by_class(scores - thresholds)
    count, classes = margins.shape
    # Label smoothing: so many right answers in a row still leave this chance of a wrong one.
    smoothing = 1 / (count + 2)
    wanted = np.where(np.eye(classes, dtype=bool)[labels], 1 - smoothing, smoothing / (classes - 1))
    wanted /= classes * np.bincount(labels)[labels, None]

    def losses(log_slope: float) -> NDArray[np.float64]:
        return -np.sum(wanted * log_softmax(np.exp(log_slope) * margins, axis=1), axis=1)

    best = minimize_scalar(lambda log_slope: losses(log_slope).sum(), bounds=np.log(_SLOPES))
    return Calibration(thresholds, float(np.exp(best.x)), losses(best.x))
