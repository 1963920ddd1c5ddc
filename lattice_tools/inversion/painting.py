"""Repainting an image from its HOG descriptors or their words (Freytag et al. 2014, section 3)."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lattice_core.images import ImageLike, as_grey

from .._base import archive
from ..resources import model_path
from .canvas import Canvas, stretch
from .codebook import Codebook
from .hog import DIMENSIONS, Hog
from .inverters import Inverter, NetworkInverter, PairedDictionary, RidgeInverter
from .jigsaw import Jigsaw, check_grid

#: The sizes of the shipped codebooks.
WORDS = (32, 128, 512, 2048)
#: For each method of `invert`, the shipped inverter that it uses.
METHODS = {"gradient": "inverter-network", "average": "inverter"}


def invert(
    image: ImageLike,
    words: int | None = None,
    method: str = "gradient",
    *,
    codebook: Codebook | None = None,
    inverter: Inverter | None = None,
    from_histogram: bool = False,
    jigsaw: Jigsaw | None = None,
) -> NDArray[np.float32]:
    """Show what is left of an image in its HOG descriptors, by default with the shipped models.

    Parameters
    ----------
    image : path, array or PIL.Image.Image
        Of any size. Patches are 64 pixels wide whatever the size, so a larger image keeps more.
    words : {32, 128, 512, 2048}, optional
        Replace each descriptor by the nearest of this many words first.
    method : {"gradient", "average"}
        ``"gradient"`` inverts with a small network and blends the patches' gradients.
        ``"average"`` averages the patches, as the paper does.
    codebook : Codebook, optional
        Your own, in place of ``words``.
    inverter : Inverter, optional
        Your own. ``method`` then only chooses the blend. Both are taken to be for the default
        `Hog`; `paint` takes another.
    from_histogram : bool
        Keep only how often each word occurs, and let a `Jigsaw` guess their places. The image may
        have 40,000 patches, which is about 2.5 megapixels.
    jigsaw : Jigsaw, optional
        Your own, for ``from_histogram``. Your own codebook needs one that was fitted to its words.

    Returns
    -------
    ndarray of float32, of the image's shape
        Stretched over 0-255, since descriptors keep neither brightness nor contrast.
    """
    if method not in METHODS:
        raise ValueError(f"no method {method!r}; choose from {', '.join(METHODS)}")
    if words is not None and words not in WORDS:
        raise ValueError(f"no shipped codebook has {words!r} words; choose from {WORDS} or None")
    if words is not None and codebook is not None:
        raise ValueError("give either a number of words or a codebook, not both")
    if jigsaw is not None and not from_histogram:
        raise ValueError("a jigsaw serves only to paint from the histogram; ask for that too")
    if words is not None:
        codebook = _shipped(f"codebook-{int(words)}")
    if inverter is None:
        inverter = _shipped(METHODS[method])
    if from_histogram and jigsaw is None and words is not None:
        jigsaw = _shipped(f"jigsaw-{int(words)}")
    _check_models(inverter, codebook, jigsaw)
    if not from_histogram:
        return paint(image, inverter, codebook, blend=method)
    if codebook is None or jigsaw is None:
        raise ValueError(
            "painting from the histogram needs a number of words, or a codebook with its jigsaw"
        )

    grey, hog = as_grey(image), Hog()
    grid = hog.grid(grey.shape)
    check_grid(grid)
    histogram = sum(codebook.histogram(band.reshape(-1, DIMENSIONS)) for band in hog.bands(grey))
    return paint_words(jigsaw.solve(histogram, grid), grey.shape, inverter, codebook, blend=method)


def _check_models(inverter: Inverter, codebook: Codebook | None, jigsaw: Jigsaw | None) -> None:
    for model, kind in (inverter, Inverter), (codebook, Codebook), (jigsaw, Jigsaw):
        if model is not None and not isinstance(model, kind):
            raise TypeError(
                f"{kind.__name__.lower()} must be of the class {kind.__name__}, "
                f"not {type(model).__name__}; lattice_core.load reads one from a file"
            )
    if inverter.dimensions != DIMENSIONS:
        raise ValueError(f"{inverter!r} does not fit HOG descriptors of {DIMENSIONS} numbers")
    if codebook is not None and codebook.centres.shape[1] != DIMENSIONS:
        raise ValueError(f"{codebook!r} does not fit HOG descriptors of {DIMENSIONS} numbers")
    if codebook is not None and jigsaw is not None and len(jigsaw) != len(codebook):
        raise ValueError(f"{jigsaw!r} was not fitted to the words of {codebook!r}")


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


def paint_words(
    words: ArrayLike,
    shape: tuple[int, ...],
    inverter: Inverter,
    codebook: Codebook,
    hog: Hog = Hog(),  # noqa: B008 (frozen)
    blend: str = "gradient",
) -> NDArray[np.float32]:
    """Paint a picture of some shape from a (rows, columns) arrangement of words on its grid.

    The other parameters are those of `paint`. Here even a flat patch is painted as its word.
    """
    grid, arrangement = hog.grid(shape), np.asarray(words)
    if arrangement.shape != grid or not np.isin(arrangement, range(len(codebook))).all():
        raise ValueError(f"expected {grid[0]} x {grid[1]} words from 0 to {len(codebook) - 1}")
    canvas, pictures = Canvas(shape, blend), prototypes(inverter, codebook)
    for row, corners in zip(arrangement.astype(int), hog.patches(shape).reshape(*grid, 2)):
        canvas.add(pictures[row], corners, hog.size)
    return stretch(canvas.picture())


@lru_cache(8)
def prototypes(inverter: Inverter, codebook: Codebook) -> NDArray[np.float32]:
    """Return the read-only picture of each word. The last few answers are remembered."""
    pictures = inverter.invert(codebook.centres)
    pictures.flags.writeable = False
    return pictures


def _shipped(name: str) -> Any:
    return _loaded(name, model_path(name).stat().st_mtime_ns)  # a chapter may retrain it


@lru_cache(16)
def _loaded(name: str, modified: int) -> Any:
    classes = Codebook, Jigsaw, NetworkInverter, PairedDictionary, RidgeInverter
    return archive.read(model_path(name), {cls.__name__: cls.from_state for cls in classes}.get)
