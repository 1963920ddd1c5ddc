"""What is kept of an image in order to find it again."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..preparation import Prepared
from .postings import WORDS
from .words import Words, index_words


class Sketch(NamedTuple):
    """About 24 KB that stand for an image."""

    #: A hash of its exact pixels.
    digest: int
    #: Its rows and columns, as it came.
    shape: tuple[int, ...]
    #: The picture in grey, with about 160 x 120 pixels. A flat one is black.
    thumbnail: NDArray[np.uint8]
    #: The words of the thumbnail that go into an index.
    words: Words

    @classmethod
    def of(cls, image: Prepared, words: int = WORDS) -> "Sketch":
        """Sketch an image that has been read. One that is only searched for needs no ``words``."""
        thumbnail = image.thumbnail
        digest = int.from_bytes(image.digest, "little")
        return cls(digest, image.original_shape, thumbnail, index_words(thumbnail, words))

    @property
    def identity(self) -> tuple[int, ...]:
        """What exact copies share."""
        return self.digest, *self.shape
