"""A model's scale: the size of picture that its patches were learnt on."""

from dataclasses import dataclass
from statistics import median_low

import numpy as np
from numpy.typing import NDArray

from lattice_core._base.checks import truth_value, whole_number

#: The most pixels that pictures are resized to, unless ``max_side`` says otherwise.
AREA = 640 * 480

_ROOM = 1.5  # a model bears sides this much longer or shorter than it has seen
_APART = 1.15  # classes whose sides differ by more than this could be told apart by size
_MIXED = 2  # sizes that spread by this factor come from many cameras
_CHOICE = (
    "If a larger file shows the same view in finer pixels, set resize=True (--resize). "
    "If it shows a wider view, set resize=False (--no-resize)"
)


class ScaleError(ValueError):
    """Pictures differ in size, and only their owner knows whether to resize them."""


@dataclass(frozen=True)
class Scale:
    """What the sizes of the training images say about other images.

    Parameters
    ----------
    area : int
        The number of pixels that resizing gives a picture.
    resized : bool
        Whether the training images were resized.
    shortest, longest : (int, int)
        The least and the most of their shorter sides, and of their longer sides.
    sparseness : int
        How many times their usual stride the default lattices have at this size.
    """

    area: int
    resized: bool
    shortest: tuple[int, int]
    longest: tuple[int, int]
    sparseness: int = 1

    def __post_init__(self) -> None:
        whole_number("area", self.area, 1, 80_000_000)
        whole_number("sparseness", self.sparseness, 1, 16)
        truth_value("resized", self.resized)
        if np.shape([self.shortest, self.longest]) != (2, 2):
            raise ValueError("a scale needs the range of the shorter and of the longer sides")
        for side in *self.shortest, *self.longest:
            whole_number("a picture's side", side)

    @classmethod
    def learn(cls, shapes: NDArray, labels: NDArray, resize: bool | str, limit: bool) -> "Scale":
        """Decide whether to resize pictures of these shapes, and to what.

        With ``limit``, pictures far larger than `AREA` are taken for a camera's, and shrunk.
        """
        sides = np.sqrt(shapes.prod(axis=1))
        quartiles = {x: np.percentile(sides[labels == x], [25, 50, 75]) for x in labels.tolist()}
        # Enlarging adds no detail, so of two classes the smaller sets the size.
        typical = median_low(middle for _, middle, _ in quartiles.values())
        large = limit and typical > _ROOM * np.sqrt(AREA)
        if resize == "auto":
            if not large:
                _check_classes(quartiles)
            low, high = np.percentile(sides, [10, 90])
            resize = bool(large or high > _MIXED * low)
        area = min(round(typical**2), AREA) if resize and limit else round(typical**2)
        shorter, longer = ((int(x.min()), int(x.max())) for x in np.sort(shapes, axis=1).T)
        return cls(area, bool(resize), shorter, longer)

    @property
    def sides(self) -> str:
        """The range of the training images' sizes, as text."""
        return " to ".join(dict.fromkeys(f"{a} x {b}" for a, b in zip(self.longest, self.shortest)))

    def patch_weight(self, shape: tuple[int, ...]) -> float:
        """Return what a patch counts for: more for those skipped, and less in a wider view."""
        return self.sparseness**2 * min(1, self.area / (shape[0] * shape[1]))

    def check(self, shape: tuple[int, ...], name: str) -> None:
        """Raise `ScaleError` if both sides of a picture are far from all that training saw."""
        (least, most), sides = np.transpose([self.shortest, self.longest]), np.sort(shape)
        if np.all(sides > _ROOM * most) or np.all(_ROOM * sides < least):
            raise ScaleError(
                f"{name} has {shape[1]} x {shape[0]} pixels, but the model learnt from "
                f"{self.sides}. {_CHOICE}"
            )


def _check_classes(quartiles: dict) -> None:
    small = min(quartiles, key=lambda name: quartiles[name][2])
    large = max(quartiles, key=lambda name: quartiles[name][0])
    if quartiles[large][0] > _APART * quartiles[small][2]:
        ratio = quartiles[large][1] / quartiles[small][1]
        raise ScaleError(
            f"the pictures of {large!r} are {ratio:.1f} times as wide as those of {small!r}, and "
            f"a model would learn their size. {_CHOICE}"
        )
