"""What a classifier remembers of its training images, beside what it has learnt from them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..retrieval.looks import Familiar
from .scale import Scale


@dataclass(frozen=True)
class Statistics:
    """The sizes, fingerprints and looks of the training images.

    Parameters
    ----------
    scale : Scale
        Their size.
    fingerprints : array of uint64
        A row for each image, for `lattice_tools.retrieval`.
    knows_blanks : bool
        Whether blank pictures are a tenth of some class, and so have a meaning.
    familiar : Familiar or None
        What kind of picture they are. It is None if they were too few, or the file does not say.
    """

    scale: Scale
    fingerprints: NDArray[np.uint64]
    knows_blanks: bool
    familiar: Familiar | None = None
