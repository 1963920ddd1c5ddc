"""A classifier's settings as plain, checked data."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from lattice_core._base.checks import positive_number, truth_value, whole_number
from lattice_core.lattice import ImageLattice

from ..vocabulary.words import WordSettings
from .features import DAMPING
from .lattices import DEFAULT_LATTICES
from .pyramid import DESIGNS

#: The most training images. Fitting takes 12 bytes of memory for each pair of them.
MAX_IMAGES = 20_000

_MAX_STRIDE = 16


@dataclass(frozen=True)
class Settings:
    """The settings of a `LatticeClassifier`, which explains them. A bad one raises ValueError."""

    lattice: ImageLattice | Sequence[ImageLattice] | None
    n_words: int
    neighbours: str
    selection: str
    mirror: bool
    damping: str
    C: float
    windows: bool | str
    test_stride: int
    maps: str | None
    background: Any
    max_side: int | None
    colour: bool
    rotate: bool
    resize: bool | str
    stretch: bool
    place: bool | str = "auto"
    direction: bool | str = "auto"

    def __post_init__(self) -> None:
        for name in "windows", "resize", "place", "direction":
            if (value := getattr(self, name)) not in ("auto", False, True):
                raise ValueError(f"{name} is 'auto', True or False, not {value!r}")
        truth_value("colour", self.colour)
        whole_number("test_stride", self.test_stride, 1, _MAX_STRIDE)
        if self.damping not in DAMPING:
            raise ValueError(f"damping is 'log' or 'sqrt', not {self.damping!r}")
        positive_number("C", self.C)
        if self.maps not in ("default", "paper", None):
            raise ValueError(f"maps is 'default', 'paper' or None, not {self.maps!r}")
        papers_words = self.selection == "discriminative" and not (self.mirror or self.rotate)
        if self.maps == "paper" and not papers_words:
            raise ValueError(
                "maps='paper' takes selection='discriminative', and no mirror or rotate"
            )
        if True in (self.place, self.direction) and (self.rotate or self.selection != "common"):
            raise ValueError("place=True and direction=True take selection='common', and no rotate")
        if not self.direction and not self.mirror:
            raise ValueError("direction=False takes mirror=True")
        self.for_words()

    @property
    def allowed_levels(self) -> list[str]:
        """The levels of the pyramid that the training images may choose."""
        if self.rotate or self.selection != "common":
            return []
        return [
            name
            for name, design in DESIGNS.items()
            if self.place or not design.knows_place
            if self.direction or not design.knows_direction
            if self.mirror or design.knows_place  # or else the bag knows direction already
        ]

    @property
    def required_levels(self) -> list[str]:
        """Those that must be used, since the user has said that place or direction counts."""
        required = ["direction"] if self.direction is True else []
        if self.place is True:
            required += ["place" if self.direction else "height"]
        return required

    def for_words(self) -> WordSettings:
        """Return the settings of the vocabulary, before the training images have adapted them."""
        names = {field.name for field in fields(WordSettings)}
        shared = {name: value for name, value in vars(self).items() if name in names}
        if self.lattice is None:
            shared["lattice"] = DEFAULT_LATTICES
        return WordSettings(**shared)

    @property
    def is_plain(self) -> bool:
        """Whether the classifier is the paper's kind, which holds no image out."""
        return self.selection == "discriminative" and self.windows in (False, "auto")


def check_count(images: int) -> None:
    """Raise ValueError if there are too many images to train on."""
    if images > MAX_IMAGES:
        raise ValueError(
            f"{images:,} training images are over the limit of {MAX_IMAGES:,}: take a "
            "sample, or feed a LatticeVocabulary's counts to SGDClassifier.partial_fit"
        )
