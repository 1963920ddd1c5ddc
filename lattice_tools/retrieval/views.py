"""A sketched picture at the two resolutions at which it is compared pixel by pixel."""

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_core.images import resize

from ..frames import later_frames
from ..preparation import Prepared
from .sketches import SIDE, Sketch
from .warping import scaling, shrunk


class View(NamedTuple):
    """A picture in grey, at no more than the size at which it came."""

    #: The pixels, from 0 to 255.
    grey: NDArray[np.float32]
    #: The transform from these pixels to the picture's thumbnail.
    to_thumbnail: NDArray[np.float64]

    def zoomed(self, zoom: float) -> "View":
        """Return a smaller view, unless it would be hardly smaller."""
        if zoom > 0.9:
            return self
        grey, back = shrunk(self.grey, zoom)
        return View(grey, self.to_thumbnail @ back)


class Views:
    """The views of one picture. Its file is read again only if one that needs it is asked for."""

    def __init__(self, sketch: Sketch) -> None:
        self.sketch = sketch

    @cached_property
    def coarse(self) -> View:
        """The thumbnail."""
        thumbnail = self.sketch.thumbnail
        whole = View(thumbnail.astype(np.float32), np.eye(3))
        return whole.zoomed(self.sketch.shape[0] / thumbnail.shape[0])

    @cached_property
    def fine(self) -> View:
        """The picture with up to `SIDE` pixels a side. Without a file, it is the thumbnail."""
        if self._image is None:
            return self.coarse
        return View(self._image.grey, scaling(self._image.shape, self.sketch.thumbnail.shape))

    @cached_property
    def chroma(self) -> NDArray[np.float32]:
        """Red and blue, each less green, at the thumbnail's size. Without a file they are zero."""
        shape = self.sketch.thumbnail.shape
        if self._image is None or not self._image.coloured:
            return np.zeros((2, *shape), np.float32)
        red, green, blue = np.moveaxis(resize(self._image.colour, shape, "box"), 2, 0)
        return np.stack([red, blue]).astype(np.float32) - green

    @property
    def is_enlargeable(self) -> bool:
        """Whether `fine` can show more than `coarse`."""
        return self.sketch.file is not None and self.sketch.shape[0] > len(self.coarse.grey)

    @property
    def has_more_frames(self) -> bool:
        """Whether the file is a clip or a stack, of which the views show one frame."""
        if self.sketch.file is None or self._image is None:
            return False
        return next(later_frames(self.sketch.file), None) is not None

    @cached_property
    def _image(self) -> Prepared | None:
        with suppress(OSError, ValueError):  # the file may have gone, or lie on another machine
            if self.sketch.file is not None:
                image = Prepared(self.sketch.file, SIDE)
                if image.original_shape == self.sketch.shape:
                    return image
        return None
