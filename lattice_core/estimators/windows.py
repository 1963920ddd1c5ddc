"""Scoring an image by its best windows, to find an object that fills little of it."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

#: An image is cut into this many regions each way. A window is a square of regions.
REGIONS = 4
_SIDES = (4, 3, 2)
_SAMPLE = 40  # images a class that show how much the best windows raise a score


def window_counts(regions: NDArray, side: int) -> NDArray:
    """Add up (row, column, word) counts over each square of ``side`` regions: (window, word)."""
    corners = np.ndindex(len(regions) - side + 1, len(regions) - side + 1)
    squares = (regions[y : y + side, x : x + side] for y, x in corners)
    return np.array([square.sum(axis=(0, 1), dtype=regions.dtype) for square in squares])


def best_scores(
    features: Callable[[NDArray], NDArray], coef: NDArray, regions: NDArray
) -> NDArray[np.float64]:
    """Return each SVM's best score (column) for each size of window (row), largest first."""
    best = []
    for side in _SIDES if len(regions) == REGIONS else (1,):
        rows = features(window_counts(regions, side))
        scores = np.einsum("wd,cd->wc", rows, coef)  # BLAS would spawn threads
        best.append(scores.max(axis=0))
    return np.array(best, np.float64)


def even_sample(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return the indices of a few images of each class, spread evenly over it."""
    chosen = []
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        step = math.ceil(len(members) / _SAMPLE)
        chosen.append(members[::step])
    return np.concatenate(chosen)


def window_bias(scores: NDArray, targets: Sequence[NDArray[np.bool_]]) -> NDArray[np.float64]:
    """Return how far windows raise each SVM's score, midway between its class and the rest.

    The best of several scores is biased upwards. ``scores`` holds each image's `best_scores`.
    """
    rises = scores.mean(axis=1) - scores[:, 0]
    inside = [rises[target, svm].mean() for svm, target in enumerate(targets)]
    outside = [rises[~target, svm].mean() for svm, target in enumerate(targets)]
    return np.add(inside, outside) / 2
