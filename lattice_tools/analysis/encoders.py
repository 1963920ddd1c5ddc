"""Ways to turn an image into one vector for each window, for the league table.

Each function learns from training images and their labels, and returns an `Encoder`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import normalize

from lattice_core.hashing import BinTable
from lattice_core.images import ImageLike
from lattice_core.lattice import ColourLattice, Lattice
from lattice_core.selection import select_words

from ..estimators.windows import REGIONS, window_counts
from ..preparation import Prepared
from ..vocabulary import LatticeVocabulary
from .quantizers import KMeansKeys
from .tokens import dinov2_tokens

#: A function of an image that gives unit vectors, shaped (window, feature).
Encoder = Callable[[ImageLike], NDArray[np.float32]]
Images = Sequence[ImageLike]


def drawn(lattice: Lattice, image: ImageLike, count: int) -> tuple[NDArray, NDArray]:
    """Describe random patches, as many of each size, and half of them in the mirror image.

    Returns the descriptors and the number of each one's region. Every method gets the same.
    """
    grey = Prepared(image).grey
    sizes = [size for size, _, _ in lattice.grid(grey.shape)]
    seed = int(grey[::16, ::16].sum())
    each = [
        replace(lattice, sizes=(x,)).sample(grey.shape, count // len(sizes), seed) for x in sizes
    ]
    patches = np.concatenate(each)
    plain, mirrored = patches[::2], patches[1::2]
    found = [lattice.describe(grey, plain), lattice.describe(grey[:, ::-1], mirrored)]
    centres = np.concatenate([x[:, :2] + x[:, 2:] // 2 for x in (plain, mirrored)])
    centres[len(plain) :, 1] = grey.shape[1] - centres[len(plain) :, 1]
    return np.concatenate(found), centres * REGIONS // grey.shape @ (REGIONS, 1)


def kmeans(images: Images, labels: Any, patches: int, words: int) -> Encoder:
    """Count the nearest of some centres, among square-rooted descriptors on 64 axes."""
    vectors, _ = _pool(images, 50 * words)
    axes = PCA(64, random_state=0).fit(vectors)
    quantizer = KMeansKeys(words, iterations=15).fit(axes.transform(vectors))
    return partial(_counted, lambda x: quantizer.assign(axes.transform(_rooted(x))), words, patches)


def trees(images: Images, labels: NDArray, patches: int, words: int) -> Encoder:
    """Count the leaves of five randomized trees, grown to predict a patch's image's label."""
    vectors, owners = _pool(images, 30 * words)
    forest = ExtraTreesClassifier(5, criterion="entropy", max_leaf_nodes=words // 5, random_state=0)
    forest.fit(vectors, labels[owners])
    nodes = 2 * words // 5

    def leaves(descriptors: NDArray) -> NDArray:
        return forest.apply(_rooted(descriptors)) + nodes * np.arange(5)

    return partial(_counted, leaves, 5 * nodes, patches)


def fisher(images: Images, labels: Any, patches: int, words: int) -> Encoder:
    """Record how square-rooted descriptors on 64 axes deviate from each of some Gaussians."""
    from skimage.feature import fisher_vector  # comes with the book extra

    vectors, _ = _pool(images, 1000 * words)
    axes = PCA(64, random_state=0).fit(vectors)
    mixture = GaussianMixture(words, covariance_type="diag", tol=0.02, random_state=0)
    mixture.fit(axes.transform(vectors).astype(float))

    def encode(image: ImageLike) -> NDArray[np.float32]:
        descriptors, regions = drawn(Lattice(), image, patches)
        textured = descriptors.any(axis=1)
        sums = np.zeros((REGIONS**2, words * 129))
        for region in np.unique(regions[textured]):
            own = axes.transform(_rooted(descriptors[textured & (regions == region)]))
            sums[region] = len(own) * fisher_vector(own, mixture)
        return _by_window(sums, lambda x: np.sign(x) * np.sqrt(np.abs(x)))

    return encode


def coarse_words(
    images: Images, labels: Any, patches: int, words: int, lattice: Lattice
) -> Encoder:
    """Count the bins of one lattice that occur in the most images."""
    census = BinTable(lattice)
    for image in images:
        census.add(np.unique(lattice.encode(drawn(lattice, image, patches)[0]), axis=0))
    table = select_words(census, words, kinds="")
    # Bins that are no word have the id -1, and share column 0.
    return partial(
        _counted, lambda x: table[lattice.encode(x)] + 1, words + 1, patches, lattice=lattice
    )


def papers_words(images: Images, labels: NDArray, words: int, stride: int = 1) -> Encoder:
    """Count the paper's words for all classes, in every patch of an image and its mirror image."""
    vocabulary = LatticeVocabulary(Lattice(stride=stride), words, stretch=True).fit(images, labels)
    counts = _regional(vocabulary)

    def encode(image: ImageLike) -> NDArray[np.float32]:
        grey = Prepared(image).grey
        return _by_window(counts(grey) + counts(grey[:, ::-1])[:, ::-1], np.sqrt)

    return encode


def colours(images: Images, labels: Any = None) -> Encoder:
    """Count colours as the default classifier does."""
    vocabulary = LatticeVocabulary(ColourLattice(stride=3), 20_000, "", "common", stretch=True)
    counts = _regional(vocabulary.fit(images))
    return lambda image: _by_window(counts(image), np.log1p)


def network(images: Images, labels: Any, tokens: Callable = dinov2_tokens) -> Encoder:
    """Join a network's class token to the mean of its patch tokens in each window."""

    def encode(image: ImageLike) -> NDArray[np.float32]:
        whole, grid = (x.astype(np.float32) for x in tokens(image))
        rows = np.array_split(grid, REGIONS)
        sums = [x.sum(axis=(0, 1)) for row in rows for x in np.array_split(row, REGIONS, axis=1)]
        means = _by_window(np.array(sums), np.asarray)
        return normalize(np.hstack([means, normalize([whole] * len(means))])).astype(np.float32)

    return encode


#: The encoders that learn from the labels.
SUPERVISED = (trees, papers_words)


def _rooted(descriptors: NDArray) -> NDArray:
    return normalize(np.sqrt(descriptors))


def _pool(images: Images, count: int) -> tuple[NDArray, NDArray]:
    """Return about ``count`` textured descriptors, square-rooted, and the image of each."""
    found = [drawn(Lattice(), image, max(count // len(images), 26))[0] for image in images]
    owners = np.repeat(np.arange(len(images)), [len(x) for x in found])
    descriptors = np.concatenate(found)
    textured = descriptors.any(axis=1)
    return _rooted(descriptors[textured]), owners[textured]


def _counted(
    words_of: Callable, size: int, patches: int, image: ImageLike, lattice: Lattice | None = None
) -> NDArray[np.float32]:
    descriptors, regions = drawn(lattice or Lattice(), image, patches)
    places = size * regions[:, None] + words_of(descriptors).reshape(len(regions), -1)
    return _by_window(np.bincount(places.ravel(), minlength=REGIONS**2 * size), np.log1p)


def _regional(vocabulary: LatticeVocabulary) -> Callable[[ImageLike], NDArray]:
    finder = vocabulary.finder()
    return lambda image: finder.counts(finder.reader.prepare(image), REGIONS)


def _by_window(regions: NDArray, damp: Callable) -> NDArray[np.float32]:
    grid = regions.reshape(REGIONS, REGIONS, -1).astype(np.float32)
    return normalize(damp(np.concatenate([window_counts(grid, side) for side in (4, 3, 2)])))
