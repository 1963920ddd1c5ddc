"""The geometric check: do the shared words of two pictures lie in the same arrangement?"""

import math

import numpy as np
from numpy.typing import NDArray

from lattice_core._base.jit import kernel

_SEEDS = 48  # the most pairs of words that are tried as a first guess
_TOLERANCES = (6.0, 4.0, 3.0)  # pixels within which a pair is an inlier, from fit to fit
_DRIFT = 0.25  # a guess from one pair may be off by this share of the distance from it
_STIFFNESS = 50.0  # in squared pixels: how much a fit holds on to the transform before it


@kernel
def consensus(source: NDArray, target: NDArray, weights: NDArray) -> tuple[NDArray, float]:
    """Find the affine transform that most pairs of places agree on, by RANSAC.

    A place has a size and a direction, so that one pair is enough for a guess (Philbin et al.
    2007). Returns the transform from ``source`` to ``target``, and the weight of its inliers.
    """
    count = len(source)
    guesses = np.empty((count, 2, 2))
    for n in range(count):
        zoom = abs(target[n, 2] / source[n, 2])
        handed = 1 if target[n, 2] * source[n, 2] > 0 else -1
        angle = target[n, 3] - handed * source[n, 3]
        cos, sin = zoom * math.cos(angle), zoom * math.sin(angle)
        guesses[n, 0, 0], guesses[n, 0, 1] = cos, -handed * sin
        guesses[n, 1, 0], guesses[n, 1, 1] = sin, handed * cos

    transform, inliers, tried = np.eye(3), np.zeros(count), np.zeros(count)
    for seed in range(0, count, count // _SEEDS + 1):
        _support(source, target, weights, guesses, seed, tried)
        if tried.sum() > inliers.sum():
            inliers, tried = tried, inliers
            transform[:2, :2] = guesses[seed]
    alike = np.array([_alike(guesses, n, transform) for n in range(count)])
    for tolerance in _TOLERANCES:
        transform = fitted(source, target, inliers, transform)
        inliers = weights.astype(np.float64) * (
            alike & (misses(source, target, transform) < tolerance)
        )
    return transform, inliers.sum()


@kernel
def fitted(source: NDArray, target: NDArray, weights: NDArray, before: NDArray) -> NDArray:
    """Fit an affine transform by weighted least squares. ``before`` settles what is left open."""
    total = weights.sum()
    if total == 0:
        return before
    x, y = (weights * source[:, 0]).sum() / total, (weights * source[:, 1]).sum() / total
    xx, xy, yy = _STIFFNESS, 0.0, _STIFFNESS
    for n in range(len(weights)):
        dx, dy = source[n, 0] - x, source[n, 1] - y
        xx, xy, yy = xx + weights[n] * dx * dx, xy + weights[n] * dx * dy, yy + weights[n] * dy * dy
    after = np.eye(3)
    for axis in range(2):
        mean, with_x, with_y = 0.0, _STIFFNESS * before[axis, 0], _STIFFNESS * before[axis, 1]
        for n in range(len(weights)):
            mean += weights[n] * target[n, axis] / total
            with_x += weights[n] * target[n, axis] * (source[n, 0] - x)
            with_y += weights[n] * target[n, axis] * (source[n, 1] - y)
        after[axis, 0] = (with_x * yy - with_y * xy) / (xx * yy - xy * xy)
        after[axis, 1] = (with_y * xx - with_x * xy) / (xx * yy - xy * xy)
        after[axis, 2] = mean - after[axis, 0] * x - after[axis, 1] * y
    return after


@kernel
def misses(source: NDArray, target: NDArray, transform: NDArray) -> NDArray:
    """Return how far from its target the transform puts each point."""
    out = np.empty(len(source))
    for n in range(len(source)):
        x, y = source[n, 0], source[n, 1]
        dx = transform[0, 0] * x + transform[0, 1] * y + transform[0, 2] - target[n, 0]
        dy = transform[1, 0] * x + transform[1, 1] * y + transform[1, 2] - target[n, 1]
        out[n] = math.sqrt(dx * dx + dy * dy)
    return out


@kernel(inline="always")
def _alike(guesses: NDArray, n: int, other: NDArray) -> bool:
    """Say whether a pair's own guess has about this size, direction and handedness."""
    difference, length = 0.0, 0.0
    for i in range(2):
        for j in range(2):
            difference += (guesses[n, i, j] - other[i, j]) ** 2
            length += other[i, j] ** 2
    return difference < 0.25 * length


@kernel
def _support(
    source: NDArray, target: NDArray, weights: NDArray, guesses: NDArray, seed: int, out: NDArray
) -> None:
    """Write the weight of each pair that agrees with the guess of ``seed``, and else zero."""
    guess = guesses[seed]
    for n in range(len(source)):
        dx, dy = source[n, 0] - source[seed, 0], source[n, 1] - source[seed, 1]
        x, y = guess[0, 0] * dx + guess[0, 1] * dy, guess[1, 0] * dx + guess[1, 1] * dy
        miss = (target[seed, 0] + x - target[n, 0]) ** 2 + (target[seed, 1] + y - target[n, 1]) ** 2
        near = miss < _TOLERANCES[1] ** 2 + _DRIFT**2 * (x * x + y * y)
        out[n] = weights[n] if near and _alike(guesses, n, guess) else 0
