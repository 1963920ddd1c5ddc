"""Repainting an image from its HOG descriptors or their words (Freytag et al. 2014, section 3)."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import archive
from ..images import ImageLike, as_grey
from ..resources import model_path
from .canvas import Canvas, stretch
from .codebook import Codebook
from .hog import Hog
from .inverters import Inverter, NetworkInverter, PairedDictionary, RidgeInverter

#: The sizes of the shipped codebooks.
WORDS = (32, 128, 512, 2048)
#: For each method of `invert`, the shipped inverter that it uses.
METHODS = {"gradient": "inverter-network", "average": "inverter"}


def invert(
    image: ImageLike, words: int | None = None, method: str = "gradient"
) -> NDArray[np.float32]:
    """Show what is left of an image in its HOG descriptors, using the shipped models.

    Parameters
    ----------
    image : path, array or PIL.Image.Image
        Of any size. Patches are 64 pixels wide whatever the size, so a larger image keeps more.
    words : {32, 128, 512, 2048}, optional
        Replace each descriptor by the nearest of this many words first.
    method : {"gradient", "average"}
        ``"gradient"`` inverts with a small network and blends the patches' gradients.
        ``"average"`` averages the patches, as the paper does.

    Returns
    -------
    ndarray of float32, of the image's shape
        Stretched over 0-255, since descriptors keep neither brightness nor contrast.
    """
    if method not in METHODS:
        raise ValueError(f"no method {method!r}; choose from {', '.join(METHODS)}")
    if words is not None and words not in WORDS:
        raise ValueError(f"no shipped codebook has {words!r} words; choose from {WORDS} or None")
    codebook = None if words is None else _shipped(f"codebook-{int(words)}")
    return paint(image, _shipped(METHODS[method]), codebook, blend=method)


def paint(
    image: ImageLike,
    inverter: Inverter,
    codebook: Codebook | None = None,
    hog: Hog = Hog(),  # noqa: B008 (frozen)
    blend: str = "average",
) -> NDArray[np.float32]:
    """Describe an image, quantize if there is a codebook, invert each patch and blend them.

    A perfectly flat patch is painted flat, whichever word is nearest. Memory is at most about
    50 bytes a pixel, whatever the stride.

    Parameters
    ----------
    image : path, array or PIL.Image.Image
        Of any size.
    inverter : Inverter
        Turns descriptors into patches.
    codebook : Codebook, optional
        Replace each descriptor by its nearest word first.
    hog : Hog
        The grid and the descriptor.
    blend : {"average", "gradient"}
        How the `Canvas` blends the patches.

    Returns
    -------
    ndarray of float32, of the image's shape
        Stretched over 0-255.
    """
    grey = as_grey(image)
    canvas = Canvas(grey.shape, blend)
    row = 0
    for band in hog.bands(grey, 2048):
        corners = (np.indices(band.shape[:2]).reshape(2, -1).T + [row, 0]) * hog.stride - hog.margin
        descriptors = band.reshape(len(corners), -1)
        if codebook is None:
            patches = inverter.invert(descriptors)
        else:
            patches = prototypes(inverter, codebook)[codebook.assign(descriptors)]
            patches[~descriptors.any(axis=1)] = 0
        canvas.add(patches, corners, hog.size)
        row += len(band)
    return stretch(canvas.picture())


@lru_cache(8)
def prototypes(inverter: Inverter, codebook: Codebook) -> NDArray[np.float32]:
    """Return the read-only picture of each word. The last few answers are remembered."""
    pictures = inverter.invert(codebook.centres)
    pictures.flags.writeable = False
    return pictures


def _shipped(name: str) -> Any:
    return _loaded(name, model_path(name).stat().st_mtime_ns)  # a chapter may retrain it


@lru_cache(8)
def _loaded(name: str, modified: int) -> Any:
    classes = Codebook, NetworkInverter, PairedDictionary, RidgeInverter
    return archive.read(model_path(name), {cls.__name__: cls for cls in classes}.get)
