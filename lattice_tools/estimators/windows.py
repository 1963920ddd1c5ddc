"""Scoring an image by its best windows, to find an object that fills little of it."""

from enum import IntEnum
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from ..vocabulary import Bag
from .features import word_features

#: An image is cut into this many regions each way. A window is a square of regions.
REGIONS = 4
#: The top, left and side of each window, in regions. The first is the whole image.
WINDOWS = np.array(
    [(*corner, side) for side in (4, 3, 2) for corner in np.ndindex(5 - side, 5 - side)]
)


class Pooling(IntEnum):
    """Which windows an image is judged by. A saved classifier holds the number."""

    #: The whole image alone.
    WHOLE = 0
    #: The window of each size that scores highest.
    HIGHEST = 1
    #: The one that scores lowest, which seeks the first of two classes.
    LOWEST = -1


def window_counts(regions: NDArray, side: int) -> NDArray:
    """Add up (row, column, word) counts over each square of ``side`` regions: (window, word)."""
    places = len(regions) - side + 1
    strips = reduce(np.add, (regions[y : y + places] for y in range(side)))
    squares = reduce(np.add, (strips[:, x : x + places] for x in range(side)))
    return squares.reshape(places**2, -1)


def window_features(bag: Bag, damping: str) -> NDArray[np.float32]:
    """Return the features of a bag's words (columns) in each of the `WINDOWS` that it can fill."""
    regions = np.multiply(bag.counts, bag.weight, dtype=np.float32)
    sides = (4, 3, 2) if len(regions) == REGIONS else (1,)
    counts = np.concatenate([window_counts(regions, side) for side in sides])
    return word_features(counts, bag.sizes, damping)


def window_scores(words: NDArray, features: NDArray, coef: NDArray) -> NDArray[np.float64]:
    """Return the score of each window (row) under each SVM (column), without intercepts."""
    weights = coef.take(words, axis=1)  # indexing would give columns that are slow to sum along
    return np.einsum("wd,cd->wc", features, weights).astype(float)  # BLAS would spawn threads


def best_windows(scores: NDArray, pooling: Pooling) -> NDArray[np.intp]:
    """Return the windows (rows) that each SVM (column) is judged by."""
    if pooling is Pooling.WHOLE:
        return np.zeros((1, *scores.shape[1:]), np.intp)
    alike = [np.flatnonzero(WINDOWS[:, 2] == side) for side in (4, 3, 2)]
    best = np.argmax if pooling is Pooling.HIGHEST else np.argmin
    return np.array([rows[best(scores[rows], axis=0)] for rows in alike])


def pooled(scores: NDArray, pooling: Pooling) -> NDArray[np.float64]:
    """Return each SVM's mean score over its `best_windows`."""
    return np.take_along_axis(scores, best_windows(scores, pooling), axis=0).mean(axis=0)
