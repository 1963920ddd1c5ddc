"""The photographs in scikit-image's wheel, and a reader's own."""

import os
from functools import cache
from importlib.metadata import files
from pathlib import Path

import numpy as np
from PIL import Image

from ..images import as_grey, read_image
from .base import check_choice

_PHOTOGRAPH_FILES = {
    "camera": "camera.png",
    "astronaut": "astronaut.png",
    "motorcycle": "motorcycle_left.png",
    "coffee": "coffee.png",
    "chelsea": "chelsea.png",
    "rocket": "rocket.jpg",
    "brick": "brick.png",
    "grass": "grass.png",
    "gravel": "gravel.png",
}

#: The names that `photograph` takes.
PHOTOGRAPHS = tuple(_PHOTOGRAPH_FILES)


@cache
def photograph_path(name: str) -> Path:
    """Return the file of one of the `PHOTOGRAPHS` in scikit-image's wheel."""
    check_choice("photograph", name, PHOTOGRAPHS)
    ending = "data", _PHOTOGRAPH_FILES[name]  # the package around it changes in version 0.27
    return next(Path(x.locate()) for x in files("scikit-image") or [] if x.parts[-2:] == ending)


def photograph(name: str, max_side: int | None = None) -> np.ndarray:
    """Return one of the `PHOTOGRAPHS` as a grey picture, shrunk to ``max_side`` if given."""
    return read_image(photograph_path(name), max_side)


def read_photo(path: str | os.PathLike, longest: int = 640, shortest: int = 160) -> np.ndarray:
    """Read any photograph as a grey picture that a chapter can work on, and print its size.

    A picture over four times as long as it is wide loses its ends. It is then shrunk until no
    side exceeds ``longest``, but is never left with a side below ``shortest``.
    """
    file = Path(path).expanduser()
    picture = Image.fromarray(read_image(file))
    width, height = (min(side, 4 * min(picture.size)) for side in picture.size)
    left, top = (picture.width - width) // 2, (picture.height - height) // 2
    scale = max(min(1, longest / max(width, height)), shortest / min(width, height))
    size = round(scale * width), round(scale * height)
    fitted = picture.crop((left, top, left + width, top + height))
    fitted = fitted.resize(size, Image.Resampling.LANCZOS)
    origin = "" if size == picture.size else f", from {picture.width} × {picture.height}"
    print(f"The photograph: {file.name}, {size[0]} × {size[1]} pixels{origin}.")
    return as_grey(np.clip(np.asarray(fitted), 0, 255))
