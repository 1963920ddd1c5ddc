"""The lattices of the default classifier, and how the training images adapt them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_core.extraction.gradients import integral_image
from lattice_core.lattice import ColourLattice, ImageLattice, Lattice

from ..preparation import Prepared
from .scale import Scale

#: The lattices for shape: coarser than the paper's, each on a band of sizes.
DEFAULT_LATTICES = (
    Lattice(cells=2, sizes=(8, 12), stride=2, n_levels=3),
    Lattice(cells=2, sizes=(16, 20, 24, 28), stride=2, n_levels=3),
    Lattice(cells=2, sizes=(32, 40, 48, 56), n_levels=3),
    Lattice(cells=2, sizes=(32, 36, 40, 48, 56), n_levels=3, thresholds=(0.3, 0.5)),
    Lattice(cells=2, sizes=(64, 76, 88, 104)),
    Lattice(cells=4, sizes=(16, 24), stride=2, n_levels=2, thresholds=(0.3,)),
    Lattice(cells=4, sizes=(32, 48), n_levels=2, thresholds=(0.3,)),
)
#: The lattices for fine texture, whose cells are one and two pixels wide.
FINE_LATTICES = tuple(
    Lattice(cells=2, sizes=(size,), homogeneity=0.5, n_levels=2, thresholds=(0.3,))
    for size in (2, 4)
)

_CELL = 8
_SMALL = 400 * 400  # a larger picture has enough fine patches at every second pixel
_LARGE = 450 * 450  # and this one has enough of all patches at twice their stride


class Contrast(NamedTuple):
    """What one picture says about the lattices that suit it."""

    gradients: NDArray[np.float64]
    coloured: bool

    @classmethod
    def of(cls, image: Prepared) -> "Contrast":
        """Measure a picture."""
        return cls(_strongest_gradients(image.grey), image.coloured)


def sparseness_for(area: int) -> int:
    """Return how many times their usual stride the lattices for shape take, in such pictures."""
    return 1 if area <= _LARGE else 2


def default_lattices(
    pictures: Sequence[Contrast], scale: Scale, colour: bool
) -> tuple[ImageLattice, ...]:
    """Return the lattices for shape, fine texture and perhaps colour that suit some pictures.

    The homogeneity threshold is lowered until it blanks no more than half of their cells. Large
    pictures get longer strides.
    """
    gradients, coloured = zip(*pictures)
    homogeneity = float(np.clip(np.median(np.concatenate(gradients)).round(1), 0.5, 4))
    stride = scale.sparseness + int(scale.area > _SMALL)
    return (
        *(
            replace(x, homogeneity=homogeneity, stride=scale.sparseness * x.stride)
            for x in DEFAULT_LATTICES
        ),
        *(replace(lattice, stride=stride) for lattice in FINE_LATTICES),
        *([ColourLattice(stride=stride + 1)] if colour and any(coloured) else []),
    )


def part_of(lattice: ImageLattice) -> str:
    """Say whether a lattice sees "shape", fine "texture" or "colour"."""
    if isinstance(lattice, ColourLattice):
        return "colour"
    return "texture" if lattice.sizes[-1] <= FINE_LATTICES[-1].sizes[-1] else "shape"


def _strongest_gradients(grey: NDArray) -> NDArray[np.float64]:
    """Return what the homogeneity test sees in each patch of 2 x 2 cells."""
    unit = 16.0
    sums = integral_image(grey, 0, 0, *grey.shape, unit)[::_CELL, ::_CELL]
    cells = np.diff(np.diff(sums, axis=0), axis=1).max(axis=2)
    patches = np.lib.stride_tricks.sliding_window_view(cells, (2, 2))
    return patches.max(axis=(2, 3)).ravel() / (unit * _CELL**2)
