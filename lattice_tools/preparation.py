"""Bringing a picture to a model's size and contrast, so that neither sways its answer."""

import hashlib
import os
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lattice_core._base.jit import kernel
from lattice_core.images import (
    ImageLike,
    as_colour,
    as_grey,
    at_full_depth,
    check_size,
    resize,
    shape_of,
)
from lattice_core.images.conversion import LUMA
from lattice_core.images.resampling import shrunk_shape, zoomed_shape

from .frames import later_frames

#: The smallest picture that a vocabulary takes: one pixel more than the paper's smallest patch.
LEAST_SIDE = 17
#: The pixels of a thumbnail: 160 x 120, for a photograph of the usual shape.
THUMBNAIL = 19_200

_OVERSAMPLING = 1.5  # a JPEG is decoded at no less than this multiple of the size that is wanted
_STRAY = 5000  # one pixel in so many may lie beyond black or white, as dead and hot pixels do
_FLAT = 1e-5  # resampling a flat picture leaves ripples up to this share of its brightness
_ROUNDING = 4  # and compressing it leaves so many grey levels
_TINT = 3 / 255  # compression can leave this much colour in a grey picture


class Prepared:
    """An image, resized and stretched to the full range from black to white.

    Parameters
    ----------
    image : path or array
        It is read at its full depth, so that dim 16-bit data loses nothing.
    max_side : int, optional
        Leave its longer side at most this many pixels.
    area : int, optional
        Shrink or enlarge it to about this many pixels, as far as ``max_side`` allows.
    stretch : bool
        If False, `grey` and `colour` keep the contrast that `as_grey` and `as_colour` give.

    Attributes
    ----------
    source : path or array
        The image as it was given.
    original_shape : tuple of int
        The rows and columns of the image as it came.
    shape : tuple of int
        Those of `pixels`, `grey` and `colour`.
    pixels : ndarray
        The picture at its full depth, resized but not stretched.
    """

    def __init__(
        self,
        image: ImageLike,
        max_side: int | None = None,
        area: int | None = None,
        stretch: bool = True,
    ) -> None:
        self.source, self._stretch = image, stretch
        stored = shape_of(image)
        shrinkage = max(stored) / max(prepared_shape(stored, max_side, area))
        self._decoded = at_full_depth(image, reduction=max(int(shrinkage / _OVERSAMPLING), 1))
        decoded = self._decoded.shape[:2]
        self.original_shape = decoded if sorted(decoded) == sorted(stored) else stored
        check_size(self.original_shape, LEAST_SIDE, image)
        self.shape = prepared_shape(self.original_shape, max_side, area)
        self.pixels = _resized(self._decoded, self.shape)

    @cached_property
    def digest(self) -> bytes:
        """Eight bytes of a hash of the pixels of every frame, which may take more decoding."""
        reduced = self._decoded.shape[:2] != self.original_shape
        pixels = at_full_depth(self.source) if reduced else self._decoded
        hashed = hashlib.sha256(np.ascontiguousarray(pixels).data)
        if isinstance(self.source, str | os.PathLike):
            for frame in later_frames(Path(self.source)):
                hashed.update(frame)
        return hashed.digest()[:8]

    @cached_property
    def thumbnail(self) -> NDArray[np.uint8]:
        """The picture in stretched grey, with about `THUMBNAIL` pixels."""
        small = resize(self._luma, prepared_shape(self.original_shape, None, THUMBNAIL), "bicubic")
        return _full_range(small, np.uint8)

    @cached_property
    def grey(self) -> NDArray[np.float32]:
        """The picture in grey, from 0 to 255. A flat one is black."""
        if not self._stretch:
            return as_grey(_resized(as_grey(self._to_convert), self.shape).clip(max=255))
        return _full_range(self._luma, np.float32)

    @cached_property
    def colour(self) -> NDArray[np.uint8]:
        """The picture in RGB. All channels are stretched alike, so hues stay as they are."""
        if not self._stretch:
            return as_colour(resize(as_colour(self._to_convert), self.shape))
        pixels = _full_range(self.pixels, np.uint8)
        return pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)

    @cached_property
    def coloured(self) -> bool:
        """Whether it has any colour, as opposed to three equal channels."""
        if self.pixels.ndim == 2:
            return False
        red, green, blue = np.moveaxis(self.pixels[::4, ::4].astype(np.float32), 2, 0)
        tint = np.maximum(np.abs(red - green), np.abs(blue - green))
        return bool(tint.max() > _TINT * green.max())

    @cached_property
    def blank(self) -> bool:
        """Whether it is flat, but for rounding or for faint noise."""
        eight_bits = self.pixels.dtype == np.uint8
        if np.ptp(self._luma) <= (_ROUNDING if eight_bits else _FLAT * self._luma.max()):
            return True
        luma = self._luma.astype(np.float32, copy=False)
        if luma.std() > max(0.03 * luma.mean(), 1.5 if eight_bits else 0):
            return False
        # In pure noise, the difference of two neighbours has twice the variance of one pixel.
        return all(np.diff(luma, axis=axis).var() > 1.7 * luma.var() for axis in (0, 1))

    @property
    def _to_convert(self) -> ImageLike:
        """What to convert. Deep values would look like a picture from 0 to 1 if they were dark."""
        return self._decoded if self._decoded.dtype == np.uint8 else self.source

    @cached_property
    def _luma(self) -> NDArray:
        if self.pixels.ndim == 2:
            return self.pixels
        if self.pixels.dtype == np.uint8:
            return as_grey(self.pixels).astype(np.uint8)
        return (self.pixels * LUMA).sum(axis=2)


def prepared_shape(
    shape: tuple[int, ...], max_side: int | None, area: int | None
) -> tuple[int, int]:
    """Return the rows and columns that `Prepared` gives an image of this shape."""
    if area is not None:
        shape = zoomed_shape(shape, np.sqrt(area / np.prod(shape)))
    return shrunk_shape(shape, max_side)


def _resized(pixels: NDArray, shape: tuple[int, ...]) -> NDArray:
    return pixels if pixels.shape[:2] == shape else np.maximum(resize(pixels, shape), 0)


def _full_range(pixels: NDArray, dtype: type) -> NDArray:
    """Stretch a picture from black to white. With eight bits, each value is stretched only once."""
    eight_bits = pixels.dtype == np.uint8
    values = _stretched(np.arange(256) if eight_bits else pixels, *_extremes(pixels))
    if dtype is np.uint8:
        values = np.rint(values).astype(np.uint8)
    return _looked_up(values, pixels.ravel()).reshape(pixels.shape) if eight_bits else values


@kernel
def _looked_up(table: NDArray, indices: NDArray) -> NDArray:
    """Return ``table[indices]``. NumPy would first widen every index to 64 bits."""
    out = np.empty(len(indices), table.dtype)
    for n in range(len(indices)):
        out[n] = table[indices[n]]
    return out


def _stretched(pixels: NDArray, black: float, white: float) -> NDArray[np.float32]:
    if white - black <= _FLAT * white:
        return np.zeros(pixels.shape, np.float32)
    out = np.subtract(pixels, black, dtype=np.float32, order="C")
    out *= 255 / (white - black)
    return np.clip(out, 0, 255, out=out)


def _extremes(pixels: NDArray) -> tuple[float, float]:
    """Return the darkest and the brightest value, leaving out stray ones unless that is all."""
    stray = pixels.size // _STRAY
    ranks = [stray, pixels.size - 1 - stray]
    if pixels.dtype == np.uint8:
        histogram = Image.fromarray(pixels.reshape(len(pixels), -1)).histogram()
        low, high = map(float, np.searchsorted(np.cumsum(histogram), ranks, "right"))
    else:
        low, high = (float(np.partition(pixels.ravel(), rank)[rank]) for rank in ranks)
    return (low, high) if high - low > _FLAT * high else (float(pixels.min()), float(pixels.max()))
