"""What a pretrained network, DINOv2-small, makes of each patch of a picture.

This needs the ``observer`` extra, and downloads the network's weights on first use.
"""

import os
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_core.images import ImageLike, as_colour, as_grey, resize
from lattice_core.images.resampling import zoomed_shape
from lattice_core.lattice import Lattice

from ..networks import PATCH, dinov2
from ..networks import dinov2_class_token as dinov2_class_token

_LONGER_SIDE = 32  # patches


class Tokens(NamedTuple):
    """The network's last layer for one picture, as float16."""

    #: The class token: 384 numbers for the whole picture.
    whole: NDArray[np.float16]
    #: The patch tokens, of shape (rows, columns, 384).
    patches: NDArray[np.float16]


def dinov2_tokens(image: ImageLike) -> Tokens:
    """Return the class token and the patch tokens of a picture, seen in colour.

    The picture is resized to whole patches, 32 along its longer side: 448 x 336 pixels if it is
    4:3. Results are kept in the folder that ``LATTICE_CACHE`` names, if it is set.
    """
    whole, patches = dinov2(_in_whole_patches(image))
    return Tokens(whole.astype(np.float16), patches)


@cache
def dinov2_unit_tokens(path: os.PathLike) -> NDArray[np.float16]:
    """Return a file's patch tokens at unit length. They stay in memory, at 0.6 MB a file."""
    tokens = dinov2_tokens(path).patches.astype(np.float32)
    return (tokens / np.linalg.norm(tokens, axis=2, keepdims=True)).astype(np.float16)


def gradient_tokens(image: ImageLike) -> NDArray[np.float32]:
    """Return a stand-in for patch tokens that needs no network: a coarse grid of descriptors.

    Examples
    --------
    >>> gradient_tokens(np.zeros((120, 160))).shape
    (11, 16, 128)
    """
    grey, lattice = as_grey(image, 160), Lattice(sizes=(32,), stride=4, homogeneity=0)
    ((_, rows, columns),) = lattice.grid(grey.shape)
    return lattice.describe(grey, lattice.patches(grey.shape)).reshape(len(rows), len(columns), -1)


def short_sighted(picture: NDArray) -> NDArray:
    """Return a stand-in for the class token: a grey picture of 256 x 256 pixels, seen as 8 x 8."""
    coarse = picture.reshape(8, 32, 8, 32).mean(axis=(1, 3)).ravel()
    return (coarse - coarse.mean()) / coarse.std()


def _in_whole_patches(image: ImageLike) -> NDArray[np.uint8]:
    pixels = as_colour(image)
    rows, columns = zoomed_shape(pixels.shape, _LONGER_SIDE / max(pixels.shape[:2]))
    return resize(pixels, (PATCH * rows, PATCH * columns), "bicubic")
