"""Rate against distortion: the bits that a quantizer spends on a patch, and what they keep."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lattice_core.images import ImageLike, as_grey
from lattice_core.lattice import Lattice

from ..datasets import DataSet
from ..inversion import RidgeInverter
from ..inversion.patches import correlation, resize, standardise
from ..inversion.protocol import interval
from .bags import sampled_descriptors
from .trials import timed

_SIDE = 16
_BACK_OFF = 0.1  # the share of probability that is kept for codes never seen whole
_CHUNK = 4096  # descriptors encoded at once, so that they stay in the cache


def pairs(lattice: Lattice, images: Iterable[ImageLike], count: int) -> tuple[NDArray, NDArray]:
    """Draw ``count`` patches of each image. Return their descriptors, and pixels shrunk to 16."""
    descriptors, pixels = [], []
    for seed, image in enumerate(map(as_grey, images)):
        patches = lattice.sample(image.shape, count, seed)
        descriptors.append(lattice.describe(image, patches))
        for size in np.unique(patches[:, 2]):
            corners = patches[patches[:, 2] == size, :2]
            pixels.append(resize([image[y : y + size, x : x + size] for y, x in corners], _SIDE))
    return np.concatenate(descriptors), np.concatenate(pixels)


def code_lengths(known: NDArray, new: NDArray) -> NDArray[np.float64]:
    """Return the bits that each new code costs a compressor which has counted the known ones.

    Codes are whole numbers, of shape (n, parts) or (n, parts, up to 8 bytes). A code is likely
    if it was seen whole. Failing that the compressor backs off to its parts, of which an unseen one
    costs 64 bits.

    Examples
    --------
    >>> known = np.tile([[0], [1], [2], [3]], (1000, 1))
    >>> code_lengths(known, np.array([[2]])).round(2)
    array([2.])
    """
    count, by_parts = len(known), np.zeros(len(new))
    for part in range(known.shape[1]):
        seen = _times_seen(known[:, part], new[:, part])
        by_parts += np.log2(np.maximum(seen, 2.0**-64) / (count + 1))
    with np.errstate(divide="ignore"):
        whole = np.log2(_times_seen(known, new) / count)
    return -np.logaddexp2(np.log2(1 - _BACK_OFF) + whole, np.log2(_BACK_OFF) + by_parts)


def _times_seen(known: NDArray, new: NDArray) -> NDArray[np.int64]:
    """Count the known rows that equal each new row, by way of a 64-bit hash."""
    weights = np.random.default_rng(0).integers(-(2**63), 2**63, known[0].size)
    old, wanted = (np.einsum("ij,j->i", x.reshape(len(x), -1), weights) for x in (known, new))
    old.sort()
    return np.searchsorted(old, wanted, "right") - np.searchsorted(old, wanted, "left")


class Patches:
    """The same training and test patches for every quantizer.

    Quantizers see only the patches that are not homogeneous. Each pays alike for a flag that
    tells the two kinds apart.

    Parameters
    ----------
    data : DataSet
        Where the images come from.
    lattice : Lattice
        Supplies the patches and their descriptors.
    images : int
        About so many training images are used, and a third as many test images.
    count : int
        The patches of each training image that quantizers and inverters are fitted to. Codes are
        counted on 16 times as many.

    Attributes
    ----------
    known, pixels : ndarray
        The descriptors to fit to, and their standardised patches.
    new : ndarray
        The descriptors of the test patches.
    """

    def __init__(self, data: DataSet, lattice: Lattice, images: int, count: int) -> None:
        training = data.train.paths[:: max(len(data.train) // images, 1)]
        testing = data.test.paths[:: max(3 * len(data.test) // images, 1)]
        known, pixels = pairs(lattice, training, count)
        new, truth = pairs(lattice, testing, 200)
        owners = np.arange(len(new)) * len(testing) // len(new)
        before, now = (np.count_nonzero(x, axis=1) > 0 for x in (known, new))
        self.known, self.pixels = known[before], standardise(pixels[before])
        self.new, self._truth, self._owners = new[now], truth[now], owners[now]
        self._flag = code_lengths(before[:, None], now[:, None]).mean()
        self._textured = now.mean()
        self._census = np.concatenate(
            [sampled_descriptors(lattice, x, 16 * count, n) for n, x in enumerate(training)]
        )

    def likeness(self, known: NDArray, new: NDArray) -> dict[str, float]:
        """Fit a ridge inverter to inputs that stand for `known`, and try it on those for `new`.

        Return the correlation of guess and patch, its 95% margin over images, and its floor:
        the correlation of the same guesses once they are shuffled among the patches.
        """
        guesses = RidgeInverter.fit(known, self.pixels).invert(new)
        scores = correlation(guesses, self._truth)
        mean, margin = interval([scores[self._owners == n].mean() for n in np.unique(self._owners)])
        floor = correlation(np.random.default_rng(0).permutation(guesses), self._truth).mean()
        return {"likeness": mean, "margin": margin, "floor": floor}

    def score(self, encode: Callable, decode: Callable | None = None) -> dict[str, Any]:
        """Return a quantizer's `likeness`, its bits a patch, and its time to encode a descriptor.

        ``encode`` turns descriptors into what `code_lengths` takes. The inverter is given the
        codes themselves, or what ``decode`` makes of them.
        """
        known, new = encode(self.known), encode(self.new)
        chunks = np.array_split(self._census, len(self._census) // _CHUNK + 1)
        counted, seconds = timed(lambda: [encode(chunk) for chunk in chunks])
        bits = self._flag + self._textured * code_lengths(np.concatenate(counted), new).mean()
        inputs = [decode(x) if decode else x.reshape(len(x), -1) for x in (known, new)]
        times = {"microseconds": 1e6 * seconds / len(self._census)}
        return self.likeness(*inputs) | {"bits": bits, "times": times}
