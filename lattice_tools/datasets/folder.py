"""Any folder with one subfolder a class, as a data set."""

import logging
import os
from collections.abc import Hashable
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lattice_core.images import resize, shrunk_shape
from lattice_core.parallel import imap

from ..folders import list_folder, subjects
from ..folders.splits import interleaved_folds
from ..preparation import Prepared
from .base import DataSet, file_hash
from .contents import Contents, located

_PARTS = ("train", "test")
_LEAST = 3  # two to cross-validate on, and one to test


class Folder(DataSet):
    """A folder with one subfolder a class, or with a table of labels.

    In order of name, a class's images train and test by turns. A group stays on one side: copies,
    a subfolder of a class, or what a table gives to one patient.
    A folder that holds ``train`` and ``test``, each with the classes, keeps that split.
    A class called background, bg, negative, none or other is the background.

    A file that cannot be read is left out, with a warning of one line.

    Masks are optional: `lattice_tools.folders.masks.sort_out` says how they are found.

    Parameters
    ----------
    root : path
        The folder.
    max_side : int, optional
        Larger images are replaced by temporary copies with this longer side, which last until
        Python exits. Patches have fixed sizes, and the book's suit about 640 pixels. None keeps
        every size.
    per_class : int, optional
        Of a larger class, take this many images, evenly spaced by name. If the folder has its own
        split, that holds for each part. None takes all.
    """

    def __init__(
        self, root: str | os.PathLike, max_side: int | None = 640, per_class: int | None = 100
    ) -> None:
        listing = list_folder(located(root))
        labelled = replace(listing, entries=listing.labelled() or listing.entries)
        contents = Contents(labelled, per_class, skip_bad=True)
        for reason in contents.skipped:
            logging.getLogger(__name__).warning("Left out %s", reason)
        for sentence in listing.notes + listing.unused:
            logging.getLogger(__name__).warning("%s", sentence)
        for mask in contents.misfits:
            logging.getLogger(__name__).warning("%s: left out, as its image has another size", mask)
        self.root, self.background, self._masks = contents.root, contents.background, contents.masks
        self.classes = tuple(name for name in contents.classes if name != self.background)
        self.name = f"the folder “{self.root.name}” ({len(contents):,} images)"
        groups = subjects(contents.entries)
        if not contents.has_test_part:
            groups = contents.links.for_folds(contents.labels, groups)
        parts = _split(contents, groups)

        self._masked: dict[Path, tuple[Path, tuple[int, ...]]] = {}

        def admit(row: int) -> Path:
            original, shape = contents.paths[row], contents.traits[row].shape
            smaller = shrunk_shape(shape, max_side)
            path = original
            if smaller != shape:
                path = _shrunk_copy(original, file_hash(original), max_side)
            if original in self._masks.files and self._masks.read(original).any():
                self._masked[path] = original, smaller
            return path

        paths = list(imap(admit, range(len(contents)), label="shrinking"))
        self._parts = {
            part: {
                paths[row]: contents.classes[contents.labels[row]]
                for row in np.flatnonzero(parts == part)
            }
            for part in _PARTS
        }
        self._files = [path for part in _PARTS for path in self._parts[part]]
        self._groups = dict(zip(paths, groups.tolist()))

    def group_of(self, path: Path) -> Hashable:
        """Return what an image shares with those that no split may part it from."""
        return self._groups[path]

    def has_mask(self, path: Path) -> bool:
        """Say whether an image has a mask."""
        return path in self._masked

    def mask(self, path: str | os.PathLike, name: str | None = None) -> NDArray[np.bool_]:
        """Return an array of the image's shape that is True on the object."""
        if not self.has_mask(Path(path)):
            raise ValueError(f"{path} has no mask")
        original, shape = self._masked[Path(path)]
        return resize(self._masks.read(original), shape, "nearest")

    def _part(self, part: str) -> dict[Path, str]:
        return self._parts[part]


def _split(contents: Contents, groups: NDArray) -> NDArray[np.str_]:
    """Return the part of each image, or raise if a class is too small for both."""
    if len(contents.classes) < 2:
        raise ValueError(f"{contents.root}: needs at least two classes, one subfolder each")
    parts, labels = contents.roles, contents.labels
    if not contents.has_test_part:
        _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
        originals = np.sort(firsts)
        folds = np.empty(len(labels), np.intp)
        folds[originals] = interleaved_folds(labels[originals], originals, len(_PARTS))
        parts = np.array(_PARTS)[folds[firsts[members]]]
    for label, name in enumerate(contents.classes):
        own = parts[labels == label].tolist()
        if own.count("train") < _LEAST - 1 or "test" not in own:
            raise ValueError(
                f"{contents.root}: the class {name!r} needs at least {_LEAST} different images, "
                "two to train on and one to test. Copies, and the images of one subfolder or "
                "patient, all go to one side"
            )
    return parts


@cache
def _scratch() -> TemporaryDirectory:
    """Return the home of shrunk copies. It outlives every `Folder`, as their paths may."""
    return TemporaryDirectory(prefix="lattice-")


@cache
def _shrunk_copy(original: Path, content_hash: bytes, max_side: int) -> Path:
    pixels = Prepared(original, max_side).pixels
    if pixels.dtype != np.uint8:  # deep data may be dim, and the copy has 8 bits
        pixels = np.rint(pixels * (255 / (pixels.max() or 1))).astype(np.uint8)
    path = Path(mkdtemp(dir=_scratch().name), f"{original.stem}.png")
    Image.fromarray(pixels).save(path, compress_level=1)
    return path
