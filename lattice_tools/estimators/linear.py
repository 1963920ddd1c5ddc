"""An image's features, and the linear rule that scores them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_core._base.jit import kernel

from ..vocabulary import Bag
from .pyramid import DESIGNS, Level, LevelFeatures
from .windows import pooled_counts, window_features, windows_of

_BLOCK = 256  # words whose weights are gathered at once, few enough to stay in the cache


class Features(NamedTuple):
    """All that SVMs see of one image."""

    #: Its counts.
    bag: Bag
    #: The features of the bag's words (columns) in each window (row).
    windows: NDArray[np.float32]
    #: Those of each level of the pyramid, under its name.
    levels: dict[str, LevelFeatures]

    @classmethod
    def of(cls, bag: Bag, levels: Mapping[str, Level], damping: str) -> "Features":
        """Turn counts into features."""
        directed = bag.directed
        own = {name: x.features(directed, damping) for name, x in levels.items() if directed}
        return cls(bag, window_features(bag, damping), own)


@dataclass(frozen=True)
class Weights:
    """The weights of some linear SVMs. Two classes have one SVM, and more have one each.

    Parameters
    ----------
    words : float32 array of shape (SVMs, words)
        The weight of each word of the bag.
    levels : dict
        Likewise for the features of each level of the pyramid, under its name.
    """

    words: NDArray[np.float32]
    levels: dict[str, NDArray[np.float32]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Scoring reads a word's weights in all SVMs at once, so those must lie side by side.
        levels = {name: np.asfortranarray(own) for name, own in self.levels.items()}
        object.__setattr__(self, "words", np.asfortranarray(self.words))
        object.__setattr__(self, "levels", levels)

    def scores(self, features: Features) -> NDArray[np.float64]:
        """Return the score of each window (row) under each SVM (column), without intercepts.

        The levels of the pyramid see the whole image, and add the same to every window.
        """
        scores = _products(features.bag.words, features.windows, self.words.T)
        for name, weights in self.levels.items():
            own = features.levels[name]
            scores += _products(own.columns.ravel(), own.values.reshape(1, -1), weights.T)
        return scores

    def per_word(self, features: Features, svm: int, windows: NDArray) -> NDArray[np.float64]:
        """Return what each word of the bag adds to an SVM's mean score over some windows."""
        words = features.bag.words
        amounts = features.windows[windows].mean(axis=0, dtype=float) * self.words[svm, words]
        for name, weights in self.levels.items():
            own = features.levels[name]
            more = np.sum(own.values * weights[svm, own.columns], axis=1, dtype=float)
            np.add.at(amounts, np.searchsorted(words, own.words >> 1), more)
        return amounts

    def per_patch(self, features: Features, svm: int, windows: NDArray) -> NDArray[np.float32]:
        """Share that score out: each feature's part goes equally to the patches that it counts.

        The result is shaped (word, side, row of regions, column of regions), as for
        `Finder.deposit`. Its axes of sides and of regions have one entry where those are all alike.
        """
        bag = features.bag
        amounts = features.windows[windows] * self.words[svm, bag.words] / len(windows)
        if not self.levels and not windows.any():
            return (amounts[0] / bag.counts.sum(axis=(1, 2), dtype=np.float32))[:, None, None, None]
        shared = _shared(amounts.T, windows_of(bag)[windows], bag.counts)[:, None]
        if self.levels:
            shared = shared.repeat(2, axis=1)
        for name, weights in self.levels.items():
            own, design = features.levels[name], DESIGNS[name]
            rows = np.searchsorted(bag.words, own.words >> 1)
            more = _shared(own.values * weights[svm, own.columns], design.cells, own.counts)
            for side in [own.words & 1] if design.directed else [0, 1]:
                shared[rows, side] += more
        return shared


def _shared(amounts: NDArray, cells: NDArray, counts: NDArray) -> NDArray[np.float32]:
    """Given (word, cell) amounts, return what one patch of a word gets in each region."""
    patches = pooled_counts(counts, cells, weight=1).T
    return np.einsum("wc,cyx->wyx", amounts / np.maximum(patches, 1), cells, optimize=True)


@kernel(fastmath=True)
def _products(columns: NDArray, features: NDArray, weights: NDArray) -> NDArray:
    """Return ``features @ weights[columns]``. BLAS would start threads of its own for this."""
    out = np.zeros((len(features), weights.shape[1]))
    gathered = np.empty((weights.shape[1], _BLOCK), np.float32)
    for start in range(0, len(columns), _BLOCK):
        count = min(_BLOCK, len(columns) - start)
        for n in range(count):
            column = np.uint32(columns[start + n])
            for svm in range(len(gathered)):
                gathered[svm, n] = weights[column, svm]
        for row in range(len(features)):
            own = features[row, start:]
            for svm in range(len(gathered)):
                total = np.float32(0)
                for n in range(count):
                    total += own[n] * gathered[svm, n]
                out[row, svm] += total
    return out
