"""A user's folder, read once: its photographs, with their classes and their copies."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lattice_core.runner import Threads, map_usable

from ..folders import Listing, background_among, list_folder
from ..folders.splits import evenly_spaced
from ..retrieval import Copies, Traits


class Contents:
    """The photographs of a folder, as `Folder` and the report both see them.

    Parameters
    ----------
    folder : path or Listing
        See `lattice_tools.folders.list_folder`.
    per_class : int, optional
        Of a larger class, take this many images in each part, evenly spaced by name.
    skip_bad : bool
        Leave out the files that cannot be used. Otherwise the first one raises.

    Attributes
    ----------
    listing, root, masks
        What the folder holds, where it is, and the masks of its photographs.
    skipped : list of str
        Why each unusable file was left out.
    misfits : list of Path
        The masks that are left out, because they are not as wide and high as their images.
    classes, background
        The names of the classes, and of the one that shows no object or None.
    entries, paths, traits
        Each image's `Entry`, its file and its `Traits`.
    labels, roles, shapes, coloured, blank : ndarray
        Those again, as columns. An image without a class has the label -1.
    """

    def __init__(
        self,
        folder: str | os.PathLike | Listing,
        per_class: int | None = None,
        skip_bad: bool = False,
    ) -> None:
        self.listing = folder if isinstance(folder, Listing) else list_folder(located(folder))
        self.root, entries = self.listing.root, self.listing.entries
        _, strata = np.unique([(x.role, x.label) for x in entries], axis=0, return_inverse=True)
        paths = {
            row: entries[row].path
            for stratum in np.unique(strata)
            for row in evenly_spaced(np.flatnonzero(strata == stratum), per_class or len(entries))
        }
        errors: list[Exception] = []
        skip = errors.append if skip_bad else None
        read = dict(map_usable(self._read, sorted(paths.items()), Threads(), "reading", skip))
        self.skipped = [str(error).replace(f"{self.root}{os.sep}", "") for error in errors]
        if not read:
            raise ValueError(f"{self.root}: no image can be read, as in {self.skipped[0]}")
        self.traits, self._extras = map(list, zip(*read.values()))
        self.shapes = np.array([x.shape for x in self.traits])
        self.coloured = np.array([x.coloured for x in self.traits])
        self.blank = np.array([x.blank for x in self.traits])

        self.entries = [entries[row] for row in read]
        self.paths = [x.path for x in self.entries]
        self.roles = np.array([x.role for x in self.entries])
        self.classes = sorted({x.label for x in self.entries} - {""})
        numbers = {name: number for number, name in enumerate(self.classes)}
        self.labels = np.array([numbers.get(x.label, -1) for x in self.entries])
        self.background = background_among(self.classes)
        shapes = {path: x.shape for path, x in zip(self.paths, self.traits)}
        self.masks, self.misfits = self.listing.masks.fitting(shapes)

    def __len__(self) -> int:
        return len(self.paths)

    @cached_property
    def links(self) -> Copies:
        """The matches among the images."""
        return Copies([x.sketch for x in self.traits])

    @property
    def has_test_part(self) -> bool:
        """Whether the folder has a labelled test part, and training images of all its classes."""
        train, test = (set(self.labels[self.roles == role]) - {-1} for role in ("train", "test"))
        return bool(test) and test <= train

    def _read(self, path: Path) -> tuple[Traits, Any]:
        """Return an image's traits, and whatever else a subclass takes from the same reading."""
        return Traits.read(path), None


def located(folder: str | os.PathLike) -> Path:
    """Return a folder's absolute path, or raise if there is no such folder."""
    root = Path(folder).expanduser().absolute()
    if not root.is_dir():
        raise FileNotFoundError(f"there is no folder {root}")
    return root
