"""A lattice on colours."""

from dataclasses import dataclass

from .._base.checks import whole_number
from ..extraction import Colours
from ..keys import MAX_LEVELS, Layout
from .dense import ImageLattice


@dataclass(frozen=True)
class ColourLattice(ImageLattice):
    """Frozen settings for the mean colours of dense patches and their quantization.

    It has the methods of `Lattice`. A descriptor holds the mean Y, Cb and Cr of each cell, from
    0 to 1, and each is cut into equal levels. With one cell, a table is a colour histogram.

    Parameters
    ----------
    cells : {1, 2, 4}
        Cells along a patch's side.
    sizes : sequence of int
        Patch sides in pixels, as increasing multiples of ``cells`` up to 1024.
    stride : int
        A patch of side ``s`` moves by ``stride * max(s // 16, 1)`` pixels.
    n_levels : int
        Levels per dimension, from 2 to 256. An odd number puts grey in the middle of a level,
        and not on the edge between two.
    brightness : bool
        Whether to keep Y. Without it, all patches of a grey picture fall in one bin.

    Examples
    --------
    >>> import numpy as np
    >>> import lattice_core as lc
    >>> red = np.full((20, 20, 3), [255, 0, 0], np.uint8)
    >>> lattice = lc.ColourLattice(n_levels=5)
    >>> lattice.levels(lattice.count([red]).keys)  # one bin: dark, not blue, very red
    array([[1, 1, 4]], dtype=uint8)
    """

    cells: int = 1
    sizes: tuple[int, ...] = (2,)
    stride: int = 2
    n_levels: int = 31
    brightness: bool = True

    def __post_init__(self) -> None:
        self._settle("cells", self.cells in (1, 2, 4), int, "1, 2 or 4")
        self._settle_grid()
        object.__setattr__(self, "n_levels", whole_number("n_levels", self.n_levels, 2, MAX_LEVELS))
        self._settle("brightness", self.brightness in (False, True), bool, "True or False")

    @property
    def descriptor(self) -> Colours:
        """What is measured in a patch."""
        return Colours(self.cells, self.brightness)

    @property
    def layout(self) -> Layout:
        """Where each element lies in a key."""
        return Layout(self.cells, self.descriptor.channels, self.n_levels)
