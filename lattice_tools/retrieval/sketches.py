"""What is kept of an image in order to find it again."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..preparation import Prepared
from .postings import WORDS
from .words import Words, index_words

#: The longer side at which a file is read when no model sets its size.
SIDE = 640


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
    #: Its file, for a closer look. An array has none, and nor has a sketch that was saved.
    file: Path | None = None

    @classmethod
    def of(cls, image: Prepared, words: int = WORDS) -> "Sketch":
        """Sketch an image that has been read. One that is only searched for needs no ``words``."""
        thumbnail = image.thumbnail
        digest = int.from_bytes(image.digest, "little")
        source = image.source
        file = Path(source).absolute() if isinstance(source, str | os.PathLike) else None
        return cls(digest, image.original_shape, thumbnail, index_words(thumbnail, words), file)

    @property
    def identity(self) -> tuple[int, ...]:
        """What exact copies share."""
        return self.digest, *self.shape
