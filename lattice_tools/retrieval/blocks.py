"""Laying one thumbnail over another, and correlating their fine detail block by block."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_core._base import simd as v
from lattice_core._base.jit import kernel

from .geometry import fitted, misses
from .warping import blurred, warped

#: The side of a block, in pixels.
BLOCK = 8
#: A block is looked for up to this many pixels from its place. So much margin has no blocks.
REACH = 3

_SPAN = 2 * REACH + 1  # at most 8: a row of shifts is one vector
_MARGIN = 2.5  # pixels from an edge, within which a border or a crop changes the detail
_ROUNDS = 3
_SURE, _PEAKED = 0.75, 0.1  # a block is located if it correlates so well, and so much better there
_SETTLED = 0.25  # pixels
_TINY = 1e-3  # keeps a flat block from dividing by zero


class Blocks(NamedTuple):
    """The blocks of one picture that lie inside another. Each field has a row for each."""

    #: The (x, y) of its middle.
    centres: NDArray
    #: The (x, y) by which the other picture must be moved to correlate best.
    shifts: NDArray
    #: The root mean square of its detail, in whichever picture has more.
    contrast: NDArray
    #: The correlation of the two pictures' detail, as they lie.
    in_place: NDArray
    #: The correlation after the best shift.
    best: NDArray
    #: How much lower it is for any shift not next to that one. Along a straight edge this is zero.
    peak: NDArray

    @property
    def located(self) -> NDArray[np.bool_]:
        """Which blocks fit well at one place, and at no other."""
        return (self.best > _SURE) & (self.peak > _PEAKED)


def align(fixed: NDArray, moving: NDArray, transform: NDArray) -> tuple[NDArray, NDArray, Blocks]:
    """Refine a rough transform from ``fixed`` to ``moving`` by the shifts of the blocks.

    Returns the transform, ``moving`` as it then lies over ``fixed``, and the blocks.
    """
    own = detail(fixed)
    for remaining in reversed(range(_ROUNDS)):
        overlay = warped(moving, transform, fixed.shape)
        blocks = Blocks(*match_blocks(own, detail(overlay), transform, moving.shape))
        sure = blocks.located
        if not remaining or np.count_nonzero(sure) < 4:
            break
        centres = blocks.centres[sure]
        correction = _robust_fit(centres, centres + blocks.shifts[sure])
        if misses(blocks.centres, blocks.centres, correction).max() < _SETTLED:
            break
        transform = transform @ correction
    return transform, overlay, blocks


def detail(picture: NDArray) -> NDArray[np.float32]:
    """Return a difference of two blurs, which keeps what is about five pixels across."""
    fine = blurred(picture, 1)
    return fine - blurred(fine, 3)


@kernel
def match_blocks(own: NDArray, other: NDArray, transform: NDArray, shape: tuple) -> tuple:
    """Return the fields of `Blocks`, for those that the transform keeps within ``shape``."""
    height, width = own.shape
    rows, columns = (height - 2 * REACH) // BLOCK, (width - 2 * REACH) // BLOCK
    first_top, first_left = (height - rows * BLOCK) // 2, (width - columns * BLOCK) // 2
    centres, shifts = np.empty((2, rows * columns, 2))
    contrast, in_place, best, peak = np.empty((4, rows * columns))
    scores, energies = np.zeros((2, _SPAN, 8), np.float32)
    n = 0
    for top in range(first_top, first_top + rows * BLOCK, BLOCK):
        for left in range(first_left, first_left + columns * BLOCK, BLOCK):
            if not _lies_inside(top, left, transform, shape):
                continue
            energy = _correlate(own, other, top, left, scores, energies)
            y, x, rival = _summit(scores)
            centres[n, 0], centres[n, 1] = left + BLOCK / 2, top + BLOCK / 2
            shifts[n, 0], shifts[n, 1] = x - REACH, y - REACH
            if 0 < x < _SPAN - 1:
                shifts[n, 0] += _vertex(scores[y, x - 1], scores[y, x], scores[y, x + 1])
            if 0 < y < _SPAN - 1:
                shifts[n, 1] += _vertex(scores[y - 1, x], scores[y, x], scores[y + 1, x])
            contrast[n] = math.sqrt(max(energy, energies[REACH, REACH])) / BLOCK
            in_place[n], best[n], peak[n] = scores[REACH, REACH], scores[y, x], scores[y, x] - rival
            n += 1
    return centres[:n], shifts[:n], contrast[:n], in_place[:n], best[:n], peak[:n]


@kernel(inline="always")
def _lies_inside(top: int, left: int, transform: NDArray, shape: tuple) -> bool:
    inside = True
    for y in (top, top + BLOCK):
        for x in (left, left + BLOCK):
            across = transform[0, 0] * x + transform[0, 1] * y + transform[0, 2]
            down = transform[1, 0] * x + transform[1, 1] * y + transform[1, 2]
            inside &= min(across, down, shape[1] - across, shape[0] - down) >= _MARGIN
    return inside


@kernel(_nrt=False)
def _correlate(
    own: NDArray, other: NDArray, top: int, left: int, scores: NDArray, energies: NDArray
) -> float:
    """Write a block's correlation and the other's energy at each shift. Return its own energy."""
    energy = _TINY
    for i in range(BLOCK):
        for j in range(BLOCK):
            energy += own[top + i, left + j] ** 2
    for y in range(_SPAN):
        products = squares = v.load8(scores, 0) * 0
        for i in range(BLOCK):
            start = (top + i + y - REACH) * own.shape[1] + left - REACH
            for j in range(BLOCK):
                shifted = v.load8(other, start + j)
                products = products + shifted * own[top + i, left + j]
                squares = squares + shifted * shifted
        v.store(energies, 8 * y, squares)
        v.store(scores, 8 * y, products / v.sqrt((squares + _TINY) * energy))
    return energy


@kernel(_nrt=False)
def _summit(scores: NDArray) -> tuple[int, int, float]:
    """Return the row and column of the highest score, and the highest that is not next to it."""
    row, column, rival = 0, 0, -1.0
    for y in range(_SPAN):
        for x in range(_SPAN):
            if scores[y, x] > scores[row, column]:
                row, column = y, x
    for y in range(_SPAN):
        for x in range(_SPAN):
            if max(abs(y - row), abs(x - column)) > 1:
                rival = max(rival, scores[y, x])
    return row, column, rival


@kernel(inline="always")
def _vertex(before: float, highest: float, after: float) -> float:
    """Return where the parabola through three neighbouring values peaks, from -0.5 to 0.5."""
    return (after - before) / (2 * (2 * highest - before - after) + 1e-6)


@kernel
def _robust_fit(source: NDArray, target: NDArray) -> NDArray:
    """Fit an affine transform several times, each time with less weight for the outliers."""
    transform, weights = np.eye(3), np.ones(len(source))
    for scale in (2.0, 1.0, 0.5, 0.5):
        transform = fitted(source, target, weights, transform)
        for n, miss in enumerate(misses(source, target, transform)):
            weights[n] = 1 / (1 + (miss / scale) ** 2) ** 2
    return transform
