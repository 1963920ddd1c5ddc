"""The interface of every data set: classes, a training and a test part, and perhaps masks."""

import hashlib
import os
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


class DataSet:
    """Labelled images, split into two parts. An analysis that asks no more runs on any data set.

    Examples
    --------
    >>> from lattice_tools.datasets import sample
    >>> data = sample()
    >>> data.classes, len(data.train.of("cat"))
    (('brick', 'cat', 'motorcycle'), 8)
    >>> data.mask(data.test.masked("cat")[0], "cat").shape
    (160, 160)
    """

    #: The name to print.
    name: str
    #: The classes, but for the background.
    classes: tuple[str, ...]
    #: The label of the images that show none of the classes, if there are such.
    background: str | None = None
    _files: list[Path]

    def __repr__(self) -> str:
        return f"<{self.name}>"

    @cached_property
    def train(self) -> "Part":
        """The images to learn from, and to choose settings on."""
        return Part(self, self._part("train"))

    @cached_property
    def test(self) -> "Part":
        """The images to report on."""
        return Part(self, self._part("test"))

    @property
    def masked_classes(self) -> list[str]:
        """The classes that have masks in both parts."""
        return [name for name in self.classes if self.train.masked(name) and self.test.masked(name)]

    def draw(self, per_class: int, seed: int) -> tuple["Part", "Part"]:
        """Split afresh: ``per_class`` random images of each label train, and the rest test.

        A file with a byte-identical twin is never drawn, so no pair straddles the split. Nor does
        a group: what training leaves of one is in neither part.
        """
        labels = self._labels
        order = {path: place for place, path in enumerate(self._files)}
        paths = sorted(labels, key=order.__getitem__)
        places = {name: place for place, name in enumerate(dict.fromkeys(labels.values()))}
        numbers = np.array([places[labels[path]] for path in paths])
        train, test = (
            Part(self, {paths[n]: labels[paths[n]] for n in chosen})
            for chosen in draw(paths, numbers, per_class, seed, list(map(self.group_of, paths)))
        )
        return train, test

    def group_of(self, path: Path) -> Hashable:
        """Return what an image shares with those that no split may part it from."""
        return path

    def shows(self, path: Path, name: str) -> bool:
        """Say whether an image shows a class."""
        return self._labels[path] == name

    def has_mask(self, path: Path) -> bool:
        """Say whether an image has a mask."""
        return False

    def mask(self, path: str | os.PathLike, name: str | None = None) -> NDArray[np.bool_]:
        """Return an array of the image's shape that is True where it shows the class ``name``."""
        raise ValueError(f"{self.name} has no masks")

    def digest(self) -> str:
        """Return 16 hexadecimal digits that change when the contents of any file change."""
        return hashlib.sha256(b"".join(map(file_hash, self._files))).hexdigest()[:16]

    @cached_property
    def _labels(self) -> dict[Path, str]:
        return self._part("train") | self._part("test")

    def _part(self, part: str) -> dict[Path, str]:
        """Return the label of each image of "train" or "test"."""
        raise NotImplementedError


class Part:
    """The training or the test images of a `DataSet`.

    Attributes
    ----------
    paths : list of Path
        All its images.
    labels : ndarray of str
        The label of each.
    """

    def __init__(self, data: DataSet, labelled: Mapping[Path, str]) -> None:
        self._data = data
        self.paths, self.labels = list(labelled), np.array(list(labelled.values()))

    def __len__(self) -> int:
        return len(self.paths)

    def __repr__(self) -> str:
        return f"<{len(self):,} images of {self._data.name}>"

    @property
    def background(self) -> list[Path]:
        """The images of nothing in particular: the background class, or else all."""
        name = self._data.background
        return self.paths if name is None else self.of(name)

    def of(self, name: str) -> list[Path]:
        """List the images that show a class."""
        data = self._data
        check_choice("class", name, [*data.classes, *filter(None, [data.background])])
        return [path for path in self.paths if data.shows(path, name)]

    def without(self, name: str) -> list[Path]:
        """List the images to tell a class from: the background, or else all that lack it."""
        present = set(self.of(name))
        return [path for path in self.background if path not in present]

    def masked(self, name: str) -> list[Path]:
        """List the images of a class that have a mask."""
        return [path for path in self.of(name) if self._data.has_mask(path)]

    def task(self, name: str) -> tuple[list[Path], NDArray[np.bool_]]:
        """Return the images of a class followed by those `without` it, and True for the former."""
        present, absent = self.of(name), self.without(name)
        return present + absent, np.repeat([True, False], [len(present), len(absent)])


def check_choice(what: str, value: object, choices: Sequence[object]) -> None:
    """Raise ValueError unless ``value`` is one of the choices."""
    if value not in choices:
        raise ValueError(f"no {what} {value!r}; choose from {', '.join(map(str, choices))}")


def file_hash(path: Path) -> bytes:
    """Return the SHA-256 of a file's contents."""
    status = path.stat()
    return _file_hash(path, status.st_mtime_ns, status.st_size)


@cache
def _file_hash(path: Path, modified: int, size: int) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def draw(
    paths: Sequence[Path], labels: NDArray, per_class: int, seed: int, groups: Sequence[Hashable]
) -> tuple[NDArray, NDArray]:
    """Return the sorted indices of some twinless images of each label, and of all other groups."""
    hashes = list(map(file_hash, paths))
    copies = Counter(hashes)
    single = np.array([copies[digest] == 1 for digest in hashes])
    pools = [np.flatnonzero(single & (labels == label)) for label in np.unique(labels)]
    most = min(map(len, pools)) - 1
    if not 1 <= per_class <= most:
        raise ValueError(f"train must be from 1 to {most} images a class, not {per_class}")

    random, drawn = np.random.default_rng(seed), []
    turns: dict[Hashable, int] = {}  # all classes use the groups up in one order
    for pool in pools:
        shuffled = random.permutation(pool).tolist()
        for row in shuffled:
            turns.setdefault(groups[row], len(turns))
        drawn += sorted(shuffled, key=lambda row: turns[groups[row]])[:per_class]
    used = {groups[row] for row in drawn}
    rest = np.flatnonzero([group not in used for group in groups])
    if set(labels[rest]) != set(labels):
        raise ValueError(f"{per_class} training images a class leave no group to test; take fewer")
    return np.sort(drawn), rest
