"""The sample: a small data set of collages, cut from the bundled photographs."""

import os
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .folder import Folder
from .photographs import photograph

_SIDE = 160
_EACH = 8  # images of a class in each part
_GROUNDS = ("grass", "coffee", "gravel", "camera")
_OBJECTS = {
    "brick": ("brick", np.s_[:, :]),
    "cat": ("chelsea", np.s_[:, 40:420]),
    "motorcycle": ("motorcycle", np.s_[130:430, 130:670]),
}


@cache
def sample() -> Folder:
    """Return 64 small pictures: discs of brick, cat or motorcycle on four grounds, or bare ground.

    Every disc has a mask. The sample shows in seconds what a change does to the code's output. It
    is far too small and too artificial to say whether the change is an improvement.
    """
    return _Sample()


class _Sample(Folder):
    def __init__(self) -> None:
        self._home = TemporaryDirectory()
        write_sample(self._home.name)
        super().__init__(self._home.name)
        self.name = "the sample"


def write_sample(folder: str | os.PathLike) -> None:
    """Write the `sample` into a folder, as an example of what `Folder` reads.

    Training pictures come from the left halves of the photographs and test pictures from the
    right halves, so the two share no pixel.
    """
    grounds = [photograph(name) for name in _GROUNDS]
    objects = {label: photograph(name)[region] for label, (name, region) in _OBJECTS.items()}
    ys, xs = np.indices((_SIDE, _SIDE))
    for half, part in enumerate(["train", "test"]):
        for kind, label in enumerate([*objects, "background"]):
            home = Path(folder, part, label)
            home.mkdir(parents=True, exist_ok=True)
            for n in range(_EACH):
                number = kind * _EACH + n
                picture = _piece(grounds[n % len(grounds)], half, number)
                if label in objects:
                    y, x = 50 + number * 23 % 60, 50 + number * 37 % 60
                    disc = np.hypot(ys - y, xs - x) < 42 + n
                    picture = np.where(disc, _piece(objects[label], half, number), picture)
                    Image.fromarray(disc).save(home / f"{label}-{n}_mask.png")
                Image.fromarray(picture.astype(np.uint8)).save(home / f"{label}-{n}.png")


def _piece(picture: NDArray, half: int, number: int) -> NDArray:
    """Cut a square out of the left (0) or right (1) half, at a place that ``number`` picks."""
    side = np.array_split(picture, 2, axis=1)[half]
    top, left = number * np.array([101, 59]) % (np.array(side.shape) - _SIDE)
    return side[top : top + _SIDE, left : left + _SIDE]
