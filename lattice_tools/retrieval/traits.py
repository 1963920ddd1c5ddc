"""All that training and the report want to know of an image, beside its words."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..preparation import Prepared
from .fingerprints import fingerprint
from .looks import look_of
from .sketches import SIDE, Sketch


class Traits(NamedTuple):
    """What one reading of an image shows."""

    #: Its rows and columns, as it came.
    shape: tuple[int, ...]
    #: Whether it has any colour.
    coloured: bool
    #: Whether it has no texture.
    blank: bool
    #: Its `fingerprint`.
    fingerprint: NDArray[np.uint64]
    #: What finds its copies.
    sketch: Sketch
    #: What says whether other pictures are of its kind.
    look: NDArray[np.uint8]

    @classmethod
    def of(cls, image: Prepared) -> "Traits":
        """Take the traits of an image that has been read."""
        plain = image.original_shape, image.coloured, image.blank
        return cls(*plain, fingerprint(image), Sketch.of(image), look_of(image))

    @classmethod
    def read(cls, path: Path) -> "Traits":
        """Take the traits of a file."""
        return cls.of(Prepared(path, SIDE))
