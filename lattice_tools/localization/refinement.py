"""Making a map follow its object: by the picture's own colours, and along its edges.

Everything here works on a grid of squares, and trusts its input.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.special import expit

from lattice_core._base.jit import kernel

from .. import evidence
from ..preparation import Prepared

#: The widths of a histogram's bins in Y, Cb and Cr, and in contrast.
COLOUR_BINS, CONTRAST_BIN = (48, 4, 4), 0.1
#: How much the log ratios of a picture's own colours and contrasts count.
COLOUR_WEIGHT, CONTRAST_WEIGHT = 0.3, 0.08
#: The steps in Y, Cb, Cr and contrast across which smoothing falls by a factor of e.
EDGES = 48, 10, 10, 0.4
#: How often colours are learnt from the map, and the map from the colours.
ROUNDS = 2

_SQUARES = 80 * 60  # in a picture of the typical size
_LARGE = 0.08  # the share of the picture from which on an object gets the widest smoothing
_DECAY = 24  # that smoothing's decay length, in squares
_SHARPNESS = 2.5  # of the step from surroundings to object, per standard deviation of the map
_SHARED = 0.03  # each histogram gets this share of both, which bounds their ratio


class Squares(NamedTuple):
    """A picture as a grid of small squares."""

    #: The side of a square in pixels.
    side: int
    #: The mean Y, Cb and Cr of each, from 0 to 255.
    colours: NDArray[np.float32]
    #: The contrast in and near each, from 0 to 1.
    contrast: NDArray[np.float32]

    @classmethod
    def of(cls, image: Prepared, side: int) -> "Squares":
        """Cut a picture into squares. Those at the bottom and on the right may be cut short."""
        colours = Image.fromarray(image.colour).reduce(side).convert("YCbCr")
        contrast = evidence.shades(evidence.contrast(image.grey, side))
        return cls(side, np.asarray(colours, np.float32), contrast.astype(np.float32))


#: A way to smooth a map, given its picture and the share of it that an object usually covers.
Smoother = Callable[[NDArray, Squares, float], NDArray]


def side_for(area: int) -> int:
    """Return the side of the squares for pictures of so many pixels: 8 for 640 x 480."""
    return max(1, round(np.sqrt(area / _SQUARES)))


def scale_for(size: float) -> float:
    """Return what lengths are multiplied by, up to 1, for objects that cover a share ``size``."""
    return min(1.0, (size / _LARGE) ** 0.75)


def histogram_ratio(bins: NDArray[np.intp], inside: NDArray) -> NDArray[np.float64]:
    """Return the log ratio of two histograms of one picture, at each square's own bin.

    ``bins`` is shaped (row, column, dimension). A square counts for the first histogram with its
    weight in ``inside``, and for the second with the rest. Neighbouring bins share their counts.
    """
    bins = bins - bins.min(axis=(0, 1))
    shape = tuple(bins.max(axis=(0, 1)) + 1)
    places = np.ravel_multi_index(tuple(np.moveaxis(bins, 2, 0)), shape)

    def share(weights: NDArray) -> NDArray:
        counts = np.bincount(places.ravel(), weights.ravel(), np.prod(shape)).reshape(shape)
        smooth = gaussian_filter(counts, 0.7, mode="constant", radius=1)
        return smooth.ravel()[places] / weights.sum()

    first, second = share(inside), share(1 - inside)
    smoothing = _SHARED * (first + second) + 1e-4
    return np.log((first + smoothing) / (second + smoothing))


def likely_object(scores: NDArray, size: float) -> NDArray[np.float64]:
    """Weigh each square from 0 to 1, with 1/2 where the best half of the expected object ends."""
    above = scores.astype(np.float64) - np.quantile(scores, 1 - size / 2)
    return expit(_SHARPNESS * above / (scores.std() + 1e-3))


def own_colours(scores: NDArray, squares: Squares, size: float) -> NDArray[np.float64]:
    """Return how far each square's colour and contrast are those of the map's highest places."""
    inside = likely_object(scores, size)
    colours = np.rint(squares.colours / COLOUR_BINS).astype(np.intp)
    contrasts = np.rint(squares.contrast[..., None] / CONTRAST_BIN).astype(np.intp)
    by_colour, by_contrast = histogram_ratio(colours, inside), histogram_ratio(contrasts, inside)
    return COLOUR_WEIGHT * by_colour + CONTRAST_WEIGHT * by_contrast


def guide(squares: Squares) -> NDArray[np.float32]:
    """Return each square's colour and contrast, in units in which an edge has a height of 1."""
    return np.divide(np.dstack([squares.colours, squares.contrast]), np.array(EDGES, np.float32))


def links(squares: Squares, size: float, axis: int) -> NDArray[np.float32]:
    """Return how closely each square is tied to the next along an axis: near 0 across an edge."""
    steps = np.linalg.norm(np.diff(guide(squares), axis=axis), axis=2)
    return np.exp(-1 / (_DECAY * scale_for(size)) - steps**1.5)


def along_edges(scores: NDArray, squares: Squares, size: float) -> NDArray[np.float32]:
    """Let scores flow from square to square, but hardly across an edge.

    This is a recursive filter like that of Gastal and Oliveira (2011), run twice.
    """
    down, across = (links(squares, size, axis) for axis in (0, 1))
    smooth = scores.astype(np.float32)
    for power in 1, 2:  # the second, shorter run removes the streaks of the first
        _flow(smooth.T, across.T**power)
        _flow(smooth, down**power)
    return smooth


@kernel
def _flow(values: NDArray, links: NDArray) -> None:
    """Move each row towards the one above it by its link's share, and then likewise upwards."""
    rows, columns = values.shape
    for y in range(1, rows):
        for x in range(columns):
            values[y, x] += links[y - 1, x] * (values[y - 1, x] - values[y, x])
    for y in range(rows - 2, -1, -1):
        for x in range(columns):
            values[y, x] += links[y, x] * (values[y + 1, x] - values[y, x])


def refine(
    scores: NDArray, squares: Squares, size: float, smooth: Smoother = along_edges
) -> NDArray:
    """Add `own_colours` to a map and smooth the sum, for some `ROUNDS`."""
    refined = scores
    for _ in range(ROUNDS):
        refined = smooth(scores + own_colours(refined, squares, size), squares, size)
    return refined
