"""The sample: a small data set of collages, cut from the bundled photographs."""

import os
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lattice_core.images import as_colour

from .folder import Folder
from .photographs import photograph_path

_SHAPES = (160, 160), (136, 184), (184, 144)
_EACH = 8  # images of a class in each part
_GROUNDS = ("grass", "coffee", "gravel", "camera")
_OBJECTS = {
    "brick": ("brick", np.s_[:, :]),
    "cat": ("chelsea", np.s_[:, 40:420]),
    "motorcycle": ("motorcycle", np.s_[130:430, 130:670]),
}
# These photographs come in grey. So does "camera", which stays so, as some pictures in a folder do.
_TINTS = {"brick": (1, 0.8, 0.66), "grass": (0.8, 1, 0.7), "gravel": (1, 0.9, 0.8)}


@cache
def sample() -> Folder:
    """Return 64 small pictures: discs of brick, cat or motorcycle on four grounds, or bare ground.

    They have three sizes, and nearly all are in colour. Every disc has a mask. The sample shows in
    seconds what a change does to the code's output. It is far too small and too artificial to say
    whether the change is an improvement.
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
    grounds = [_in_colour(name) for name in _GROUNDS]
    objects = {label: _in_colour(name)[region] for label, (name, region) in _OBJECTS.items()}
    for half, part in enumerate(["train", "test"]):
        for kind, label in enumerate([*objects, "background"]):
            home = Path(folder, part, label)
            home.mkdir(parents=True, exist_ok=True)
            for n in range(_EACH):
                number, shape = kind * _EACH + n, _SHAPES[n % len(_SHAPES)]
                picture = _piece(grounds[n % len(grounds)], half, number, shape)
                if label in objects:
                    disc = _disc(number, 42 + n, shape)
                    inside = _piece(objects[label], half, number, shape)
                    picture = np.where(disc[..., None], inside, picture)
                    Image.fromarray(disc).save(home / f"{label}-{n}_mask.png")
                Image.fromarray(picture).save(home / f"{label}-{n}.png", compress_level=1)


def _in_colour(name: str) -> NDArray[np.uint8]:
    tint = np.array(_TINTS.get(name, (1, 1, 1)))
    return (as_colour(photograph_path(name)) * tint).astype(np.uint8)


def _piece(picture: NDArray, half: int, number: int, shape: tuple[int, int]) -> NDArray:
    """Cut a piece out of the left (0) or right (1) half, at a place that ``number`` picks."""
    side = np.array_split(picture, 2, axis=1)[half]
    top, left = number * np.array([101, 59]) % np.subtract(side.shape[:2], shape)
    return side[top : top + shape[0], left : left + shape[1]]


def _disc(number: int, radius: int, shape: tuple[int, int]) -> NDArray[np.bool_]:
    """Return the mask of a disc, at a place that ``number`` picks."""
    y, x = 50 + number * np.array([23, 37]) % np.subtract(shape, 100)
    ys, xs = np.indices(shape)
    return np.hypot(ys - y, xs - x) < radius
