"""A head: the linear rule that turns a bag of words into a score for each class."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lattice_core._base.checks import positive_number

from ..vocabulary import Bag
from .linear import Features, Weights
from .pyramid import Level
from .windows import REGIONS, Pooling, pooled


@dataclass(frozen=True)
class Head:
    """The SVMs of a classifier, and how their scores are pooled and calibrated.

    Parameters
    ----------
    weights : Weights
        The SVMs' weights. The one SVM of two classes is positive for the second.
    intercept : float32 array of shape (SVMs,)
        What each SVM adds to its score.
    drift : float32 array of shape (SVMs,)
        How much higher it scores from every second patch than from all.
    pooling : Pooling
        Whether to score the whole image, its highest windows or its lowest.
    slope : float or None
        What scores are multiplied by to give log odds. None if that is not known.
    kernel_weights : dict
        The weight that shape, fine texture, colour and each level of the pyramid were given.
    """

    weights: Weights
    intercept: NDArray[np.float32]
    drift: NDArray[np.float32]
    pooling: Pooling
    slope: float | None
    kernel_weights: dict[str, float]

    @property
    def coef(self) -> NDArray[np.float32]:
        """The weight of each word of the bag (column) in each SVM (row)."""
        return self.weights.words

    @property
    def regions(self) -> int:
        """The number of regions along each side of a picture that its words must be counted in."""
        return 1 if self.pooling is Pooling.WHOLE and not self.weights.levels else REGIONS

    def offset(self, stride: int) -> NDArray[np.float32]:
        """Return what each SVM adds to its score at a stride."""
        return self.intercept if stride == 1 else self.intercept - self.drift

    def features(self, bag: Bag, levels: Mapping[str, Level], damping: str) -> Features:
        """Return an image's features, on those of the ``levels`` that this head weighs."""
        return Features.of(bag, {name: levels[name] for name in self.weights.levels}, damping)

    def scores(self, features: Features, stride: int = 1) -> NDArray[np.float64]:
        """Return each SVM's score."""
        return pooled(self.weights.scores(features), self.pooling) + self.offset(stride)

    def svm_of(self, index: int) -> tuple[int, int]:
        """Return the SVM that judges a class, and the sign of the scores that speak for it."""
        return (0, 2 * index - 1) if len(self.coef) == 1 else (index, 1)

    def silenced(self) -> "Head":
        """Return a head that scores every image 0."""
        zeros = np.zeros_like(self.intercept)
        return replace(
            self, weights=Weights(np.zeros_like(self.coef)), intercept=zeros, drift=zeros
        )

    def check(self, svms: int, words: int, levels: Mapping[str, Level]) -> None:
        """Raise ValueError unless a head from a file is fit for use."""
        shaped = [(self.coef, (svms, words)), (self.intercept, (svms,)), (self.drift, (svms,))]
        shaped += [(own, (svms, levels[name].width)) for name, own in self.weights.levels.items()]
        for weights, shape in shaped:
            if weights.dtype != np.float32 or weights.shape != shape:
                raise ValueError(f"the SVM's weights must be float32 of shape {shape}")
            if not np.isfinite(weights).all():
                raise ValueError("the SVM's weights must be finite")
        if self.slope is not None:
            positive_number("a head's slope", self.slope)
        for part, weight in self.kernel_weights.items():
            positive_number(f"the weight of {part}", weight)


def map_order(classes: int, background: int | None) -> list[int]:
    """List the classes as a localizer numbers them: of two, the background comes first."""
    return [1, 0] if (classes, background) == (2, 1) else list(range(classes))


def by_class(scores: NDArray) -> NDArray:
    """Give two classes a column each, like more classes."""
    return np.concatenate([-scores / 2, scores / 2], axis=-1) if scores.shape[-1] == 1 else scores


def probabilities(scores: NDArray, slopes: NDArray) -> NDArray[np.float64]:
    """Return the softmax of each image's (row) scores, times its slope."""
    logits = by_class(scores) * slopes[:, None]
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
