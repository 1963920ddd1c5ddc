"""Version 2 of the MSRC set."""

import os
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from ..folders import is_image
from .base import check_choice
from .published import Published


class MSRC(Published):
    """591 photographs with a class for most pixels, and the TextonBoost splits.

    An image shows several of the `classes`. Its one label is its theme, the number that its name
    starts with. The validation images are in neither ``train`` nor ``test``.
    """

    name = "MSRC"
    key = "msrc2"
    home = "http://download.microsoft.com/download/3/3/9/339D8A24-47D7-412F-A1E8-1A415BC48A15/"
    home += "msrc_objcategimagedatabase_v2.zip"
    _official_folder = "MSRC_ObjCategImageDatabase_v2"
    _landmark = "GroundTruth"

    _COLOURS = {
        "building": (128, 0, 0),
        "grass": (0, 128, 0),
        "tree": (128, 128, 0),
        "cow": (0, 0, 128),
        "sheep": (0, 128, 128),
        "sky": (128, 128, 128),
        "aeroplane": (192, 0, 0),
        "water": (64, 128, 0),
        "face": (192, 128, 0),
        "car": (64, 0, 128),
        "bicycle": (192, 0, 128),
        "flower": (64, 128, 128),
        "sign": (192, 128, 128),
        "bird": (0, 64, 0),
        "book": (128, 64, 0),
        "chair": (0, 192, 0),
        "road": (128, 64, 128),
        "cat": (0, 192, 128),
        "dog": (128, 192, 128),
        "body": (64, 64, 0),
        "boat": (192, 64, 0),
    }
    #: The usual 21 classes. Horse and mountain count as void.
    classes = tuple(_COLOURS)
    _ROWS = dict.fromkeys(range(1, 21), 30) | {10: 32, 12: 34, 15: 24, 20: 21}
    _SPLITS = {"train": 276, "validation": 59, "test": 256}

    def _index(self, found: list[Path]) -> None:
        by_stem = {file.stem.lower(): file for file in found if is_image(file)}
        stems = [f"{row}_{n + 1}_s" for row, size in self._ROWS.items() for n in range(size)]
        wanted = stems + [f"{stem}_gt" for stem in stems]
        self._require([stem for stem in wanted if stem not in by_stem])
        self._images = {stem: by_stem[stem] for stem in stems}
        self._masks = {stem: by_stem[f"{stem}_gt"] for stem in stems}
        texts = {file.name.lower(): file for file in found}
        self._lists = {s: texts[f"{s}.txt"] for s in self._SPLITS if f"{s}.txt" in texts}
        self._files = [by_stem[stem] for stem in wanted] + list(self._lists.values())

    def images(self, split: str | None = None) -> list[Path]:
        """List the images of ``"train"``, ``"validation"`` or ``"test"``, or all of them."""
        check_choice("split", split, (*self._SPLITS, None))
        if split is None:
            return list(self._images.values())
        self._require([] if split in self._lists else [f"{split.title()}.txt"])
        file = self._lists[split]
        names = file.read_text("utf-8-sig", errors="replace").split()
        stems = {Path(name).stem.lower() for name in names}
        if unknown := sorted(stems - set(self._images)):
            raise ValueError(f"{file}: {unknown[0]!r} is no MSRC image; expected UTF-8 file names")
        if len(stems) != self._SPLITS[split]:
            raise ValueError(f"{file}: names {len(stems)} images, not {self._SPLITS[split]}")
        return [path for stem, path in self._images.items() if stem in stems]

    def labels(self, path: str | os.PathLike) -> np.ndarray:
        """Return each pixel's index into `classes`, as int8, with -1 for void."""
        stem = Path(path).stem.lower()
        if stem not in self._masks:
            raise ValueError(f"{path} is not an MSRC image")
        with Image.open(self._masks[stem]) as picture:
            colours = np.asarray(picture.convert("RGB")) @ (65536, 256, 1)
        labels = np.full(colours.shape, -1, np.int8)
        for index, (red, green, blue) in enumerate(self._COLOURS.values()):
            labels[colours == 65536 * red + 256 * green + blue] = index
        return labels

    def shows(self, path: Path, name: str) -> bool:
        """Say whether any pixel of an image belongs to a class."""
        return self.classes.index(name) in self._shown[path]

    def has_mask(self, path: Path) -> bool:
        """Say whether an image has a mask. All have."""
        return path.stem.lower() in self._masks

    def mask(self, path: str | os.PathLike, name: str | None = None) -> np.ndarray:
        """Return a bool array that is True on the pixels of the class ``name``."""
        check_choice("class", name, self.classes)
        return self.labels(path) == self.classes.index(str(name))

    @cached_property
    def _shown(self) -> dict[Path, set[int]]:
        return {path: set(np.unique(self.labels(path)).tolist()) for path in self.images()}

    def _part(self, part: str) -> dict[Path, str]:
        return {path: path.name.split("_")[0] for path in self.images(part)}


def msrc() -> MSRC:
    """Load version 2 of the MSRC set (Shotton, Winn, Rother and Criminisi 2006)."""
    return MSRC()
