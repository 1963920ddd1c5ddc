"""Plain measurements of a picture and its file, which should say little about its class."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lattice_core.images.decoding import encoding_of
from lattice_core.lattice import ColourLattice

from ..preparation import Prepared
from ..retrieval.warping import blurred

_SAMPLED = 80_000  # pixels
_RIM = 0.04  # the border's share of each side


class Measures(NamedTuple):
    """What one image gives."""

    #: The deciles of its brightness, and last the brightness that one pixel in a hundred exceeds.
    brightness: NDArray
    #: Its damped histogram of colours, as one row.
    colours: sparse.csr_array
    #: The median colour and the spread of the corners and sides of its border.
    border: NDArray
    #: How far the border's colour is from that of the middle, in units of the border's own spread.
    backdrop: float
    #: The logarithm of its finest detail over a coarser one: at its edges, and at a typical place.
    #: Then the same of its thumbnail, where a strong blur does not drown in rounding.
    sharpness: NDArray
    #: The file's format and mode, such as "JPEG RGB".
    encoding: str
    #: The mean quantization step of a JPEG, and else 0.
    compression: float

    @property
    def highlights(self) -> float:
        """The brightness that one pixel in a hundred exceeds."""
        return self.brightness[-1]

    @property
    def edge_sharpness(self) -> float:
        """The sharpness at the edges, of the picture or of its thumbnail, whichever is less."""
        of_picture, _, of_thumbnail, _ = self.sharpness
        return min(of_picture, of_thumbnail)

    @classmethod
    def of(cls, path: Path, image: Prepared) -> "Measures":
        """Measure a file that has been read."""
        rows, columns = image.shape
        step = max(1, round(np.sqrt(rows * columns / _SAMPLED)))
        pixels = image.pixels[:: min(step, rows // 4 or 1), :: min(step, columns // 4 or 1)]
        rgb = np.broadcast_to(np.atleast_3d(pixels), (*pixels.shape[:2], 3)).astype(np.float32)
        brightness = np.percentile(rgb[::2, ::2].mean(axis=2), [*range(10, 100, 10), 99])
        smaller = image.thumbnail if image.thumbnail.size < image.grey.size else image.grey
        sharpness = np.concatenate([_sharpness(image.grey), _sharpness(smaller)])
        return cls(brightness, _colours(rgb), *_border(rgb), sharpness, *encoding_of(path))


def _colours(rgb: NDArray) -> sparse.csr_array:
    lattice = ColourLattice()
    padding = [(0, max(lattice.sizes[0] + 1 - side, 0)) for side in rgb.shape[:2]]
    picture = np.pad(rgb.clip(0, 255).round().astype(np.uint8), [*padding, (0, 0)], "edge")
    table, shape = lattice.histogram(picture), (lattice.n_levels,) * 3
    bins = np.ravel_multi_index(tuple(lattice.levels(table.keys).T), shape)
    counts = np.log1p(table.counts).astype(np.float32)
    return sparse.csr_array((counts, bins.astype(np.int32), [0, len(bins)]), (1, np.prod(shape)))


def _border(rgb: NDArray) -> tuple[NDArray, float]:
    (rows, columns), cuts = rgb.shape[:2], []
    for side in rows, columns:
        width = max(round(_RIM * side), 1)
        cuts.append([slice(width), slice(side // 4, side - side // 4), slice(-width, None)])
    pieces = [rgb[down, across].reshape(-1, 3) for down in cuts[0] for across in cuts[1]]
    middle = np.median(pieces.pop(4)[::7], axis=0)
    colours = np.array([np.median(piece, axis=0) for piece in pieces])
    typical = np.median(colours, axis=0)
    spread = np.median(np.linalg.norm(colours - typical, axis=1))
    grain = np.median([piece.std(axis=0).mean() for piece in pieces])
    features = [*typical, *np.diff(typical), spread, grain, *colours.mean(axis=1)]
    return np.array(features), float(np.linalg.norm(middle - typical) / (spread + grain + 1))


def _sharpness(picture: NDArray) -> NDArray:
    grey = picture.astype(np.float32, copy=False)
    softer = blurred(grey, 1)
    fine, coarse = grey - softer, softer - blurred(softer, 4)
    strengths = [np.percentile(abs(x.ravel()[::7]), [99, 50]) + 0.01 for x in (fine, coarse)]
    return np.log(strengths[0] / strengths[1])
