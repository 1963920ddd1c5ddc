"""The usual rival of the lattice: a bag of words that k-means finds."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lattice_core.images import ImageLike, as_grey
from lattice_core.lattice import Lattice

from ..inversion.codebook import Codebook
from .quantizers import KMeansKeys


def sampled_descriptors(
    lattice: Lattice, image: ImageLike, count: int, seed: int
) -> NDArray[np.float32]:
    """Describe ``count`` random patches of an image, and leave out the homogeneous ones."""
    grey = as_grey(image)
    found = lattice.describe(grey, lattice.sample(grey.shape, count, seed))
    return found[found.any(axis=1)]


class KMeansVocabulary:
    """Cluster a lattice's descriptors, and count each patch under its nearest centre.

    Parameters
    ----------
    lattice : Lattice
        Supplies the patches and their descriptors. Its levels play no part.
    n_words : int
        The number of centres. There are fewer if the images have too few different descriptors.
    patches : int, optional
        Count this many random patches of an image, less the homogeneous ones. By default, all.
    per_word : int
        Cluster this many sampled descriptors for each word.
    iterations : int
        The most rounds of k-means.

    Attributes
    ----------
    codebook_ : Codebook
        The centres.
    """

    def __init__(
        self,
        lattice: Lattice,
        n_words: int,
        patches: int | None = None,
        per_word: int = 50,
        iterations: int = 10,
    ) -> None:
        self.lattice, self.n_words, self.patches = lattice, n_words, patches
        self.per_word, self.iterations = per_word, iterations

    def fit(self, images: Sequence[ImageLike], labels: Any = None) -> Self:
        """Find the words. No labels are needed."""
        each = int(np.ceil(self.per_word * self.n_words / len(images)))
        found = [sampled_descriptors(self.lattice, x, each, n) for n, x in enumerate(images)]
        quantizer = KMeansKeys(self.n_words, iterations=self.iterations).fit(np.concatenate(found))
        centres = quantizer.codebooks_[0].centres
        if self.patches is None:  # homogeneous patches get a word of their own
            centres = np.vstack([centres, np.zeros(self.lattice.dimensions)])
        self.codebook_ = Codebook(centres)
        return self

    def transform(self, images: Sequence[ImageLike]) -> sparse.csr_array:
        """Return how many patches of each image (row) fall to each word (column)."""
        rows = [self.codebook_.histogram(self._describe(x, n)) for n, x in enumerate(images)]
        return sparse.csr_array(np.array(rows))

    def _describe(self, image: ImageLike, seed: int) -> NDArray[np.float32]:
        if self.patches is not None:
            return sampled_descriptors(self.lattice, image, self.patches, seed)
        grey = as_grey(image)
        return self.lattice.describe(grey, self.lattice.patches(grey.shape))
