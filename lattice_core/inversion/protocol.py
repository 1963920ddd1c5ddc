"""Which images of 15 Scenes train, tune and test the shipped inverters, and how scores pool."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image
from scipy.stats import sem

from ..datasets import Scenes15
from ..images import ImageLike, as_grey


def parts(scenes: Scenes15) -> dict[str, list[Path]]:
    """Return the ``"fit"``, ``"validation"`` and ``"held-out"`` images: 90, 10 and 10 a class.

    The first two make up the training side of ``scenes.split(0)``.
    """
    train, rest = scenes.split(0)
    last = [rest[scenes.labels[rest] == label][-10:] for label in np.unique(scenes.labels)]
    chosen = np.setdiff1d(train, train[::10]), train[::10], np.concatenate(last)
    names = "fit", "validation", "held-out"
    return {name: [scenes.paths[n] for n in part] for name, part in zip(names, chosen)}


def square(image: ImageLike, side: int = 256) -> NDArray[np.float32]:
    """Return a grey image squeezed to ``side`` x ``side``, as the paper has it."""
    picture = Image.fromarray(as_grey(image)).resize((side, side), Image.Resampling.BICUBIC)
    return np.clip(np.asarray(picture), 0, 255)


def interval(scores: ArrayLike) -> NDArray[np.float64]:
    """Return the mean over images (axis 0) and, stacked on it, its 95% margin of error."""
    values = np.asarray(scores, float)
    return np.stack([values.mean(axis=0), 1.96 * sem(values)])
