"""A k-means codebook, and the exact nearest word of a descriptor."""

from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

from lattice_core._base.jit import kernel

from ._arrays import bounded_matrix

_LIMIT = 1e9  # beyond this, float32 squared distances could overflow
_matrix = partial(bounded_matrix, limit=_LIMIT)
_BLOCK = 256  # descriptors searched at once, so that their bounds stay in the cache
_GROUPS = 64  # words are ruled out a group at a time


class Codebook:
    """Prototype descriptors, the visual words. Make one with :meth:`fit`.

    Parameters
    ----------
    centres : array of shape (words, dimensions)
        The prototypes.

    Attributes
    ----------
    centres : ndarray of shape (words, dimensions)
        The prototypes, as read-only float32.

    Examples
    --------
    >>> from lattice_tools.inversion import Codebook
    >>> codebook = Codebook([[0, 0], [1, 1]])
    >>> codebook.assign([[0.9, 0.8], [0.1, 0.3], [2, 2]])
    array([1, 0, 1])
    """

    def __init__(self, centres: ArrayLike) -> None:
        self.centres = _matrix(centres, "centres").copy()
        if self.centres.size == 0:
            raise ValueError("a codebook needs at least one word of at least one dimension")
        self.centres.flags.writeable = False

    def __len__(self) -> int:
        return len(self.centres)

    def __repr__(self) -> str:
        return f"Codebook({len(self)} words of {self.centres.shape[1]} dimensions)"

    @classmethod
    def fit(cls, descriptors: ArrayLike, words: int, iterations: int = 20, seed: int = 0) -> Self:
        """Cluster descriptors by Lloyd's algorithm, starting from randomly chosen ones.

        Parameters
        ----------
        descriptors : array of shape (n, dimensions)
            The points to cluster.
        words : int
            The k of k-means, at most n.
        iterations : int
            The most rounds of assigning and averaging.
        seed : int
            Chooses the starting descriptors.
        """
        from sklearn.cluster import KMeans  # slow to import, and painting never needs it

        descriptors = _matrix(descriptors, "descriptors")
        if not 1 <= words <= len(descriptors):
            raise ValueError(
                f"{len(descriptors)} descriptors give 1 to {len(descriptors)} words, not {words}"
            )
        kmeans = KMeans(words, init="random", n_init=1, max_iter=iterations, random_state=seed)
        with threadpool_limits(1, "openmp"):  # threads would add up the means in varying order
            return cls(kmeans.fit(descriptors).cluster_centers_)

    def assign(self, descriptors: ArrayLike) -> NDArray[np.intp]:
        """Return the index of the nearest centre to each of (n, dimensions) descriptors.

        The answer is that of a full search in double precision, the lowest index on a tie.
        It costs far less, because a bound from a few principal axes rules out most words.
        """
        descriptors = _matrix(descriptors, "descriptors")
        if descriptors.shape[1] != self.centres.shape[1]:
            raise ValueError(f"{self!r} cannot take descriptors of shape {descriptors.shape}")
        axes, sketches, longest = self._index
        nearest = np.empty(len(descriptors), np.intp)
        for first in range(0, len(descriptors), _BLOCK):
            block = descriptors[first : first + _BLOCK]
            sketch, energy = _sketch(block, block @ axes)
            bounds = sketch @ sketches
            _search(block, energy, bounds, self.centres, longest, nearest[first : first + _BLOCK])
        return nearest

    @cached_property
    def _index(self) -> tuple[NDArray[np.float32], NDArray[np.float32], float]:
        """Return the centres' principal axes, their sketches, and the largest squared length.

        The nearest centre c to x has the highest score ``x.c - c.c / 2``. Write both as a part
        along the axes and a remainder. The remainders add at most the product of their lengths
        to ``x.c``, so one short dot product of two sketches bounds the score from above.
        """
        centres = self.centres.astype(np.float64)
        count = min(62, int(1.7 * len(self) ** 0.5))  # affects the speed, never the answer
        axes = np.linalg.svd(centres, full_matrices=False)[2][:count].T
        axes = np.ascontiguousarray(axes, np.float32)
        sketches, energy = _sketch(self.centres, self.centres @ axes)
        sketches[:, -1] = -energy / 2
        return axes, np.ascontiguousarray(sketches.T), energy.max()

    def histogram(self, descriptors: ArrayLike) -> NDArray[np.intp]:
        """Return how many of the descriptors fall to each word."""
        return np.bincount(self.assign(descriptors), minlength=len(self))

    def state(self) -> dict[str, Any]:
        """Return what :func:`lattice_core.save` writes: half precision if that loses nothing."""
        with np.errstate(over="ignore"):
            halves = self.centres.astype(np.float16)
        return {"centres": halves if np.array_equal(halves, self.centres) else self.centres}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """Rebuild a codebook from :meth:`state`, checking it."""
        centres = state.get("centres")
        if not isinstance(centres, np.ndarray) or centres.dtype.kind != "f":
            raise ValueError("a saved codebook must hold its centres as an array of floats")
        return cls(centres)


@kernel
def _rounding(dimensions: int) -> float:
    """Return a generous limit on the relative error of single-precision sums of this length."""
    return (dimensions + 64) * 2.0**-21


@kernel(fastmath=True)
def _sketch(vectors: NDArray, along: NDArray) -> tuple[NDArray, NDArray]:
    """Return rows of (coordinates along the axes, length of the rest, 1), and squared lengths."""
    sketch = np.ones((len(vectors), along.shape[1] + 2), np.float32)
    energy = np.empty(len(vectors))
    for i in range(len(vectors)):
        whole, explained = 0.0, 0.0
        for d in range(vectors.shape[1]):
            whole += np.float64(vectors[i, d]) ** 2
        for d in range(along.shape[1]):
            explained += np.float64(along[i, d]) ** 2
            sketch[i, d] = along[i, d]
        sketch[i, -2] = np.sqrt(max(whole - explained, 0) + _rounding(vectors.shape[1]) * whole)
        energy[i] = whole
    return sketch, energy


@kernel(fastmath=True)
def _distance(vectors: NDArray, i: int, centres: NDArray, word: int) -> float:
    total = 0.0
    for d in range(vectors.shape[1]):
        total += (np.float64(vectors[i, d]) - np.float64(centres[word, d])) ** 2
    return total


@kernel
def _search(
    vectors: NDArray,
    energy: NDArray,
    bounds: NDArray,
    centres: NDArray,
    longest: float,
    out: NDArray,
) -> None:
    """Measure the distance to each word whose bound leaves it a chance, the likeliest first."""
    words = len(centres)
    peaks = np.empty(min(_GROUPS, words), np.float32)  # group g: words g, g + 64, g + 128, ...
    for i in range(len(vectors)):
        peaks[:] = -np.inf
        for first in range(0, words, _GROUPS):
            for g in range(min(_GROUPS, words - first)):
                peaks[g] = max(peaks[g], bounds[i, np.uint64(first + g)])
        tolerance = _rounding(vectors.shape[1]) * (energy[i] + longest) + 1e-30
        likeliest = int(peaks.argmax())
        for word in range(likeliest, words, _GROUPS):
            if bounds[i, word] > bounds[i, likeliest]:
                likeliest = word
        nearest, least = likeliest, _distance(vectors, i, centres, likeliest)
        floor = (energy[i] - least) / 2 - tolerance
        for g in range(len(peaks)):
            if peaks[g] < floor:
                continue
            for word in range(g, words, _GROUPS):
                if bounds[i, word] >= floor and word != likeliest:
                    distance = _distance(vectors, i, centres, word)
                    if distance < least or (distance == least and word < nearest):
                        nearest, least = word, distance
                        floor = (energy[i] - least) / 2 - tolerance
        out[i] = nearest
