"""The localizer's evidence for a class, and how it is spread among places of similar contrast.

Everything here works on a grid of squares of `SQUARE` pixels, and trusts its input:
`lattice_tools.localization.Localizer` validates.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from lattice_core._base.jit import kernel
from lattice_core.extraction.grid import centres
from lattice_core.hashing import BinTable
from lattice_core.images import resize
from lattice_core.lattice import Lattice

LATTICE = Lattice(cells=2, sizes=(16, 24, 32, 40), stride=2, homogeneity=1, n_levels=3)
SQUARE = 8
#: Mean gradient magnitudes that part faint from medium, and medium from strong contrast.
CONTRASTS = (15, 30)
BANDS = len(CONTRASTS) + 1
_SHADES = 7


@kernel(fastmath=True)
def _mean_gradient(grey: NDArray, side: int, out: NDArray) -> None:
    height, width = grey.shape
    across, sums = np.zeros((2, width), np.float32)
    for top in range(0, height, side):
        bottom = min(top + side, height)
        sums[:] = 0
        for y in range(top, bottom):
            reach = 1 if 0 < y < height - 1 else 0
            above, row, below = grey[y - reach], grey[y], grey[y + reach]
            for x in range(width - 2):
                across[x + 1] = row[x + 2] - row[x]
            for x in range(width):
                sums[x] += np.sqrt(across[x] ** 2 + (below[x] - above[x]) ** 2)
        for n in range(out.shape[1]):
            out[top // side, n] = sums[n * side : (n + 1) * side].mean() / (bottom - top)


def contrast(grey: NDArray[np.float32], side: int = SQUARE) -> NDArray[np.float64]:
    """Return the mean gradient magnitude in and near each square."""
    out = np.empty([-(-length // side) for length in grey.shape])
    _mean_gradient(grey, side, out)
    return gaussian_filter(out, 0.75, mode="nearest")


def patches(
    lattice: Lattice, grey: NDArray[np.float32], contrasts: NDArray
) -> Iterator[tuple[int, int, NDArray, NDArray, NDArray]]:
    """Yield the size's index and step, and each patch's key, centre square and band."""
    bands = np.digitize(contrasts, CONTRASTS).ravel()
    for size, rows, columns, keys in lattice.blocks(grey):
        ys, xs = centres(rows, size) // SQUARE, centres(columns, size) // SQUARE
        squares = (ys[:, None] * contrasts.shape[1] + xs).ravel()
        index = lattice.sizes.index(size)
        yield index, rows.step, keys.reshape(len(squares), -1), squares, bands[squares]


def gather(table: BinTable, grey: NDArray[np.float32], contrasts: NDArray) -> NDArray[np.float64]:
    """Return the evidence of the patches centred in each square, with every size weighing alike."""
    total, sizes = np.zeros(contrasts.size), len(table.lattice.sizes)
    for size, step, keys, squares, bands in patches(table.lattice, grey, contrasts):
        _deposit(table.rows(keys), bands, squares, table.values, size, step**2, total)
    return total.reshape(contrasts.shape) / (SQUARE**2 * sizes)


@kernel
def _deposit(
    rows: NDArray,
    bands: NDArray,
    squares: NDArray,
    scores: NDArray,
    size: int,
    area: int,
    out: NDArray,
) -> None:
    for n in range(len(rows)):
        if rows[n] >= 0:
            out[squares[n]] += area * np.float64(scores[rows[n], size, bands[n]])


def shades(contrasts: NDArray) -> NDArray[np.float64]:
    """Put contrasts from 1 to 66 on a logarithmic scale from 0 to 1, as a guide for `spread`."""
    return np.clip(np.log((contrasts + 4) / 5) / np.log(14), 0, 1)


def spread(
    values: NDArray, guide: NDArray, fade: bool = True, sigma: float | None = None
) -> NDArray[np.float64]:
    """Average each square with those that are near and alike in ``guide``, which runs from 0 to 1.

    Near means a Gaussian of ``sigma`` squares: by default a tenth of the shorter side, and at most
    six. With ``fade``, the world outside the frame counts as zero. This is a bilateral filter on a
    few shades.
    """
    sigma = sigma or min(min(values.shape) / 10, 6)

    def blur(planes: NDArray) -> NDArray:
        return gaussian_filter(planes, sigma, mode="constant", axes=(-2, -1))

    distance = guide * (_SHADES - 1) - np.arange(_SHADES)[:, None, None]
    alike = np.exp(-0.5 * distance**2)
    means = blur(alike * values) / (blur(alike) + 0.05)  # a lone square is not trusted in full
    result = np.sum(np.maximum(1 - np.abs(distance), 0) * means, axis=0)
    return result * blur(np.ones(values.shape)) if fade else result


def enlarge(values: NDArray, shape: Iterable[int], side: int = SQUARE) -> NDArray[np.float32]:
    """Interpolate from the squares to the pixels of an image of the given shape."""
    height, width = shape
    return resize(values, (height, width), "bilinear", extent=(height / side, width / side))
