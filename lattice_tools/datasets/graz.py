"""Graz-02."""

import os
import re
from pathlib import Path

import numpy as np

from lattice_core.images import read_image

from ..folders import is_image
from .base import check_choice
from .published import Published


class Graz02(Published):
    """Bikes, cars, persons and backgrounds, with masks for the first 300 of each object class.

    Odd-numbered images train, and even-numbered ones test.
    """

    name = "Graz-02"
    key = "graz02"
    home = "https://www-old.emt.tugraz.at/~pinz/data/GRAZ_02/"
    _official_folder = "GRAZ_02"
    _landmark = "none"

    #: The object classes; `images` also takes ``"background"``.
    classes = ("bike", "car", "person")
    background = "background"
    _STEMS = {"bike": "bike", "car": "carsgraz", "person": "person", "background": "bg_graz"}
    _SIZES = {"bike": 365, "car": 420, "person": 311, "background": 380}
    _MASKED = 300
    # The copy behind the book's records lacks these, so a copy may.
    _OPTIONAL = {
        "bike": (320, *range(360, 366)),
        "background": (2, 24, 25, 31, 34, 56, 58, 60, 71, 72, 78, 82),
    }

    def _index(self, found: list[Path]) -> None:
        by_stem = {
            f"{match[1]}_{int(match[2]):03}{match[3] or ''}": file
            for file in filter(is_image, found)
            if (match := re.fullmatch(r"([a-z_]+)_(\d+)(_gt)?", file.stem.lower()))
        }
        self._images: dict[str, dict[int, Path]] = {name: {} for name in self._STEMS}
        self._masks: dict[str, Path] = {}
        missing = []
        for name, prefix in self._STEMS.items():
            for number in range(1, self._SIZES[name] + 1):
                stem = f"{prefix}_{number:03}"
                if stem in by_stem:
                    self._images[name][number] = by_stem[stem]
                    self._files.append(by_stem[stem])
                elif number not in self._OPTIONAL.get(name, ()):
                    missing.append(stem)
                if name in self.classes and number <= self._MASKED:
                    if f"{stem}_gt" not in by_stem:
                        missing.append(f"{stem}_gt")
                    elif stem in by_stem:
                        self._masks[by_stem[stem].stem] = by_stem[f"{stem}_gt"]
        self._require(missing)
        self._files += self._masks.values()

    def images(self, name: str, part: str | None = None) -> list[Path]:
        """List the images of bike, car, person or background, in order of number.

        ``part`` is ``"odd"`` or ``"even"``, by the number in the file's name, or None for both.
        """
        check_choice("class", name, list(self._images))
        check_choice("part", part, ("odd", "even", None))
        numbered = self._images[name].items()
        return [path for n, path in numbered if part in (None, "odd" if n % 2 else "even")]

    def masked(self, name: str, part: str | None = None) -> list[Path]:
        """List those of `images` that have a mask."""
        return [path for path in self.images(name, part) if self.has_mask(path)]

    def has_mask(self, path: Path) -> bool:
        """Say whether an image has a mask."""
        return path.stem in self._masks

    def mask(self, path: str | os.PathLike, name: str | None = None) -> np.ndarray:
        """Return an image's mask: a bool array that is True on the object."""
        if Path(path).stem not in self._masks:
            raise ValueError(f"{path} has no mask; masked() lists the images that have one")
        return read_image(self._masks[Path(path).stem]) < 128

    def _part(self, part: str) -> dict[Path, str]:
        half = "odd" if part == "train" else "even"
        return {path: name for name in self._images for path in self.images(name, half)}


def graz02() -> Graz02:
    """Load Graz-02 (Opelt, Pinz, Fussenegger and Auer 2006)."""
    return Graz02()
