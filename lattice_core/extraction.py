"""Kernels from pixels to descriptors and keys (lattice paper, sections 2.1 and 2.2).

A cell is one vector of eight orientation sums. Sums are fixed-point integers that wrap round, so
a difference of integral-image entries is exact wherever it lies in the picture.

A key holds two bits for each element, ordered by orientation and then by cell, lowest bits
first. Nothing here validates its input: `lattice_core.lattice.Lattice` does.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _simd as v
from ._jit import kernel

ORIENTATIONS = 8
_TAN = np.float32(math.tan(math.pi / 8))
# A straight edge gives elements of exactly 1/2, and a ramp of exactly 1/4. Four units in the last
# place keep rounding from dropping such elements into the level below.
_NUDGE = np.float32(1 + 2**-21)


@kernel(inline="always")
def _aligned(size: int, dtype: Any) -> NDArray:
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
    sums = _aligned((height + 1) * pitch, np.int32)
    sums[:pitch] = 0
    one_hot = np.zeros(ORIENTATIONS * ORIENTATIONS, np.int32)
    one_hot[:: ORIENTATIONS + 1] = -1
    across, votes = np.zeros(width, np.float32), np.empty(width, np.int32)
    bins = np.empty(width, np.int32)
    start, stop = max(left, 1), min(left + width, columns - 1)
    for y in range(height):
        row = top + y
        reach = 1 if 0 < row < rows - 1 else 0
        above, below = image[row - reach, left:], image[row + reach, left:]
        before, after = image[row, start - 1 :], image[row, start + 1 :]
        inner = across[start - left :]
        for x in range(stop - start):
            inner[x] = after[x] - before[x]
        for x in range(width):
            dx, dy = across[x], below[x] - above[x]
            votes[x] = np.int32(np.sqrt(dx * dx + dy * dy) * np.float32(unit) + np.float32(0.5))
            octant = 0 if abs(dy) <= _TAN * abs(dx) else 2 if abs(dx) <= _TAN * abs(dy) else 1
            octant = 4 - octant if dx < 0 else octant
            bins[x] = (-octant if dy < 0 else octant) & 7
        at = (y + 1) * pitch
        running = v.load8(sums, 0)
        v.store(sums, at, running)
        for x in range(width):
            at += ORIENTATIONS
            running = running + (v.load8(one_hot, bins[x] * ORIENTATIONS) & votes[x])
            v.store(sums, at, running + v.load8(sums, at - pitch))
    return sums.reshape(height + 1, width + 1, ORIENTATIONS)


@kernel(inline="always")
def _cell(sums: NDArray, at: int, down: int, right: int) -> Any:
    lower = v.load8(sums, at + down + right) - v.load8(sums, at + down)
    return v.to_float(lower - (v.load8(sums, at + right) - v.load8(sums, at)))


@kernel
def describe(sums: NDArray, patches: NDArray, cells: int, floor: float, out: NDArray) -> None:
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
                cell = _cell(sums, at, side * pitch, side * ORIENTATIONS)
                v.store(out, ((n * cells + i) * cells + j) * ORIENTATIONS, cell)
                v.store(part, 0, v.fold_sum(cell * cell))
                v.store(part, 1, v.fold_max(cell))
                column, peak = column + part[0], max(peak, part[1])
            energy += column
        gain = _NUDGE / np.sqrt(energy) if peak > np.float32(floor * side * side) else np.float32(0)
        for at in range(n * out.shape[1], (n + 1) * out.shape[1], ORIENTATIONS):
            v.store(out, at, v.minimum(v.load8(out, at) * gain, 1.0))


@kernel(_nrt=False)
def _cell_row(
    sums: NDArray, at: int, side: int, grain: int, count: int, ring: Any, start: int
) -> None:
    """Put a row of cells, ``grain`` pixels apart, into the ring with their energies and peaks."""
    values, energies, peaks = ring
    down, right = side * sums.shape[1] * ORIENTATIONS, side * ORIENTATIONS
    for x in range(count):
        cell = _cell(sums, at + x * grain * ORIENTATIONS, down, right)
        v.store(values, (start + x) * ORIENTATIONS, cell)
    for x in range(start, start + count, 8):
        eight = v.load64(values, x * ORIENTATIONS)
        v.store(energies, x, v.fold_sum(eight * eight))
        v.store(peaks, x, v.fold_max(eight))


@kernel(inline="always")
def _pack(
    values: NDArray,
    starts: NDArray,
    x: int,
    hop: int,
    gains: Any,
    cells: int,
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
                    level = v.reaches(value, edges[0]) + v.reaches(value, edges[1])
                    level = level + v.reaches(value, edges[2])
                key = v.push(key, level)
    return key >> (32 - 2 * cells * cells)


@cache
def key_kernel(cells: int, uniform: bool) -> Any:
    """Return the kernel for ``cells`` x ``cells`` descriptors, with its loops unrolled.

    The kernel fills ``out[row, column]``, an array of 32-bit (4x4) or 8-bit (2x2) words with one
    word for each orientation. It computes every cell once, keeps in a ring only the rows of cells
    that the next patches need, and never builds a descriptor.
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
        hop, step = side // grain, stride // grain
        depth = (cells - 1) * hop + 1
        count = (columns - 1) * step + depth
        pitch = (count + 31) // 16 * 16  # whole vectors may run past the last cell
        ring = (
            _aligned(depth * pitch * ORIENTATIONS, np.float32),
            np.zeros(depth * pitch, np.float32),
            np.zeros(depth * pitch, np.float32),
        )
        values, energies, peaks = ring
        for slot in range(depth):
            values[(slot * pitch + count) * ORIENTATIONS : (slot + 1) * pitch * ORIENTATIONS] = 0
        stacked, highest, gains = np.zeros((3, pitch), np.float32)
        starts = np.empty(cells, np.int64)
        done = 0
        for y in range(rows):
            for r in range(done, y * step + depth):
                at = ((top + r * grain) * sums.shape[1] + left) * ORIENTATIONS
                _cell_row(sums, at, side, grain, count, ring, r % depth * pitch)
            done = y * step + depth
            for i in range(cells):
                starts[i] = (y * step + i * hop) % depth * pitch

            for x in range(0, count, 16):
                energy, peak = v.load16(energies, starts[0] + x), v.load16(peaks, starts[0] + x)
                for i in range(1, cells):
                    energy = energy + v.load16(energies, starts[i] + x)
                    peak = v.maximum(peak, v.load16(peaks, starts[i] + x))
                v.store(stacked, x, energy)
                v.store(highest, x, peak)
            for x in range(0, count - depth + 1, 16):
                energy, peak = v.load16(stacked, x), v.load16(highest, x)
                for j in range(1, cells):
                    energy = energy + v.load16(stacked, x + j * hop)
                    peak = v.maximum(peak, v.load16(highest, x + j * hop))
                textured = v.to_float(v.exceeds(peak, floor * side * side))
                gain = textured * _NUDGE / v.sqrt(v.maximum(energy, 1.0))
                if uniform:  # a lone element of 1 has to stay in the top level
                    top_level = textured * (levels - 0.001) / v.maximum(peak, 1.0)
                    gain = v.minimum(gain * levels, top_level)
                v.store(gains, x, gain)

            at = y * out.strides[0] // out.itemsize
            wide = columns // 8 * 8 if step == 1 else 0  # neighbours in the ring go eight at a time
            for x in range(0, wide, 8):
                key = _pack(values, starts, x, hop, v.load8(gains, x), cells, uniform, edges)
                v.store(out, at + x * ORIENTATIONS, key)
            for x in range(wide, columns):
                gain1 = v.load1(gains, x * step)
                key1 = _pack(values, starts, x * step, hop, gain1, cells, uniform, edges)
                v.store(out, at + x * ORIENTATIONS, key1)

    keys.__qualname__ += f"_{cells}_{uniform}"  # numba names cached machine code after this
    return kernel(keys)
