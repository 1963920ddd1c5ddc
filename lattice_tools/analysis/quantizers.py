"""Rivals of the cubic lattice: a rounder one, axes learnt from pixels, and k-means as keys."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lattice_core._base.jit import kernel
from lattice_core.keys import KeySpace, Layout

from ..inversion import Codebook


def nearest_e8(vectors: ArrayLike) -> NDArray[np.int8]:
    """Return twice the nearest point of the lattice E8, for vectors of shape (..., 8).

    E8 holds the points with an even sum whose coordinates are all whole or all halves. The method
    is that of Conway and Sloane (1982). Elements must lie between -60 and 60.

    Examples
    --------
    >>> nearest_e8([0.9, 0.2, 0, 0, 0, 0, 0, 0]) / 2
    array([1., 1., 0., 0., 0., 0., 0., 0.])
    """
    given = np.ascontiguousarray(vectors, np.float32)
    if given.shape[-1] != 8 or not -60 <= given.min(initial=0) <= given.max(initial=0) <= 60:
        raise ValueError("E8 takes vectors of 8 numbers between -60 and 60")
    points = np.empty(given.shape, np.int8)
    _nearest_e8(given.reshape(-1, 8), points.reshape(-1, 8))
    return points


@kernel
def _nearest_e8(vectors: NDArray, out: NDArray) -> None:
    point = np.empty(8)
    for n in range(len(vectors)):
        least = np.inf
        for shift in 0.0, 0.5:
            total, distance, worst, error = 0.0, 0.0, 0, 0.0
            for j in range(8):
                point[j] = np.rint(vectors[n, j] - shift) + shift
                miss = vectors[n, j] - point[j]
                total += point[j]
                distance += miss**2
                if abs(miss) > abs(error):
                    worst, error = j, miss
            if int(total) % 2:  # round the most doubtful element the other way
                point[worst] += 1 if error > 0 else -1
                distance += 1 - 2 * abs(error)
            if distance < least:
                least = distance
                for j in range(8):
                    out[n, j] = 2 * point[j]


def predictive_axes(vectors: NDArray, targets: NDArray, count: int) -> NDArray[np.float32]:
    """Return, as columns, the ``count`` combinations of elements that best predict the targets.

    This is reduced-rank regression. A unit along any of the axes moves the prediction equally far,
    so one step of rounding suits them all.
    """
    inputs = vectors - vectors.mean(axis=0, dtype=float)
    outputs = targets.reshape(len(targets), -1)
    scatter = inputs.T @ inputs
    ridge = 1e-4 * len(inputs) * np.eye(len(scatter))
    weights = np.linalg.solve(scatter + ridge, inputs.T @ outputs)
    _, weakest_first = np.linalg.eigh(weights.T @ scatter @ weights)
    return (weights @ weakest_first[:, ::-1][:, :count]).astype(np.float32)


class KMeansKeys(KeySpace):
    """The k-means quantizer behind every bag of words that rivals the lattice.

    Its nearest centre can also be a key, so that k-means can stand in for a `VectorLattice`.

    Parameters
    ----------
    words : int
        The number of centres, up to 65,536 for keys. There is at most one for ten vectors.
    codebooks : int
        How many runs of k-means to combine, as a lattice combines its rotations.
    iterations : int
        The most rounds of k-means.
    """

    def __init__(self, words: int, codebooks: int = 1, iterations: int = 10) -> None:
        self.words, self.codebooks, self.iterations = words, codebooks, iterations

    @property
    def layout(self) -> Layout:
        """A key holds the two bytes of a centre's number."""
        return Layout(cells=1, channels=2, n_levels=256, rotations=self.codebooks)

    def fit(self, vectors: NDArray) -> Self:
        """Cluster an (n, d) array, and return this quantizer."""
        words, seeds = min(self.words, max(len(vectors) // 10, 1)), range(self.codebooks)
        self.codebooks_ = [Codebook.fit(vectors, words, self.iterations, seed) for seed in seeds]
        return self

    def assign(self, vectors: ArrayLike) -> NDArray[np.intp]:
        """Return the number of each vector's (row) nearest centre in each codebook (column)."""
        return np.stack([book.assign(vectors) for book in self.codebooks_], axis=1)

    def round(self, descriptors: ArrayLike) -> NDArray[np.uint8]:
        """Return the two bytes of each vector's nearest centre, in each codebook."""
        levels = np.stack(np.divmod(self.assign(descriptors), 256), axis=-1).astype(np.uint8)
        return levels if self.codebooks > 1 else levels[:, 0]
