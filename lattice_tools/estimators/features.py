"""From word counts to the features that an SVM sees."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

DAMPING = {"sqrt": np.sqrt, "log": np.log1p}


def word_features(counts: ArrayLike, sizes: Sequence[int], damping: str = "log") -> NDArray:
    """Damp word counts along the last axis, and give each table's part the same length.

    ``sizes`` are the tables' numbers of words. A row has length 1 if each table has a word in it.
    """
    features = DAMPING[damping](np.asarray(counts, np.float32))
    for part in np.split(features, np.cumsum(sizes)[:-1], axis=-1):
        energy = len(sizes) * np.einsum("...w,...w->...", part, part)[..., None]
        part /= np.sqrt(np.where(energy > 0, energy, 1))
    return features
