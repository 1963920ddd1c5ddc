"""What a pretrained network, DINOv2-small, makes of each patch of a picture.

This needs the ``observer`` extra, and downloads the network's weights on first use.
"""

import os
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from joblib import Memory
from numpy.typing import NDArray

from lattice_core.images import ImageLike, as_colour, as_grey, resize
from lattice_core.images.resampling import zoomed_shape
from lattice_core.lattice import Lattice

#: The network, and the commit of its weights.
MODEL, REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"

_PATCH = 14  # pixels, fixed by the network
_LONGER_SIDE = 32  # patches
_SQUARE = 224, 224  # pixels: the size that it was trained on
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)  # of red, green and blue, in its training
_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)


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
    whole, patches = _remembered(_in_whole_patches(image))
    return Tokens(whole.astype(np.float16), patches)


@cache
def dinov2_unit_tokens(path: os.PathLike) -> NDArray[np.float16]:
    """Return a file's patch tokens at unit length. They stay in memory, at 0.6 MB a file."""
    tokens = dinov2_tokens(path).patches.astype(np.float32)
    return (tokens / np.linalg.norm(tokens, axis=2, keepdims=True)).astype(np.float16)


def dinov2_class_token(image: ImageLike) -> NDArray[np.float32]:
    """Return the 384 numbers that sum up a picture, once it is squeezed to 224 x 224 pixels."""
    whole, _ = _remembered(resize(as_colour(image), _SQUARE, "bicubic"))
    return whole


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
    return resize(pixels, (_PATCH * rows, _PATCH * columns), "bicubic")


def _remembered(pixels: NDArray[np.uint8]) -> tuple[NDArray, NDArray]:
    memory = Memory(os.environ.get("LATTICE_CACHE") or None, verbose=0)
    return memory.cache(_computed)(MODEL, REVISION, pixels)


def _computed(model: str, revision: str, pixels: NDArray) -> tuple[NDArray, NDArray]:
    tokens = _run(_network(model, revision), pixels)
    patches = tokens[1:].reshape(len(pixels) // _PATCH, -1, tokens.shape[1])
    return tokens[0].copy(), patches.astype(np.float16)


@cache
def _network(model: str, revision: str) -> Any:
    from transformers import AutoModel

    return AutoModel.from_pretrained(model, revision=revision).eval()


def _run(network: Any, pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
    import torch

    planes = ((pixels / np.float32(255) - _MEAN) / _SPREAD).transpose(2, 0, 1)
    with torch.inference_mode():
        return network(torch.from_numpy(planes[None])).last_hidden_state[0].numpy()
