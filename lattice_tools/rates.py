"""Classification rates, and estimates with their bootstrap intervals."""

import re
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Estimate:
    """A measured value, with its values on bootstrap samples of the images.

    It prints with its 95% interval. Two estimates that saw the same samples can be subtracted,
    which gives a paired difference.

    Parameters
    ----------
    value : float
        What was measured on the images themselves.
    draws : array of float
        What was measured on each bootstrap sample.

    Examples
    --------
    >>> ours, theirs = Estimate(80, [78, 80, 82]), Estimate(75, [74, 75, 76])
    >>> ours
    80.0 (78.1 to 81.9)
    >>> f"{ours - theirs:+.0f}"
    '+5 (+4 to +6)'
    """

    def __init__(self, value: float, draws: ArrayLike) -> None:
        self.value, self.draws = float(value), np.asarray(draws, float)
        self.low, self.high = np.percentile(self.draws, [2.5, 97.5]).tolist()

    @classmethod
    def at_equal_error(cls, truth: ArrayLike, scores: ArrayLike) -> Self:
        """Estimate `equal_error_rate`."""
        return cls(equal_error_rate(truth, scores), resampled_rates(truth, scores))

    @classmethod
    def balanced(cls, right: ArrayLike, labels: ArrayLike, draws: int = 2000) -> Self:
        """Estimate the mean per-class rate in per cent, from which images were named rightly."""
        hits, classes, random = (
            100.0 * np.asarray(right),
            np.asarray(labels),
            np.random.default_rng(0),
        )
        groups = [hits[classes == label] for label in np.unique(classes)]
        return cls.mean(
            cls(group.mean(), random.choice(group, (draws, len(group))).mean(axis=1))
            for group in groups
        )

    @classmethod
    def mean(cls, estimates: Iterable["Estimate"]) -> Self:
        """Average some estimates, sample by sample."""
        values, draws = zip(*((each.value, each.draws) for each in estimates))
        return cls(float(np.mean(values)), np.mean(draws, axis=0))

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.draws - other.draws)

    def __format__(self, form: str) -> str:
        form = re.sub(r"^([+ -]?)z?", r"\1z", form or ".1f")  # the z keeps a minus off a zero
        value, low, high = (format(x, form) for x in (self.value, self.low, self.high))
        return f"{value} ({low} to {high})".replace("-", "−")

    def __repr__(self) -> str:
        return format(self)


def equal_error_rate(truth: ArrayLike, scores: ArrayLike) -> float:
    """Return the percentage classified correctly at the threshold where both classes err equally.

    ``truth`` is true for the positives, which should score high. Where no threshold gives equal
    errors, the ROC curve is interpolated linearly.
    """
    positive, ranks = _checked(truth, scores)
    return float(_rates(ranks[None, positive], ranks[None, ~positive])[0])


def resampled_rates(
    truth: ArrayLike, scores: ArrayLike, seed: int = 0, draws: int = 2000
) -> NDArray[np.float64]:
    """Return `equal_error_rate` for bootstrap samples of the images, drawn within each class.

    The samples depend on ``truth`` and ``seed`` alone, so the difference of two methods' results
    is a paired bootstrap. The negatives are drawn first, so tasks that share them get the same.
    """
    positive, ranks = _checked(truth, scores)
    rng = np.random.default_rng(seed)
    no, yes = (rng.choice(ranks[side], (draws, side.sum())) for side in (~positive, positive))
    return _rates(yes, no)


def _checked(truth: ArrayLike, scores: ArrayLike) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    labels, values = np.asarray(truth), np.asarray(scores, float)
    if labels.ndim != 1 or labels.shape != values.shape or not np.isfinite(values).all():
        raise ValueError("expected one finite score for each label")
    if set(labels.tolist()) != {0, 1}:
        raise ValueError("the labels must be booleans, or 0 and 1, with at least one of each")
    return labels.astype(bool), np.unique(-values, return_inverse=True)[1] + 1


def _rates(yes: NDArray, no: NDArray) -> NDArray[np.float64]:
    """Walk along each row's ROC curve, best rank first, until hits and false alarms add up to 1."""
    rows, length = np.arange(len(yes)), max(yes.max(), no.max()) + 1

    def shares(ranks: NDArray) -> NDArray:
        counts = np.bincount((rows[:, None] * length + ranks).ravel(), minlength=len(rows) * length)
        return counts.reshape(-1, length).cumsum(axis=1) / ranks.shape[1]

    hits = shares(yes)
    both = hits + shares(no)
    end = (both >= 1).argmax(axis=1)
    before, after = (rows, end - 1), (rows, end)
    along = (1 - both[before]) / (both[after] - both[before])
    return 100 * (hits[before] + along * (hits[after] - hits[before]))
