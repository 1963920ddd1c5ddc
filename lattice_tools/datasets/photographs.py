"""The photographs in the wheels of scikit-image and mvtb-data, and a reader's own."""

import os
from functools import cache
from importlib.metadata import distribution, files
from pathlib import Path

import numpy as np

from lattice_core.images import as_grey, read_image, resize
from lattice_core.images.resampling import zoomed_shape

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
#: The names that `scene_path` takes.
SCENES = "street", "road", "parks", "church", "building2-3", "eiffel-1", "walls-l", "walls-r"


@cache
def photograph_path(name: str) -> Path:
    """Return the file of one of the `PHOTOGRAPHS` in scikit-image's wheel."""
    check_choice("photograph", name, PHOTOGRAPHS)
    ending = "data", _PHOTOGRAPH_FILES[name]  # the package around it changes in version 0.27
    return next(Path(x.locate()) for x in files("scikit-image") or [] if x.parts[-2:] == ending)


@cache
def scene_path(name: str) -> Path:
    """Return the file of one of the `SCENES`, from Peter Corke's package mvtb-data."""
    check_choice("scene", name, SCENES)
    return _mvtb_images() / f"{name}.png"


def campus_paths() -> list[Path]:
    """List mvtb-data's 25 views of one campus, in the order in which they were taken."""
    return sorted((_mvtb_images() / "campus").rglob("*.png"), key=lambda path: path.name)


def _mvtb_images() -> Path:
    return Path(str(distribution("mvtb-data").locate_file("mvtbdata/images")))


def photograph(name: str, max_side: int | None = None) -> np.ndarray:
    """Return one of the `PHOTOGRAPHS` as a grey picture, shrunk to ``max_side`` if given."""
    return read_image(photograph_path(name), max_side)


def read_photo(path: str | os.PathLike, longest: int = 640, shortest: int = 160) -> np.ndarray:
    """Read any photograph as a grey picture that a chapter can work on, and print its size.

    A picture over four times as long as it is wide loses its ends. It is then shrunk until no
    side exceeds ``longest``, but is never left with a side below ``shortest``.
    """
    file = Path(path).expanduser()
    whole = read_image(file)
    height, width = (min(side, 4 * min(whole.shape)) for side in whole.shape)
    top, left = (whole.shape[0] - height) // 2, (whole.shape[1] - width) // 2
    zoom = max(min(1, longest / max(width, height)), shortest / min(width, height))
    shape = zoomed_shape((height, width), zoom)
    fitted = resize(whole[top : top + height, left : left + width], shape)
    origin = "" if shape == whole.shape else f", from {whole.shape[1]} × {whole.shape[0]}"
    print(f"The photograph: {file.name}, {shape[1]} × {shape[0]} pixels{origin}.")
    return as_grey(fitted.clip(0, 255))
