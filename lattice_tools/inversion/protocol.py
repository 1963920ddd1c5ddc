"""Which images of a data set train, tune and test an inverter, and how scores pool."""

from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import sem

from lattice_core.images import ImageLike, as_grey, resize

from ..datasets import DataSet


def parts(data: DataSet) -> dict[str, list[Path]]:
    """Return the ``"fit"``, ``"validation"`` and ``"held-out"`` images.

    Every tenth training image validates, and the others fit. The last ten test images of each
    label are held out, or half of them where that is fewer. On 15 Scenes that makes 90, 10 and 10
    a class.
    """
    train, held_out = data.train.paths, []
    for label in dict.fromkeys(data.test.labels):
        paths = list(compress(data.test.paths, data.test.labels == label))
        held_out += paths[len(paths) // 2 :][-10:]
    fit = [path for n, path in enumerate(train) if n % 10]
    return {"fit": fit, "validation": train[::10], "held-out": held_out}


def square(image: ImageLike, side: int = 256) -> NDArray[np.float32]:
    """Return a grey image squeezed to ``side`` x ``side``, as the paper has it."""
    return resize(as_grey(image), (side, side), "bicubic").clip(0, 255)


def interval(scores: ArrayLike) -> NDArray[np.float64]:
    """Return the mean over images (axis 0) and, stacked on it, its 95% margin of error."""
    values = np.asarray(scores, float)
    return np.stack([values.mean(axis=0), 1.96 * sem(values)])
