"""Stacks of square patches: drawing training pairs, resizing and comparing."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.fft import dct

from lattice_core.images import ImageLike, as_grey, is_one_image

from .hog import Hog

#: The side to which `sample` shrinks patches. A descriptor says next to nothing about finer detail.
SIDE = 24


def as_stack(patches: ArrayLike) -> NDArray[np.float32]:
    """Return patches as a finite (n, side, side) array, or raise."""
    stack = np.asarray(patches, np.float32)
    if stack.ndim != 3 or not 0 < stack.shape[1] == stack.shape[2]:
        raise ValueError(f"patches must have the shape (n, side, side), not {stack.shape}")
    if not np.isfinite(stack).all():
        raise ValueError("patches must be finite, without NaN")
    return stack


@cache
def resampler(old: int, new: int) -> NDArray[np.float32]:
    """Return the (new, old) matrix that resizes a row, keeping the cosines that both can hold."""
    before, after = (dct(np.eye(n), norm="ortho", axis=0)[: min(old, new)] for n in (old, new))
    return (np.sqrt(new / old) * after.T @ before).astype(np.float32)


def resize(patches: ArrayLike, side: int) -> NDArray[np.float32]:
    """Resize (n, any, any) patches to (n, side, side)."""
    stack = as_stack(patches)
    matrix = resampler(stack.shape[1], side)
    return matrix @ stack @ matrix.T


def standardise(patches: ArrayLike) -> NDArray[np.float32]:
    """Give patches zero mean and about unit contrast. Those under one grey level stay faint."""
    stack = as_stack(patches)
    return (stack - stack.mean((1, 2), keepdims=True)) / (stack.std((1, 2), keepdims=True) + 1)


def sample(
    images: Iterable[ImageLike], hog: Hog, count: int, seed: Any = 0
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Draw patches of the grid from each image, to train on.

    Parameters
    ----------
    images : iterable of paths, arrays or Pillow images
        A two-dimensional array is taken as it is, on the 0-255 scale that `Hog` expects. Anything
        else goes through `lattice_core.as_grey`.
    hog : Hog
        The grid and the descriptor.
    count : int
        The most patches from one image.
    seed : int or sequence of int
        Chooses the patches.

    Returns
    -------
    descriptors : ndarray of shape (n, 512)
        The patches' descriptors.
    patches : ndarray of shape (n, side, side)
        Their pixels, shrunk to `SIDE` if larger.
    """
    if is_one_image(images):
        raise ValueError("sample takes a list of images: put a single image in brackets")
    random, descriptors, patches = np.random.default_rng(seed), [], []
    for given in images:
        image = given if isinstance(given, np.ndarray) and given.ndim == 2 else as_grey(given)
        windows = hog.windows(image)
        rows, columns = windows.shape[:2]
        drawn = random.permutation(rows * columns)[:count]
        descriptors.append(hog.describe(image)[drawn])
        patches.append(resize(windows[np.divmod(drawn, columns)], min(SIDE, hog.size)))
    if not patches:
        raise ValueError("expected at least one image, but got none")
    return np.concatenate(descriptors), np.concatenate(patches)


def correlation(first: ArrayLike, second: ArrayLike) -> Any:
    """Return Pearson's correlation of two pictures, or of each pair in two stacks.

    It ignores brightness and contrast. If either picture is flat it is 0.
    """
    a, b = np.array(first, float), np.array(second, float)
    if a.shape != b.shape or a.ndim < 2:
        raise ValueError(f"expected two pictures of one shape, not {a.shape} and {b.shape}")
    for picture in a, b:
        picture -= picture.mean((-2, -1), keepdims=True)
    ab, aa, bb = (np.einsum("...yx,...yx", *pair) for pair in [(a, b), (a, a), (b, b)])
    return ab / np.maximum(np.sqrt(aa * bb), 1e-12)


def detail(first: ArrayLike, second: ArrayLike) -> float:
    """Return the `correlation` of two pictures' steps from each pixel to the next, down and across.

    It rewards edges in the right places, and hardly sees broad shading.
    """
    a, b = np.asarray(first, float), np.asarray(second, float)
    if a.shape != b.shape or a.ndim != 2 or a.size < 2:
        raise ValueError(f"expected two pictures of one shape, not {a.shape} and {b.shape}")
    steps = (np.concatenate([np.diff(x, axis=0), np.diff(x, axis=1)], axis=None) for x in (a, b))
    return float(correlation(*(x[None] for x in steps)))
