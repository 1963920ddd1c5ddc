"""Finding a few axes for many-dimensional vectors, and rounding along them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from .._base import simd as v
from .._base.jit import kernel

_LANES = 16
_TOGETHER = 4  # vectors that share each load of the axes
_SPARE_AXES = 16  # searched beside those wanted, which speeds the search's convergence
_ROUNDS = 4


class Projection(NamedTuple):
    """The map ``(vector - mean) / spread @ axes``."""

    mean: NDArray[np.float64]
    spread: float
    axes: NDArray[np.float32]

    def apply(self, vectors: NDArray) -> NDArray[np.float32]:
        """Project contiguous float32 or float64 rows. A row's result depends on no other row."""
        return self._padded_values(vectors)[:, : self.axes.shape[1]]

    def cut(self, vectors: NDArray, thresholds: NDArray) -> NDArray[np.uint8] | None:
        """Count the thresholds that each projected value reaches. None if one is not finite."""
        levels = np.empty((len(vectors) + _LANES, self.axes.shape[1]), np.uint8)
        finite = _cut(self._padded_values(vectors), _padded(thresholds), levels)
        return levels[: len(vectors)] if finite else None

    def _padded_values(self, vectors: NDArray) -> NDArray[np.float32]:
        axes = _padded(self.axes)
        by_group = np.ascontiguousarray(axes.reshape(len(axes), -1, _LANES).swapaxes(0, 1))
        out = np.empty((len(vectors) + _TOGETHER, axes.shape[1]), np.float32)
        _project(vectors, self.mean, 1 / self.spread, by_group, out)
        return out[: len(vectors)]


def principal_axes(centred: NDArray, count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Return, as columns, the ``count`` orthonormal directions in which rows vary most.

    This is subspace iteration, whose time is linear in the rows' length.
    """
    width = centred.shape[1]
    basis = rng.normal(size=(width, min(count + _SPARE_AXES, width)))
    with threadpool_limits(1):  # so that rounding does not depend on the number of threads
        for _ in range(_ROUNDS):
            basis, _ = np.linalg.qr(centred.T @ (centred @ basis))
        along = centred @ basis
        _, weakest_first = np.linalg.eigh(along.T @ along)
        return basis @ weakest_first[:, ::-1][:, :count]


def random_rotation(size: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Return an orthogonal matrix, each as likely as any other."""
    rotation, triangle = np.linalg.qr(rng.normal(size=(size, size)))
    return rotation * np.sign(np.diag(triangle))


def _padded(matrix: NDArray) -> NDArray[np.float32]:
    """Add columns of zeros until the rows fill whole registers."""
    rows, columns = matrix.shape
    padded = np.zeros((rows, columns + -columns % _LANES), np.float32)
    padded[:, :columns] = matrix
    return padded


@kernel
def _project(vectors: NDArray, mean: NDArray, scale: float, axes: NDArray, out: NDArray) -> None:
    """Fill ``out``, which has spare rows. ``axes`` is shaped (group, element, axis in group)."""
    count, width = vectors.shape
    centred = np.zeros((_TOGETHER, width), np.float32)
    zeros = np.zeros(_LANES, np.float32)
    pitch = out.shape[1]
    for first in range(0, count, _TOGETHER):
        for i in range(min(_TOGETHER, count - first)):
            for j in range(width):
                centred[i, j] = (vectors[first + i, j] - mean[j]) * scale
        for group in range(len(axes)):
            a = b = c = d = v.load16(zeros, 0)
            for j in range(width):
                weights = v.load16(axes, (group * width + j) * _LANES)
                v.prefetch(vectors, (first + 4 * _TOGETHER) * width + j * _TOGETHER)
                a = a + weights * centred[0, j]
                b = b + weights * centred[1, j]
                c = c + weights * centred[2, j]
                d = d + weights * centred[3, j]
            at = first * pitch + group * _LANES
            v.store(out, at, a)
            v.store(out, at + pitch, b)
            v.store(out, at + 2 * pitch, c)
            v.store(out, at + 3 * pitch, d)


@kernel
def _cut(values: NDArray, thresholds: NDArray, levels: NDArray) -> bool:
    """Fill ``levels``, which has spare rows, and say whether all values are finite."""
    pitch = values.shape[1]
    zeros = v.reaches(v.load16(thresholds, 0), np.inf)  # thresholds are finite
    finite = zeros + 1
    for n in range(len(values)):
        for j in range(0, pitch, _LANES):
            value, level = v.load16(values, n * pitch + j), zeros
            for t in range(len(thresholds)):
                level = level + v.reaches(value, v.load16(thresholds, t * pitch + j))
            v.store(levels, n * levels.shape[1] + j, level)  # the next row overwrites any excess
            finite = finite & v.reaches(value - value, 0.0)  # false for NaN and infinity
    return not v.any_set(finite - 1)
