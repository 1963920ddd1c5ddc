"""The likeliest wrong labels: those to which a model that has not seen them gives little weight."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..evaluation import Evaluation

_DOUBTFUL = 0.25  # a doubtful label has less than this share of the probability of a mere guess


@dataclass(frozen=True)
class LabelCheck:
    """Held-out probabilities of the classes, for the images whose labels were checked."""

    #: The model that gave them, in words.
    model: str
    #: The rows of the images.
    rows: NDArray[np.intp]
    #: Its answers on them.
    result: Evaluation

    @property
    def label_scores(self) -> NDArray:
        """The probability of each image's own label."""
        return self.result.scores[np.arange(len(self.rows)), self.result.truth]

    @property
    def is_informed(self) -> bool:
        """Whether the model does better than guessing. If not, its doubts mean nothing."""
        return self.result.balanced.low > 100 / len(self.result.by_class)

    @property
    def doubtful(self) -> NDArray[np.intp]:
        """The places in ``rows`` of the doubtful labels, the least probable first."""
        count = np.sum(self.label_scores < self._threshold) if self.is_informed else 0
        return np.argsort(self.label_scores, kind="stable")[:count]

    @property
    def sensitivity(self) -> float:
        """The percentage of labels that would be doubtful if each were swapped for any other."""
        low = self.result.scores < self._threshold
        swapped = low.sum() - np.sum(self.label_scores < self._threshold)
        return float(100 * swapped / (low.size - len(low)))

    @property
    def _threshold(self) -> float:
        return _DOUBTFUL / len(self.result.classes)
