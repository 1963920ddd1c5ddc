"""Blending overlapping patches into one picture."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.fft import dctn, idctn

from lattice_core._base.jit import kernel

from .patches import as_stack, resampler

_PIXELS = 2**18  # enlarged at once: 1 MB


class Canvas:
    """A picture that is built up from patches, in memory that does not grow with their number.

    Parameters
    ----------
    shape : (rows, columns)
        The size of the picture.
    blend : {"average", "gradient"}
        ``"average"`` takes the mean of the patches over each pixel, as Freytag et al. 2014 do.
        ``"gradient"`` takes a mean of their differences between neighbouring pixels, trusting
        the middle of a patch most, and finds the picture that has those differences.
    reach : float
        For ``"gradient"``, the distance in pixels over which the effect of an edge fades.

    Attributes
    ----------
    blend : str
        How patches are blended.
    reach : float
        How far an edge reaches.

    Examples
    --------
    >>> import numpy as np
    >>> from lattice_tools.inversion import Canvas
    >>> canvas = Canvas((2, 3))
    >>> patches = [np.full((2, 2), 10), np.full((2, 2), 20)]
    >>> canvas.add(patches, corners=[[0, 0], [0, 1]], size=2)
    >>> canvas.picture().round()[0]
    array([10., 15., 20.], dtype=float32)
    """

    def __init__(self, shape: tuple[int, ...], blend: str = "average", reach: float = 64) -> None:
        if blend not in ("average", "gradient"):
            raise ValueError(f'blend must be "average" or "gradient", not {blend!r}')
        if len(shape) != 2 or min(shape) < 1:
            raise ValueError(f"a canvas needs rows and columns, at least 1 x 1, not {shape}")
        if not reach > 0:
            raise ValueError(f"reach must be a number of pixels above 0, not {reach!r}")
        self.blend, self.reach = blend, reach
        # Sums and weights: of the pixels, or of their steps downwards and to the right.
        self._layers = np.zeros((1 if blend == "average" else 2, 2, *shape), np.float32)

    def add(self, patches: ArrayLike, corners: ArrayLike, size: int) -> None:
        """Draw (n, side, side) patches, resized to ``size``, at their (n, 2) top-left corners.

        What falls outside the canvas is dropped.
        """
        stack, places = as_stack(patches), np.asarray(corners)
        if places.shape != (len(stack), 2) or places.dtype.kind not in "iu":
            raise ValueError(f"corners must be whole numbers of shape ({len(stack)}, 2)")
        if not 2 <= size <= 1024:
            raise ValueError(f"size must be from 2 to 1024 pixels, not {size}")
        places = places.astype(np.int64)
        values = resampler(stack.shape[1], size), np.ones(size, np.float32)
        sides = [(values, values)]
        if self.blend == "gradient":
            window = np.sin(np.pi * (np.arange(size, dtype=np.float32) + 0.5) / size) ** 4
            values = values[0], window
            steps = np.diff(values[0], axis=0), (window[1:] + window[:-1]) / 2
            sides = [(steps, values), (values, steps)]
        count = max(1, _PIXELS // size**2)
        for layer, ((down, height), (across, width)) in zip(self._layers, sides):
            window, across = np.outer(height, width), np.ascontiguousarray(across.T)
            for first in range(0, len(stack), count):
                some = slice(first, first + count)
                _stamp(layer[0], layer[1], down @ (stack[some] @ across), window, places[some])

    def coverage(self) -> NDArray[np.float32]:
        """Return how many patches lie over each pixel; for ``"gradient"``, their total weight."""
        return self._layers[0, 1].copy()

    def picture(self) -> NDArray[np.float32]:
        """Return the blend, on the scale of the patches. `stretch` makes it fit to show."""
        means = (total / np.maximum(weight, 1e-20) for total, weight in self._layers)
        if self.blend == "average":
            return next(means)
        return integrate(next(means)[:-1], next(means)[:, :-1], self.reach)


def integrate(down: NDArray, right: NDArray, reach: float = np.inf) -> NDArray[np.float32]:
    """Return the picture, of mean zero, whose steps between neighbours best match those given.

    It minimises ``|diff(u, axis=0) - down|^2 + |diff(u, axis=1) - right|^2 + |u / reach|^2``.
    This is a screened Poisson equation, which the cosine transform solves exactly.
    """
    inflow = np.zeros((right.shape[0], down.shape[1]), np.float32)
    inflow[1:] += down
    inflow[:-1] -= down
    inflow[:, 1:] += right
    inflow[:, :-1] -= right
    rows, columns = (np.float32(2 * np.sin(np.pi / 2 * np.arange(n) / n)) for n in inflow.shape)
    stiffness = np.add.outer(rows**2, columns**2 + np.float32(reach**-2.0))
    stiffness[0, 0] = np.inf
    spectrum = dctn(inflow, overwrite_x=True)
    spectrum /= stiffness
    return idctn(spectrum, overwrite_x=True)


def stretch(picture: ArrayLike) -> NDArray[np.float32]:
    """Spread a picture over 0-255, clipping up to 0.5% at each end. A flat one becomes mid-grey."""
    values = np.asarray(picture, np.float32)
    low, high = map(float, np.percentile(values, [0.5, 99.5]))
    span = max(high - low, float(np.ptp(values)) / 4, 1e-6)  # a lone small object is not burnt out
    return np.clip((values - (low + high) / 2) * (255 / span) + 127.5, 0, 255)


@kernel(fastmath=True)
def _stamp(
    total: NDArray, weight: NDArray, patches: NDArray, window: NDArray, corners: NDArray
) -> None:
    height, width = total.shape
    for n in range(len(patches)):
        top, left = corners[n]
        if not (-window.shape[0] < top < height and -window.shape[1] < left < width):
            continue
        start, stop = max(0, -left), min(window.shape[1], width - left)
        for y in range(max(0, -top), min(window.shape[0], height - top)):
            sums, weights = total[top + y, left + start :], weight[top + y, left + start :]
            pixels, shares = patches[n, y, start:stop], window[y, start:stop]
            for x in range(stop - start):
                sums[x] += shares[x] * pixels[x]
            for x in range(stop - start):
                weights[x] += shares[x]
