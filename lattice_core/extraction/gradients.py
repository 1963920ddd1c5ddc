"""The paper's descriptor: sums of gradients in eight orientations (lattice paper, section 2.1).

A cell is one vector of eight orientation sums. Sums are fixed-point integers that wrap round, so
a difference of integral-image entries is exact wherever it lies in the picture.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import simd as v
from .._base.jit import kernel
from ..images import ImageLike, as_grey
from .grid import enclose

ORIENTATIONS = 8
_TAN = np.float32(math.tan(math.pi / 8))
# A straight edge gives elements of exactly 1/2, and a ramp of exactly 1/4. Four units in the last
# place keep rounding from dropping such elements into the level below.
NUDGE = np.float32(1 + 2**-21)
_STEEPEST = 361  # 255 * sqrt(2), the largest gradient magnitude


@dataclass(frozen=True)
class Gradients:
    """Describes a patch by the gradients in each of its cells, scaled to unit length.

    Parameters
    ----------
    cells : int
        Cells along a patch's side.
    homogeneity : float
        The grey levels per pixel that some element must exceed, or the descriptor is zero.
    largest : int
        The side of the largest patch, in pixels.
    """

    cells: int
    homogeneity: float
    largest: int

    @property
    def unit(self) -> float:
        """The fixed-point unit: 1024, or less if the largest cell could then overflow 31 bits."""
        room = 2**31 // (_STEEPEST * (self.largest // self.cells) ** 2)
        return float(min(1024, 1 << room.bit_length() - 1))

    def read(self, image: ImageLike, max_side: int | None = None) -> NDArray[np.float32]:
        """Return the image in grey."""
        return as_grey(image, max_side)

    def describe(self, picture: NDArray, patches: NDArray[np.int64]) -> NDArray[np.float32]:
        """Return the descriptors of (row, column, size) patches that lie inside the picture."""
        window, inside = enclose(patches)
        sums = integral_image(picture, *window, self.unit)
        out = np.empty((len(patches), self.cells**2 * ORIENTATIONS), np.float32)
        _describe(sums, inside, self.cells, self.homogeneity * self.unit, out)
        return out


@kernel(inline="always")
def aligned(size: int, dtype: Any) -> NDArray:
    """Return uninitialised four-byte elements that start on a cache line."""
    raw = np.empty(size + 16, dtype)
    skip = (-np.int64(raw.ctypes.data) % 64) // 4
    return raw[skip : skip + size]


@kernel
def integral_image(
    image: NDArray, top: int, left: int, height: int, width: int, unit: float
) -> NDArray:
    """Return the (height + 1, width + 1, 8) running sums of gradient magnitude in a window.

    Gradients come from the whole image, and a magnitude of one counts as ``unit``.
    """
    rows, columns = image.shape
    pitch = (width + 1) * ORIENTATIONS
    sums = aligned((height + 1) * pitch, np.int32)
    sums[:pitch] = 0
    # Row b of this is a mask that lets a vote through to orientation b alone.
    one_hot = np.zeros(ORIENTATIONS * ORIENTATIONS, np.int32)
    one_hot[:: ORIENTATIONS + 1] = -1
    across, votes = np.zeros(width, np.float32), np.empty(width, np.int32)
    bins = np.empty(width, np.int32)
    start, stop = max(left, 1), min(left + width, columns - 1)
    for y in range(height):
        row = top + y
        reach = 1 if 0 < row < rows - 1 else 0  # the gradient is zero on its own border
        above, below = image[row - reach, left:], image[row + reach, left:]
        before, after = image[row, start - 1 :], image[row, start + 1 :]
        inner = across[start - left :]
        for x in range(stop - start):
            inner[x] = after[x] - before[x]

        # Each pixel votes with its magnitude for the nearest of eight directions.
        for x in range(width):
            dx, dy = across[x], below[x] - above[x]
            votes[x] = np.int32(np.sqrt(dx * dx + dy * dy) * np.float32(unit) + np.float32(0.5))
            octant = 0 if abs(dy) <= _TAN * abs(dx) else 2 if abs(dx) <= _TAN * abs(dy) else 1
            octant = 4 - octant if dx < 0 else octant
            bins[x] = (-octant if dy < 0 else octant) & 7

        # An entry is the sum along its row so far, plus the entry above it.
        at = (y + 1) * pitch
        running = v.load8(sums, 0)
        v.store(sums, at, running)
        for x in range(width):
            at += ORIENTATIONS
            running = running + (v.load8(one_hot, bins[x] * ORIENTATIONS) & votes[x])
            v.store(sums, at, running + v.load8(sums, at - pitch))
    return sums.reshape(height + 1, width + 1, ORIENTATIONS)


@kernel(inline="always")
def cell_at(sums: NDArray, at: int, down: int, right: int) -> Any:
    """Return a cell's eight sums, from the four entries at its corners."""
    lower = v.load8(sums, at + down + right) - v.load8(sums, at + down)
    return v.to_float(lower - (v.load8(sums, at + right) - v.load8(sums, at)))


@kernel
def _describe(sums: NDArray, patches: NDArray, cells: int, floor: float, out: NDArray) -> None:
    """Write each patch's descriptor. ``floor`` is the homogeneity threshold per pixel."""
    pitch = sums.shape[1] * ORIENTATIONS
    part = np.empty(2, np.float32)
    for n in range(len(patches)):
        side = patches[n, 2] // cells
        corner = patches[n, 0] * pitch + patches[n, 1] * ORIENTATIONS
        energy, peak = np.float32(0), np.float32(0)
        for j in range(cells):  # the order of additions is the key kernel's, so the two agree
            column = np.float32(0)
            for i in range(cells):
                at = corner + side * (i * pitch + j * ORIENTATIONS)
                cell = cell_at(sums, at, side * pitch, side * ORIENTATIONS)
                v.store(out, ((n * cells + i) * cells + j) * ORIENTATIONS, cell)
                v.store(part, 0, v.fold_sum(cell * cell))
                v.store(part, 1, v.fold_max(cell))
                column, peak = column + part[0], max(peak, part[1])
            energy += column
        gain = NUDGE / np.sqrt(energy) if peak > np.float32(floor * side * side) else np.float32(0)
        for at in range(n * out.shape[1], (n + 1) * out.shape[1], ORIENTATIONS):
            v.store(out, at, v.minimum(v.load8(out, at) * gain, 1.0))
