"""A k-means codebook, and the exact nearest word of a descriptor."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

_LIMIT = 1e9  # beyond this, float32 squared distances could overflow
_BLOCK = 2**19  # scores held at once: 2 MB


class Codebook:
    """Prototype descriptors, the visual words. Make one with :meth:`fit`.

    Parameters
    ----------
    centres : array of shape (words, dimensions)
        The prototypes. They are kept as read-only float32.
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
        return cls(kmeans.fit(descriptors).cluster_centers_)

    def assign(self, descriptors: ArrayLike) -> NDArray[np.intp]:
        """Return the index of the nearest centre to each of (n, dimensions) descriptors.

        The answer is that of a full search in double precision, the lowest index on a tie.
        """
        descriptors = _matrix(descriptors, "descriptors")
        if descriptors.shape[1] != self.centres.shape[1]:
            raise ValueError(f"{self!r} cannot take descriptors of shape {descriptors.shape}")
        gaps = (self.centres.astype(float) ** 2).sum(1) - 2 * (descriptors @ self.centres.T)
        return gaps.argmin(1)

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


def _matrix(values: ArrayLike, name: str) -> NDArray[np.float32]:
    matrix = np.ascontiguousarray(values, np.float32)
    if matrix.ndim != 2:
        raise ValueError(f"{name} must be a 2-D array, one a row, not shape {matrix.shape}")
    if not -_LIMIT <= matrix.min(initial=0) <= matrix.max(initial=0) <= _LIMIT:
        raise ValueError(f"{name} must be finite and between {-_LIMIT:g} and {_LIMIT:g}")
    return matrix
