"""Checking and reading what an estimator is given: images and labels."""

import logging
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_core.images import ImageLike, check_size, is_one_image, shape_of
from lattice_core.lattice import Block, ColourLattice, ImageLattice

from ..folders import background_among
from ..preparation import LEAST_SIDE, Prepared, prepared_shape


@dataclass(frozen=True)
class Reader:
    """Reads an image for several lattices, with the settings of a `LatticeVocabulary`."""

    lattices: tuple[Any, ...]
    max_side: int | None
    stretch: bool = False
    area: int | None = None

    @property
    def least_side(self) -> int:
        """The side of the smallest image: never less than the paper's lattice takes."""
        return max(min(lattice.sizes[0] for lattice in self.lattices) + 1, LEAST_SIDE)

    def measure(self, image: ImageLike) -> tuple[int, ...]:
        """Return the shape that `prepare` would give, or raise if the header shows a fault."""
        stored = shape_of(image)
        check_size(stored, LEAST_SIDE, image)
        shape = prepared_shape(stored, self.max_side, self.area)
        check_size(shape, self.least_side, image)
        return shape

    def prepare(self, image: ImageLike) -> Prepared:
        """Decode an image, or raise if it cannot be used."""
        prepared = Prepared(image, self.max_side, self.area, self.stretch)
        check_size(prepared.shape, self.least_side, image)
        return prepared

    def blocks(self, image: Prepared, stride: int = 1) -> Iterator[tuple[int, Block]]:
        """Yield the keys of every ``stride``-th patch in blocks, after their lattice's number."""
        numbers: dict[Any, list[int]] = {}
        for number, lattice in enumerate(self.lattices):
            if lattice.sizes[0] < min(image.shape):
                sparser = (
                    lattice if stride == 1 else replace(lattice, stride=lattice.stride * stride)
                )
                numbers.setdefault(sparser, []).append(number)
        for in_colour in False, True:
            if alike := [x for x in numbers if isinstance(x, ColourLattice) == in_colour]:
                picture = alike[0].read(image.colour if in_colour else image.grey)
                for lattice, block in ImageLattice.shared_blocks(alike, picture):
                    yield from ((number, block) for number in numbers[lattice])


def image_list(images: Iterable[ImageLike]) -> list[ImageLike]:
    """Return the images as a list, refusing a lone image and an empty set."""
    if is_one_image(images):
        raise ValueError(
            "expected a list of images (paths or arrays): put a single one in brackets"
        )
    found = list(images)
    if not found:
        raise ValueError("expected at least one image, but got none")
    return found


class Labels(NamedTuple):
    """The classes of some images."""

    #: The labels, sorted.
    classes: NDArray
    #: Each image's index among them.
    numbers: NDArray[np.intp]
    #: The index of the class that shows no object, if that is known.
    background: int | None
    #: The same if the user has named it beyond doubt, and else None. Only this may sway a score.
    stated: int | None
    #: The classes that get discriminative words.
    objects: list[int]

    @classmethod
    def of(cls, y: Any, count: int, background: Any) -> "Labels":
        """Check the labels of ``count`` images, and find the background.

        Unless it is given, the background is the class with one of `BACKGROUND_NAMES`, or else the
        False or 0 of labels that mean no and yes.
        """
        classes, numbers = _numbered(y, count)
        names = classes.tolist()
        # scikit-learn's cross_val_predict renumbers labels from 0, but leaves settings as they are.
        renumbered = classes.dtype.kind == "i" and names == list(range(len(names)))
        doubtful = renumbered and background not in (None, 0)
        if background is None:
            named = background_among(map(str, names))
            if named:
                index = names.index(named)
            elif names == [0, 1]:
                index = 0
            else:
                index = None
        elif background in names:
            index = names.index(background)
        elif doubtful:
            message = "the background %r is none of the labels %s, so no class is taken for it"
            logging.getLogger(__name__).warning(message, background, names)
            index = None
        else:
            raise ValueError(f"the background {background!r} is none of the classes {names}")
        objects = [number for number in range(len(names)) if doubtful or number != index]
        stated = None if background is None or doubtful else index
        return cls(classes, numbers, index, stated, objects)


def encode_groups(groups: Any, count: int) -> NDArray[np.intp]:
    """Number the groups of ``count`` images. Without any, each image is a group of its own."""
    if groups is None:
        return np.arange(count)
    numbers: dict[Any, int] = {}
    return np.array(
        [numbers.setdefault(x, len(numbers)) for x in _values("group", groups, count, Hashable)]
    )


def _values(what: str, given: Any, count: int, kinds: Any) -> list:
    if np.shape(given) != (count,):
        raise ValueError(f"expected one {what} for each of the {count} images, not {given!r:.60}")
    values = given.tolist() if hasattr(given, "tolist") else list(given)  # no arrays of objects
    for row, value in enumerate(values):
        if value is None or not isinstance(value, kinds) or not _equals_itself(value):
            raise ValueError(f"the {what} in row {row} is missing, or cannot be a {what}: {value}")
    return values


def _equals_itself(value: Any) -> bool:
    """Say no to NaN and to NaT, and to pandas' NA, which answers a comparison with NA."""
    equal = value == value
    return isinstance(equal, bool | np.bool_) and bool(equal)


def _numbered(y: Any, count: int) -> tuple[NDArray, NDArray[np.intp]]:
    labels = np.array(_values("label", y, count, str | Real | np.bool_))
    whole = labels.dtype.kind == "f" and np.isfinite(labels).all() and np.all(labels % 1 == 0)
    if labels.dtype.kind not in "biuU" and not whole:
        raise ValueError("labels must be strings, whole numbers or booleans, with none missing")
    classes, numbers = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"expected images of at least two classes, but all are {classes.item()!r}")
    return classes, numbers
