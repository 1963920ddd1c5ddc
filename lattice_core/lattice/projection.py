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
        width, count = self.axes.shape
        groups = -(-count // _LANES)
        padded = np.zeros((width, groups * _LANES), np.float32)
        padded[:, :count] = self.axes
        by_group = np.ascontiguousarray(padded.reshape(width, groups, _LANES).swapaxes(0, 1))
        out = np.empty((len(vectors) + _TOGETHER, groups * _LANES), np.float32)
        _project(vectors, self.mean, 1 / self.spread, by_group, out)
        return out[: len(vectors), :count]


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
def cut(values: NDArray, thresholds: NDArray, levels: NDArray) -> int:
    """Write how many thresholds each value reaches. Returns a row that is not finite, or -1."""
    for n in range(len(values)):
        finite = True
        for j in range(values.shape[1]):
            value, level = values[n, j], 0
            for t in range(len(thresholds)):
                level += value >= thresholds[t, j]
            levels[n, j] = level
            finite &= abs(value) < np.inf
        if not finite:
            return n
    return -1
