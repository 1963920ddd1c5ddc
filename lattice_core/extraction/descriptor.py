"""What a lattice asks of a descriptor."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..images import ImageLike


class Descriptor(Protocol):
    """A way to turn square patches into vectors. It is hashable, and trusts its input."""

    def read(self, image: ImageLike, max_side: int | None = None) -> NDArray:
        """Return the picture that `describe` takes. Reading it again changes nothing."""

    def describe(self, picture: NDArray, patches: NDArray[np.int64]) -> NDArray[np.float32]:
        """Return a row for each (row, column, size) patch.

        Elements run from 0 to 1, and are ordered by cell row, cell column and channel.
        """
