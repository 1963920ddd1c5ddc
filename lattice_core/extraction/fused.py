"""The fast path from gradients straight to keys (lattice paper, sections 2.1 and 2.2).

It gives exactly the keys that describing, rounding and packing would, and never builds a
descriptor. For each row of patches it takes three steps:

1. `_cell_row` computes the cells that the row needs and no earlier row has computed. They go into a
   ring, which keeps only as many rows of cells as a patch is high.
2. `_gains` adds up each patch's energy from its cells. The gain is what scales it to unit length.
3. `_pack` multiplies each cell by the gain, rounds it, and shifts the levels into the key.

Nothing here validates its input: `lattice_core.lattice.Lattice` does.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import simd as v
from .._base.jit import kernel
from .gradients import NUDGE, ORIENTATIONS, Gradients, aligned, cell_at, integral_image
from .grid import Corners, Window


class Tile:
    """A window of a picture. Lattices that share it share its integral image."""

    def __init__(self, picture: NDArray, window: Window) -> None:
        self.picture, self.window = picture, window
        self.integral_image = cache(partial(integral_image, picture, *window))


def key_writer(
    gradients: Gradients, n_levels: int, thresholds: tuple[float, ...] | None, tile: Tile
) -> Callable[[Corners, NDArray[np.uint64]], None]:
    """Return a function that writes the (row, column, word) keys of patches inside the tile."""
    fill = key_kernel(gradients.cells, thresholds is None)
    edges = np.full(3, 2, np.float32)  # no element reaches 2
    edges[: len(thresholds or ())] = thresholds or ()
    rounding = gradients.homogeneity * gradients.unit, n_levels, tuple(edges)
    word = np.uint32 if gradients.cells == 4 else np.uint8
    sums = tile.integral_image(gradients.unit)

    def write(corners: Corners, keys: NDArray[np.uint64]) -> None:
        size, rows, columns = corners
        top, left = rows[0] - tile.window.top, columns[0] - tile.window.left
        fill(sums, top, left, size // gradients.cells, rows.step, *rounding, keys.view(word))

    return write


@kernel(_nrt=False)
def _cell_row(
    sums: NDArray, at: int, side: int, grain: int, count: int, ring: Any, start: int
) -> None:
    """Put a row of cells, ``grain`` pixels apart, into the ring with their energies and peaks."""
    values, energies, peaks = ring
    down, right = side * sums.shape[1] * ORIENTATIONS, side * ORIENTATIONS
    wide = count // 8 * 8 if grain == 1 else 0  # cells at every pixel go eight at a time
    for x in range(wide, count):
        cell = cell_at(sums, at + x * grain * ORIENTATIONS, down, right)
        v.store(values, (start + x) * ORIENTATIONS, cell)
    for x in range(0, count, 8):
        if x < wide:
            corner = at + x * ORIENTATIONS
            upper = v.load64(sums, corner + right) - v.load64(sums, corner)
            lower = v.load64(sums, corner + down + right) - v.load64(sums, corner + down)
            eight = v.to_float(lower - upper)
            v.store(values, (start + x) * ORIENTATIONS, eight)
        else:
            eight = v.load64(values, (start + x) * ORIENTATIONS)
        v.store(energies, start + x, v.fold_sum(eight * eight))
        v.store(peaks, start + x, v.fold_max(eight))


@kernel(inline="always")
def _stack(ring: Any, starts: NDArray, count: int, cells: int, stacked: NDArray) -> None:
    """Write the energy and the peak of each column of cells that lie one below the other."""
    _, energies, peaks = ring
    for x in range(0, count, 16):
        energy, peak = v.load16(energies, starts[0] + x), v.load16(peaks, starts[0] + x)
        for i in range(1, cells):
            energy = energy + v.load16(energies, starts[i] + x)
            peak = v.maximum(peak, v.load16(peaks, starts[i] + x))
        v.store(stacked, x, energy)
        v.store(stacked, stacked.shape[1] + x, peak)


@kernel(inline="always")
def _gains(
    stacked: NDArray, x: int, hop: int, cells: int, floor: float, levels: int, even: bool
) -> Any:
    """Return the gains of 16 patches from ring position ``x`` on. A homogeneous one gets 0."""
    peaks = stacked.shape[1]
    energy, peak = v.load16(stacked, x), v.load16(stacked, peaks + x)
    for j in range(1, cells):
        energy = energy + v.load16(stacked, x + j * hop)
        peak = v.maximum(peak, v.load16(stacked, peaks + x + j * hop))
    textured = v.to_float(v.exceeds(peak, floor))
    gain = textured * NUDGE / v.sqrt(v.maximum(energy, 1.0))
    if even:  # scaling by the number of levels makes rounding a mere truncation
        top_level = textured * (levels - 0.001) / v.maximum(peak, 1.0)
        gain = v.minimum(gain * levels, top_level)  # a lone element of 1 stays in the top level
    return gain


@kernel(inline="always")
def _pack(
    values: NDArray,
    starts: NDArray,
    x: int,
    hop: int,
    gains: Any,
    cells: int,
    levels: int,
    even: bool,
    edges: Any,
) -> Any:
    """Return the keys of as many patches, from ring position ``x`` on, as there are gains."""
    scale = v.repeat(gains)
    key = v.to_int(scale) & 0
    if v.any_set(gains):
        for i in range(cells):
            for j in range(cells):
                value = v.load_like(values, (starts[i] + x + j * hop) * ORIENTATIONS, scale) * scale
                if even:
                    level = v.to_int(value)
                else:
                    level = v.reaches(value, edges[0])
                    if levels > 2:
                        level = level + v.reaches(value, edges[1]) + v.reaches(value, edges[2])
                key = v.push(key, level)
    return key >> (32 - 2 * cells * cells)


@cache
def key_kernel(cells: int, uniform: bool) -> Any:
    """Return the kernel for ``cells`` x ``cells`` descriptors, with its loops unrolled.

    The kernel fills ``out[row, column]``, an array of 32-bit (4x4) or 8-bit (2x2) words with one
    word for each orientation. Where patches lie so far apart that most cells in the ring would go
    unused, it computes just the cells of each patch.
    """

    def keys(
        sums: NDArray,
        top: int,
        left: int,
        side: int,
        stride: int,
        floor: float,
        levels: int,
        edges: tuple[np.float32, np.float32, np.float32],
        out: NDArray,
    ) -> None:
        rows, columns, _ = out.shape
        grain = math.gcd(side, stride)  # cells start on multiples of this
        hop = side // grain  # places in the ring from one cell of a patch to its next
        step = stride // grain  # and from one patch to the next
        depth = (cells - 1) * hop + 1  # the ring's rows
        apart = step >= cells
        if apart:  # a row of the ring holds the first cell of every patch, then the second, ...
            hop, step, depth = (columns + 7) // 8 * 8, 1, cells
        span = (columns - 1) * step + 1  # the places at which a patch can start
        count = span + (cells - 1) * hop  # the cells in a row
        pitch = (count + 31) // 16 * 16  # whole vectors may run past the last cell
        ring = (
            aligned(depth * pitch * ORIENTATIONS, np.float32),
            np.zeros(depth * pitch, np.float32),
            np.zeros(depth * pitch, np.float32),
        )
        values = ring[0]
        for slot in range(depth):
            values[(slot * pitch + span) * ORIENTATIONS : (slot + 1) * pitch * ORIENTATIONS] = 0
        stacked, gains = np.zeros((2, pitch), np.float32), np.zeros(pitch, np.float32)
        starts = np.empty(cells, np.int64)  # where in the ring each row of a patch's cells starts
        done = 0  # rows of cells
        for y in range(rows):
            if apart:
                for i in range(cells):
                    starts[i] = i * pitch
                    corner = (top + y * stride + i * side) * sums.shape[1] + left
                    for j in range(cells):
                        at = (corner + j * side) * ORIENTATIONS
                        _cell_row(sums, at, side, stride, columns, ring, starts[i] + j * hop)
            else:
                for r in range(done, y * step + depth):
                    at = ((top + r * grain) * sums.shape[1] + left) * ORIENTATIONS
                    _cell_row(sums, at, side, grain, count, ring, r % depth * pitch)
                done = y * step + depth
                for i in range(cells):
                    starts[i] = (y * step + i * hop) % depth * pitch

            _stack(ring, starts, count, cells, stacked)
            for x in range(0, span, 16):
                gain = _gains(stacked, x, hop, cells, floor * side * side, levels, uniform)
                v.store(gains, x, gain)

            at = y * out.strides[0] // out.itemsize
            wide = columns // 8 * 8 if step == 1 else 0  # neighbours in the ring go eight at a time
            for x in range(0, wide, 8):
                key = _pack(
                    values, starts, x, hop, v.load8(gains, x), cells, levels, uniform, edges
                )
                v.store(out, at + x * ORIENTATIONS, key)
            for x in range(wide, columns):
                gain1 = v.load1(gains, x * step)
                key1 = _pack(values, starts, x * step, hop, gain1, cells, levels, uniform, edges)
                v.store(out, at + x * ORIENTATIONS, key1)

    keys.__qualname__ += f"_{cells}_{uniform}"  # numba names cached machine code after this
    return kernel(keys)
