"""How well a classifier's answers agree with the truth."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from scipy.special import ndtri

_BATCHES, _DRAWS = 20, 100


class Rate(NamedTuple):
    """A percentage with its 95% interval."""

    #: The percentage.
    value: float
    #: The lower end of the interval.
    low: float
    #: Its upper end.
    high: float

    @classmethod
    def of(cls, share: float, count: float) -> "Rate":
        """Take Wilson's interval, which stays wide when all of a few answers are right."""
        prior = ndtri(0.975) ** 2
        centre = (count * share + prior / 2) / (count + prior)
        margin = np.sqrt(prior * (count * share * (1 - share) + prior / 4)) / (count + prior)
        low, high = (
            np.clip(centre - margin, 0, share),
            np.clip(centre + margin, share, 1),
        )  # rounding
        return cls(100 * float(share), 100 * float(low), 100 * float(high))

    def __str__(self) -> str:
        return f"{self.value:.0f}% ({self.low:.0f} to {self.high:.0f})"


class Evaluation:
    """Rates, a confusion matrix and mistakes.

    Parameters
    ----------
    classes : sequence of labels
        The classes that could be answered.
    truth : array of int
        Each image's class, as an index into ``classes``.
    scores : array of shape (images, classes)
        Scores or probabilities. The highest is the answer. If all are equal there is none, which
        counts as a mistake.
    groups : array, optional
        Images with the same value, such as copies, are not independent. The intervals then widen
        to what resampling whole groups gives.

    Attributes
    ----------
    answers : ndarray of int
        Each image's answer, or -1.
    confusion : ndarray of int
        How many images of each class (row) got each answer (column).
    by_class : dict
        The `Rate` of each class that has images.
    balanced : Rate
        The mean of those rates: the balanced accuracy.
    chance : float
        What guessing would score.
    mistakes : ndarray of int
        The images with a wrong answer, the most confident first.

    Examples
    --------
    >>> result = Evaluation(["no", "yes"], [0, 0, 1], [[0.9, 0.1], [0.2, 0.8], [0.3, 0.7]])
    >>> print(result.balanced, result.mistakes)
    75% (24 to 97) [1]
    """

    def __init__(
        self,
        classes: Sequence[Any],
        truth: ArrayLike,
        scores: ArrayLike,
        groups: ArrayLike | None = None,
    ) -> None:
        self.classes, self.truth, self.scores = list(classes), np.asarray(truth), np.asarray(scores)
        self.answers = np.where(np.ptp(self.scores, axis=1) > 0, self.scores.argmax(axis=1), -1)
        table = np.zeros((len(classes), len(classes) + 1), int)
        np.add.at(table, (self.truth, self.answers), 1)
        self.confusion = table[:, :-1]

        present, members = np.unique(self.truth, return_inverse=True)
        right = self.answers == self.truth
        counts = np.bincount(members)
        shares = np.bincount(members, right) / counts
        rates = [Rate.of(*x) for x in zip(shares, counts)]
        rates.append(Rate.of(shares.mean(), len(present) ** 2 / np.sum(1 / counts)))
        if groups is not None and len(np.unique(groups)) < len(right):
            lows, highs = _resampled(members, right, np.asarray(groups))
            rates = [
                Rate(x.value, min(x.low, low), max(x.high, high))
                for x, low, high in zip(rates, lows.tolist(), highs.tolist())
            ]
        self.by_class = {self.classes[n]: rate for n, rate in zip(present, rates)}
        self.balanced = rates[-1]
        self.chance = 100 / len(classes)
        margins = self.scores.max(axis=1) - self.scores[np.arange(len(right)), self.truth]
        wrong = np.flatnonzero(~right)
        self.mistakes: NDArray[np.intp] = wrong[np.argsort(-margins[wrong], kind="stable")]


def _resampled(classes: NDArray, right: NDArray, groups: NDArray) -> tuple[NDArray, NDArray]:
    """Return the 95% bounds of each class's rate, and last of their mean, by a bootstrap of groups.

    Each draw gives every group a random weight (the Bayesian bootstrap). A few groups that are all
    right would still leave no doubt. So one unseen group of the usual size joins each draw: all
    wrong for the lower bound, and all right for the upper.
    """
    _, members = np.unique(groups, return_inverse=True)
    sizes, hits = (csr_array((x, (members, classes))) for x in (np.ones(len(right)), 1.0 * right))
    usual = (sizes**2).sum(axis=0) / sizes.sum(axis=0)
    random, count = np.random.default_rng(0), len(usual)
    lows: list[NDArray] = []
    highs: list[NDArray] = []
    for _ in range(_BATCHES):
        weights = random.exponential(size=(_DRAWS, sizes.shape[0]))
        total, correct = weights @ sizes, weights @ hits
        own = usual * random.exponential(size=(_DRAWS, count))
        shared = own * random.dirichlet(np.full(count, 1 / count), _DRAWS)  # one among all classes
        for bounds, gain in (lows, 0), (highs, 1):
            each, together = ((correct + gain * x) / (total + x) for x in (own, shared))
            bounds.append(np.column_stack([each, together.mean(axis=1)]))
    low, high = np.concatenate(lows), np.concatenate(highs)
    return 100 * np.percentile(low, 2.5, axis=0), 100 * np.percentile(high, 97.5, axis=0)
