"""Graz-02, MSRC and 15 Scenes under ``LATTICE_DATA``, and the photographs of scikit-image.

Files are matched by stem at any depth, so the owners' archives and re-encoded copies both load.
Nothing here downloads.
"""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib.resources import files
from pathlib import Path

import numpy as np
from PIL import Image

from .folders import is_image, walk
from .images import read_image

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


def photograph_path(name: str) -> Path:
    """Return the file of one of the `PHOTOGRAPHS` in scikit-image's wheel."""
    _check_choice("photograph", name, PHOTOGRAPHS)
    return Path(str(files("skimage") / "data" / _PHOTOGRAPH_FILES[name]))


def photograph(name: str, max_side: int | None = None) -> np.ndarray:
    """Return one of the `PHOTOGRAPHS` as a grey picture, shrunk to ``max_side`` if given."""
    return read_image(photograph_path(name), max_side)


def _check_choice(what: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise ValueError(f"no {what} {value!r}; choose from {', '.join(map(str, choices))}")


class DataSet:
    """A complete data set in a folder: the given one, or its own under ``LATTICE_DATA``.

    Raises FileNotFoundError, naming what is missing and where to get it, if it is not complete.
    """

    #: The name to print.
    name: str
    #: The name of its folder, and its name for ``lattice data fetch``.
    key: str
    #: Where its owners publish it.
    home: str
    _official_folder: str
    _landmark: str  # a subfolder that shows the set to be unpacked straight into LATTICE_DATA

    def __init__(self, root: str | os.PathLike | None = None) -> None:
        self.root = self._find() if root is None else Path(root)
        self._files: list[Path] = []
        self._index(list(walk(self.root)))

    def __repr__(self) -> str:
        return f"<{self.name}>"

    def digest(self) -> str:
        """Return 16 hexadecimal digits that change when the contents of any file change."""
        return hashlib.sha256(b"".join(self._hashes)).hexdigest()[:16]

    @cached_property
    def _hashes(self) -> list[bytes]:
        return [hashlib.sha256(file.read_bytes()).digest() for file in self._files]

    def _index(self, found: list[Path]) -> None:
        """Pick this set's files out of those found, and list them in ``_files``."""
        raise NotImplementedError

    def _find(self) -> Path:
        if not os.environ.get("LATTICE_DATA"):
            raise self._missing("needs LATTICE_DATA to name the folder of the data sets")
        data = Path(os.environ["LATTICE_DATA"]).expanduser().absolute()
        for name in self.key, self._official_folder:
            if (data / name).is_dir():
                return data / name
        if (data / self._landmark).is_dir():
            return data
        raise self._missing(f"is missing: there is no folder {data / self.key}")

    def _require(self, names: Sequence[str]) -> None:
        if names:
            shown = ", ".join(names[:3]) + (", ..." if len(names) > 3 else "")
            raise self._missing(f"in {self.root} lacks {len(names)} file(s): {shown}")

    def _missing(self, problem: str) -> FileNotFoundError:
        return FileNotFoundError(
            f"{self.name} {problem}; get it with `lattice data fetch {self.key}` from {self.home}"
        )


class Graz02(DataSet):
    """Bikes, cars, persons and backgrounds, with masks for the first 300 of each object class."""

    name = "Graz-02"
    key = "graz02"
    home = "https://www-old.emt.tugraz.at/~pinz/data/GRAZ_02/"
    _official_folder = "GRAZ_02"
    _landmark = "none"

    #: The object classes; `images` also takes ``"background"``.
    classes = ("bike", "car", "person")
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
        _check_choice("class", name, list(self._images))
        _check_choice("part", part, ("odd", "even", None))
        numbered = self._images[name].items()
        return [path for n, path in numbered if part in (None, "odd" if n % 2 else "even")]

    def masked(self, name: str, part: str | None = None) -> list[Path]:
        """List those of `images` that have a mask."""
        return [path for path in self.images(name, part) if path.stem in self._masks]

    def mask(self, path: str | os.PathLike) -> np.ndarray:
        """Return an image's mask: a bool array that is True on the object."""
        if Path(path).stem not in self._masks:
            raise ValueError(f"{path} has no mask; masked() lists the images that have one")
        return read_image(self._masks[Path(path).stem]) < 128


class MSRC(DataSet):
    """591 photographs with a class for most pixels, and the TextonBoost splits."""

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
        _check_choice("split", split, (*self._SPLITS, None))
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


class Scenes15(DataSet):
    """4,485 grey photographs of 15 kinds of scene.

    Attributes
    ----------
    paths : list of Path
        Every image, by class and then by number.
    labels : ndarray of int
        Each image's index into `classes`.
    """

    name = "15 Scenes"
    key = "scenes15"
    home = "http://www-cvr.ai.uiuc.edu/ponce_grp/data/scene_categories/scene_categories.zip"
    _official_folder = "scene_categories"
    _landmark = "MITcoast"

    _FOLDERS = {
        "bedroom": ("bedroom", 216),
        "coast": ("MITcoast", 360),
        "forest": ("MITforest", 328),
        "highway": ("MIThighway", 260),
        "industrial": ("industrial", 311),
        "inside city": ("MITinsidecity", 308),
        "kitchen": ("kitchen", 210),
        "living room": ("livingroom", 289),
        "mountain": ("MITmountain", 374),
        "office": ("PARoffice", 215),
        "open country": ("MITopencountry", 410),
        "store": ("store", 315),
        "street": ("MITstreet", 292),
        "suburb": ("CALsuburb", 241),
        "tall building": ("MITtallbuilding", 356),
    }
    #: The classes, under readable names.
    classes = tuple(_FOLDERS)

    def _index(self, found: list[Path]) -> None:
        by_stem = {f"{f.parent.name}/{f.stem}".lower(): f for f in found if is_image(f)}
        folders = self._FOLDERS.values()
        stems = [f"{folder}/image_{n + 1:04}" for folder, size in folders for n in range(size)]
        self._require([stem for stem in stems if stem.lower() not in by_stem])
        self.paths = [by_stem[stem.lower()] for stem in stems]
        self.labels = np.repeat(np.arange(len(folders)), [size for _, size in folders])
        self._files = list(self.paths)

    def split(self, seed: int, train: int = 100) -> tuple[np.ndarray, np.ndarray]:
        """Draw ``train`` images a class; return their indices and those of the rest, sorted.

        A file with a byte-identical twin is never drawn, so no pair straddles the split.
        """
        copies = Counter(self._hashes)
        single = np.array([copies[digest] == 1 for digest in self._hashes])
        pools = [np.flatnonzero(single & (self.labels == c)) for c in range(len(self.classes))]
        most = min(map(len, pools)) - 1
        if not 1 <= train <= most:
            raise ValueError(f"train must be from 1 to {most} images a class, not {train}")
        random = np.random.default_rng(seed)
        drawn = np.sort(np.concatenate([random.permutation(pool)[:train] for pool in pools]))
        return drawn, np.setdiff1d(np.arange(len(self.paths)), drawn)


def graz02() -> Graz02:
    """Load Graz-02 (Opelt, Pinz, Fussenegger and Auer 2006)."""
    return Graz02()


def msrc() -> MSRC:
    """Load version 2 of the MSRC set (Shotton, Winn, Rother and Criminisi 2006)."""
    return MSRC()


def scenes15() -> Scenes15:
    """Load 15 Scenes (Lazebnik, Schmid and Ponce 2006)."""
    return Scenes15()


def available(loader: Callable[[], object]) -> bool:
    """Say whether a loader, such as `graz02`, finds its whole data set."""
    try:
        loader()
    except FileNotFoundError:
        return False
    return True
