"""Felzenszwalb's histograms of oriented gradients (HOG) for every patch of a dense grid."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from lattice_core._base.jit import kernel

CELLS = 6  # a side, of which the outer ring only serves to normalise the inner 4 x 4
BINS = 18  # signed orientations, 20 degrees apart
DIMENSIONS = 4 * 4 * 32
MAX_SIZE = 1024

_ANGLES = np.arange(BINS // 2) * np.pi / (BINS // 2)
_COS, _SIN = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)


@dataclass(frozen=True)
class Hog:
    """Where patches are taken and how they are described (Freytag et al. 2014, section 4.1).

    Patches are centred on every ``stride``-th pixel, from the first up to the far edge, so
    those near the border reach into padding. Each is cut into 6 x 6 cells of ``cell`` pixels.
    The inner 4 x 4 cells give 32 values each, ordered (cell row, cell column, value):
    18 signed orientations, 9 unsigned ones, 4 texture values and a zero. Orientation 0 is a
    gradient along +x, and angles turn towards +y (down).

    Images are 2-D arrays on a 0-255 scale, as :func:`lattice_core.as_grey` returns them.

    Parameters
    ----------
    size : int
        Side of a patch in pixels, from 6 to 1,024.
    stride : int
        Distance between neighbouring patches in pixels, from 1 to 1,024.
    padding : {"reflect", "zero"}
        Whether the mirrored image lies beyond the border, or black as in the paper.

    Examples
    --------
    >>> import numpy as np
    >>> from lattice_tools.inversion import Hog
    >>> Hog().describe(np.zeros((256, 256))).shape
    (1089, 512)
    """

    size: int = 64
    stride: int = 8
    padding: str = "reflect"

    def __post_init__(self) -> None:
        for name, least in [("size", CELLS), ("stride", 1)]:
            value = getattr(self, name)
            whole = isinstance(value, Integral) and not isinstance(value, bool)
            if not (whole and least <= value <= MAX_SIZE):
                raise ValueError(
                    f"{name} must be a whole number from {least} to {MAX_SIZE}, not {value!r}"
                )
            object.__setattr__(self, name, int(value))
        if self.padding not in ("reflect", "zero"):
            raise ValueError(f'padding must be "reflect" or "zero", not {self.padding!r}')

    @property
    def cell(self) -> int:
        """Side of a cell: a sixth of the patch, to the nearest whole pixel."""
        return (self.size + CELLS // 2) // CELLS

    @property
    def margin(self) -> int:
        """Pixels of padding above and to the left of the image."""
        return self.size // 2

    def grid(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """Return the number of rows and of columns of patches on an image of this shape."""
        if len(shape) != 2 or min(shape) < 1:
            raise ValueError(f"expected a 2-D grey image of at least 1 x 1, not shape {shape}")
        return -(-shape[0] // self.stride) + 1, -(-shape[1] // self.stride) + 1

    def patches(self, shape: tuple[int, ...]) -> NDArray[np.intp]:
        """Return the (n, 2) top-left corners, row by row; those in the padding are negative."""
        return np.indices(self.grid(shape)).reshape(2, -1).T * self.stride - self.margin

    def pad(self, image: ArrayLike) -> NDArray[np.float32]:
        """Return the padded image, in which patch (i, j) starts at ``(i, j) * stride``."""
        image = _pixels(image)
        widths = [
            (self.margin, (count - 1) * self.stride + self.size - self.margin - side)
            for count, side in zip(self.grid(image.shape), image.shape)
        ]
        if self.padding == "zero":
            return np.pad(image, widths)
        return np.pad(image, widths, mode="reflect")

    def windows(self, image: ArrayLike) -> NDArray[np.float32]:
        """Return the pixels of all patches as a read-only (rows, columns, size, size) view."""
        every = sliding_window_view(self.pad(image), (self.size, self.size))
        return every[:: self.stride, :: self.stride]

    def describe(self, image: ArrayLike) -> NDArray[np.float32]:
        """Return the (n, 512) descriptors of an image, in the order of :meth:`patches`.

        The result takes 2 kB a patch. :meth:`bands` gives the same in bounded memory.
        """
        return self._describe(self.pad(image)).reshape(-1, DIMENSIONS)

    def bands(self, image: ArrayLike, patches: int = 8192) -> Iterator[NDArray[np.float32]]:
        """Yield the descriptors from top to bottom as (rows, columns, 512) arrays.

        A band holds as many whole rows of the grid as fit in ``patches``, and at least one.
        """
        padded = self.pad(image)
        rows, columns = self.grid(np.shape(image))
        step = max(1, patches // columns)
        for first in range(0, rows, step):
            top = first * self.stride
            yield self._describe(padded[top : top + (step - 1) * self.stride + self.size])

    def describe_patches(self, patches: ArrayLike) -> NDArray[np.float32]:
        """Return the (n, 512) descriptors of separate patches, given as (n, size, size) pixels."""
        patches = _pixels(patches)
        if patches.shape[1:] != (self.size, self.size):
            raise ValueError(f"expected shape (n, {self.size}, {self.size}), not {patches.shape}")
        stacked = patches.reshape(-1, self.size)
        return Hog(self.size, self.size)._describe(stacked).reshape(-1, DIMENSIONS)

    def _describe(self, padded: NDArray[np.float32]) -> NDArray[np.float32]:
        rows, columns = ((side - self.size) // self.stride + 1 for side in padded.shape)
        out = np.empty((rows, columns, DIMENSIONS), np.float32)
        _dense(padded, _cell_weights(self.size, self.cell), self.stride, out)
        return out


def _pixels(image: ArrayLike) -> NDArray[np.float32]:
    pixels = np.require(image, np.float32, ["C", "W", "E"])
    if not np.abs(pixels).max(initial=0) <= 1e9:  # beyond this, squared sums could overflow
        raise ValueError("the image has NaN, infinite or huge pixels; expected a 0-255 scale")
    return pixels


def _cell_weights(size: int, cell: int) -> NDArray[np.float32]:
    """Return the (size, 6) share of each pixel's vote that goes to each cell, along one axis."""
    position = (np.arange(size) + 0.5) / cell - 0.5
    weights = np.maximum(0, 1 - np.abs(position[:, None] - np.arange(CELLS)))
    weights[[0, -1]] = 0  # the patch's own border has no centred gradient
    return weights.astype(np.float32)


@kernel
def _gradient_row(image: NDArray, y: int, magnitude: NDArray, orientation: NDArray) -> None:
    """Find the length of each gradient in row y, and the nearest of the 18 directions."""
    above, row, below = image[y - 1], image[y], image[y + 1]
    for x in range(len(row) - 2):
        dx, dy = row[x + 2] - row[x], below[x + 1] - above[x + 1]
        best, nearest = np.float32(0), 0
        for k in range(BINS // 2):
            along = dx * _COS[k] + dy * _SIN[k]
            if abs(along) > best:
                best, nearest = abs(along), k + (BINS // 2 if along < 0 else 0)
        magnitude[x + 1] = np.sqrt(dx * dx + dy * dy)
        orientation[x + 1] = nearest


@kernel
def _dense(image: NDArray, weights: NDArray, stride: int, out: NDArray) -> None:
    """Describe a grid of patches, sharing the work between those that overlap.

    Bilinear voting is separable. For one row of patches, the votes of each pixel column are
    first pooled into 6 cell rows; each patch then pools those columns into its 6 cell columns.
    """
    size, width = len(weights), image.shape[1]
    magnitude = np.zeros((size, width), np.float32)  # a ring of the last `size` rows
    orientation = np.zeros((size, width), np.uint8)
    columns = np.empty((width, CELLS * BINS), np.float32)
    cells = np.empty((CELLS, CELLS * BINS), np.float32)
    energy = np.empty((CELLS, CELLS), np.float32)
    done = 0
    for i in range(out.shape[0]):
        columns[:] = 0
        for offset in range(1, size - 1):
            y = i * stride + offset
            lengths, bins = magnitude[y % size], orientation[y % size]
            if y > done:
                _gradient_row(image, y, lengths, bins)
                done = y
            for cy in range(CELLS):
                weight = weights[offset, cy]
                if weight > 0:
                    for x in range(width):
                        columns[x, np.uint64(cy * BINS + bins[x])] += weight * lengths[x]
        for j in range(out.shape[1]):
            cells[:] = 0
            for cx in range(CELLS):
                for offset in range(1, size - 1):
                    weight = weights[offset, cx]
                    if weight > 0:
                        x = j * stride + offset
                        for v in range(CELLS * BINS):
                            cells[cx, v] += weight * columns[np.uint64(x), v]
            _normalise(cells, energy, out[i, j])


@kernel(fastmath=True)
def _normalise(cells: NDArray, energy: NDArray, out: NDArray) -> None:
    """Scale each inner cell by its four 2 x 2 blocks, clip at 0.2, and sum (Felzenszwalb 2010)."""
    half = BINS // 2
    for cy in range(CELLS):
        for cx in range(CELLS):
            total = np.float32(0)
            for k in range(half):
                total += (cells[cx, cy * BINS + k] + cells[cx, cy * BINS + half + k]) ** 2
            energy[cy, cx] = total
    for cy in range(CELLS - 1):  # in place: from a cell's energy to the scale of its block
        for cx in range(CELLS - 1):
            block = energy[cy, cx] + energy[cy, cx + 1] + energy[cy + 1, cx]
            energy[cy, cx] = 1 / np.sqrt(block + energy[cy + 1, cx + 1] + np.float32(1e-4))
    clip, mean = np.float32(0.2), np.float32(0.5)
    out[:] = 0
    for cy in range(4):
        for cx in range(4):
            first, votes = (cy * 4 + cx) * 32, (cy + 1) * BINS
            for b in range(4):
                scale, texture = energy[cy + b // 2, cx + b % 2], np.float32(0)
                for k in range(BINS):
                    out[first + k] += mean * min(scale * cells[cx + 1, votes + k], clip)
                for k in range(half):
                    both = cells[cx + 1, votes + k] + cells[cx + 1, votes + half + k]
                    unsigned = min(scale * both, clip)
                    out[first + BINS + k] += mean * unsigned
                    texture += unsigned
                out[first + BINS + half + b] = texture / np.float32(np.sqrt(BINS))
