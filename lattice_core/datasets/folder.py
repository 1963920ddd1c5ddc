"""Any folder with one subfolder a class, as a data set."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .._base.decoding import decode
from ..folders import BACKGROUND_NAMES, class_folders
from ..images import MAX_PIXELS, as_grey, read_image
from .base import DataSet, file_hash

_PARTS = ("train", "test")
_LEAST = 3  # two to cross-validate on, and one to test


class Folder(DataSet):
    """A folder with one subfolder a class.

    In order of name, a class's images train and test by turns, and a copy follows its original.
    A folder that holds just ``train`` and ``test``, each with the classes, keeps that split.
    A class called background, bg, negative, none or other is the background.

    Masks are optional. The mask of ``x.jpg`` is ``x_mask.png`` beside it, or ``x.png`` at the
    same place in a subfolder ``masks`` beside the classes. It is black outside the object.

    Parameters
    ----------
    root : path
        The folder.
    max_side : int, optional
        Larger images are replaced by temporary copies with this longer side. Patches have fixed
        sizes, and the book's suit about 640 pixels. None keeps every size.
    per_class : int, optional
        Of a larger class, take this many images, evenly spaced by name. None takes all.
    """

    def __init__(
        self, root: str | os.PathLike, max_side: int | None = 640, per_class: int | None = 100
    ) -> None:
        self.root = Path(root).expanduser().absolute()
        if not self.root.is_dir():
            raise FileNotFoundError(f"there is no folder {self.root}")
        self._masks: dict[Path, Path] = {}
        self._parts = self._split(per_class)
        labels = sorted(set(self._parts["train"].values()))
        self.background = next((x for x in labels if x.lower() in BACKGROUND_NAMES), None)
        self.classes = tuple(label for label in labels if label != self.background)
        self._scratch = TemporaryDirectory()
        self._shapes: dict[Path, tuple[int, ...]] = {}
        self._files = []
        for part, labelled in self._parts.items():
            self._parts[part] = {self._admit(x, max_side): name for x, name in labelled.items()}
        self.name = f"the folder “{self.root.name}” ({len(self._files):,} images)"

    def has_mask(self, path: Path) -> bool:
        """Say whether an image has a mask."""
        return path in self._masks

    def mask(self, path: str | os.PathLike, name: str | None = None) -> NDArray[np.bool_]:
        """Return an array of the image's shape that is True on the object."""
        if not self.has_mask(Path(path)):
            raise ValueError(f"{path} has no mask")
        height, width = self._shapes[Path(path)]
        values = _mask_values(self._masks[Path(path)])
        inside = Image.fromarray(values > values.max() / 10)  # JPEG leaves specks in the black
        return np.array(inside.resize((width, height), Image.Resampling.NEAREST))

    def _part(self, part: str) -> dict[Path, str]:
        return self._parts[part]

    def _split(self, per_class: int | None) -> dict[str, dict[Path, str]]:
        subfolders = {entry.name.lower(): entry for entry in self.root.glob("[!.]*/")}
        if subfolders.keys() == set(_PARTS):
            parts = {part: self._labelled(subfolders[part], per_class) for part in _PARTS}
        else:
            parts = _by_turns(self._labelled(self.root, per_class))
        train, test = (list(labelled.values()) for labelled in parts.values())
        for name in sorted({*train, *test}):
            if train.count(name) < _LEAST - 1 or name not in test:
                raise ValueError(
                    f"{self.root}: the class {name!r} needs at least {_LEAST} different images, "
                    "two to train on and one to test"
                )
        return parts

    def _labelled(self, root: Path, per_class: int | None) -> dict[Path, str]:
        """Return the label of each photograph below ``root``, and note its mask."""
        classes = class_folders(root)
        apart = {x.relative_to(root / "masks").with_suffix(""): x for x in classes.pop("masks", [])}
        if len(classes) < 2:
            raise ValueError(f"{root}: needs at least two classes beside the masks")
        labelled = {}
        for name, files in classes.items():
            beside = {x.with_suffix(""): x for x in files if x.stem.endswith("_mask")}
            photographs = [x for x in files if not x.stem.endswith("_mask")]
            if per_class is not None and len(photographs) > per_class:
                picks = np.linspace(0, len(photographs) - 1, per_class).round().astype(int)
                photographs = [photographs[n] for n in picks]
            for path in photographs:
                labelled[path] = name
                mask = beside.get(path.with_name(f"{path.stem}_mask"))
                if mask := mask or apart.get(path.relative_to(root).with_suffix("")):
                    self._masks[path] = mask
        return labelled

    def _admit(self, path: Path, max_side: int | None) -> Path:
        """Check an image and its mask. Return its path, or that of its smaller copy."""
        grey, mask = read_image(path), self._masks.pop(path, None)
        if mask is not None:
            values = _mask_values(mask)
            if values.shape != grey.shape:
                raise ValueError(f"{mask}: a mask must be as wide and high as its image, {path}")
            mask = mask if values.any() else None  # it outlines nothing
        if max_side is not None and max(grey.shape) > max_side:
            grey = as_grey(grey, max_side)
            path = Path(self._scratch.name, str(len(self._files)), f"{path.stem}.png")
            path.parent.mkdir()
            Image.fromarray(np.rint(grey).astype(np.uint8)).save(path, compress_level=1)
        if mask is not None:
            self._masks[path] = mask
        self._shapes[path] = grey.shape
        self._files.append(path)
        return path


def _by_turns(labelled: dict[Path, str]) -> dict[str, dict[Path, str]]:
    parts: dict[str, dict[Path, str]] = {part: {} for part in _PARTS}
    sides: dict[bytes, str] = {}
    dealt = dict.fromkeys(labelled.values(), 0)
    for path, name in labelled.items():
        content = file_hash(path)
        if content not in sides:
            sides[content] = _PARTS[dealt[name] % 2]
            dealt[name] += 1
        parts[sides[content]][path] = name
    return parts


def _mask_values(path: Path) -> NDArray:
    """Read a mask at any depth. `read_image` would turn one of zeros and ones black."""
    return np.asarray(decode(path, MAX_PIXELS).convert("F"))
