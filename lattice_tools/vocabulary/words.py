"""A vocabulary as plain data: its settings, and the words that were selected with them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lattice_core._base.checks import truth_value, whole_number
from lattice_core.hashing import BinTable
from lattice_core.images import MAX_PIXELS
from lattice_core.keys import check_kinds
from lattice_core.lattice import ImageLattice, Lattice
from lattice_core.runner import Sums

from .counting import Moves, score_bins, with_moved_bins
from .finder import Finder, Weigh
from .inputs import Reader


@dataclass(frozen=True)
class WordSettings:
    """The settings of a `LatticeVocabulary`, which explains them. A bad one raises ValueError."""

    lattice: ImageLattice | Sequence[ImageLattice] | None
    n_words: int
    neighbours: str
    selection: str
    mirror: bool
    background: Any
    max_side: int | None
    rotate: bool = False
    stretch: bool = False
    area: int | None = None

    def __post_init__(self) -> None:
        if not self.lattices or not all(isinstance(x, ImageLattice) for x in self.lattices):
            raise ValueError(
                "lattice must be a Lattice, a ColourLattice or a list of them, "
                f"not {self.lattice!r}"
            )
        whole_number("n_words", self.n_words)
        if self.selection not in ("discriminative", "common"):
            raise ValueError(f"selection is 'discriminative' or 'common', not {self.selection!r}")
        check_kinds(self.neighbours)
        for name, value in ("mirror", self.mirror), ("rotate", self.rotate):
            if value not in (False, True) or (value and self.neighbours):
                raise ValueError(f"{name} must be False, or True together with neighbours=''")
        truth_value("stretch", self.stretch)
        if self.area is not None:
            whole_number("area", self.area, self.reader.least_side**2, MAX_PIXELS)
        if self.max_side is not None:
            whole_number("max_side", self.max_side, self.reader.least_side)

    @property
    def lattices(self) -> tuple[Any, ...]:
        """The lattices, however they were given."""
        given = Lattice() if self.lattice is None else self.lattice
        return tuple(given) if isinstance(given, list | tuple) else (given,)

    @property
    def reader(self) -> Reader:
        """What reads images for the lattices."""
        max_side = self.max_side if self.area is None else None
        return Reader(self.lattices, max_side, self.stretch, self.area)

    @property
    def moves(self) -> Moves:
        """The mirror images and turns of a patch that count as the same word."""
        flips = (False, True) if self.mirror else (False,)
        turns = range(4 if self.rotate else 1)
        return [(flip, quarters) for flip in flips for quarters in turns if flip or quarters]


@dataclass(frozen=True)
class Words:
    """A fitted vocabulary.

    Parameters
    ----------
    settings : WordSettings
        How images are read and described.
    tables : list of BinTable
        Maps from bins to word ids, ordered by lattice, and within it by object class.
    """

    settings: WordSettings
    tables: list[BinTable]

    @classmethod
    def select(cls, settings: WordSettings, sums: Sums, objects: Sequence[int]) -> "Words":
        """Select words from tables of counts that are named (number of the lattice, class)."""
        names = [(number, label) for number in range(len(settings.lattices)) for label in objects]
        scores = [partial(score_bins, name, dict(sums.totals)) for name in names]
        tables = [sums.select_words(x, settings.n_words, settings.neighbours) for x in scores]
        return cls(settings, tables)

    @cached_property
    def sizes(self) -> list[int]:
        """The number of words in each table."""
        return [int(table.values.max(initial=-1)) + 1 for table in self.tables]

    def finder(
        self, weigh: Weigh | None = None, reader: Reader | None = None, directed: Sequence[int] = ()
    ) -> Finder:
        """Return a `Finder` of these words, which reads as the settings say or else as given."""
        lattices = tuple(table.lattice for table in self.tables)
        reader = replace(reader or self.settings.reader, lattices=lattices)
        return Finder(reader, self._all_bins, self.sizes, weigh, directed)

    @cached_property
    def _all_bins(self) -> list[BinTable]:
        return [with_moved_bins(table, self.settings.moves) for table in self.tables]

    def word(self, column: int) -> tuple[ImageLattice, NDArray[np.uint8]]:
        """Return the lattice of a word, and the levels of its first bin."""
        starts = np.cumsum([0, *self.sizes])
        column = whole_number("column", column, 0, starts[-1] - 1)
        number = np.searchsorted(starts, column, "right") - 1
        table = self.tables[number]
        row = np.argmax(table.values == column - starts[number])
        return table.lattice, table.lattice.levels(table.keys[row])

    def subset(self, numbers: Sequence[int]) -> "Words":
        """Keep only some of the tables, and their lattices."""
        tables = [self.tables[number] for number in numbers]
        lattices = tuple(dict.fromkeys(table.lattice for table in tables))
        return Words(replace(self.settings, lattice=lattices), tables)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Words":
        """Rebuild from what a `LatticeVocabulary` saved, and check it."""
        self = cls(WordSettings(**loaded_settings(state["settings"])), list(state["words"]))
        for table in self.tables:
            if not isinstance(table, BinTable) or table.lattice not in self.settings.lattices:
                raise ValueError("the words must be tables of the vocabulary's lattices")
            ids = table.values
            valid = ids.dtype == np.int32 and ids.ndim == 1 and table.default == -1
            if not valid or not np.all((ids >= 0) & (ids < len(ids))):
                raise ValueError("word ids must be int32, from 0 and below the number of bins")
        if not sum(self.sizes):
            raise ValueError("a vocabulary needs at least one word")
        return self


def saved_settings(estimator: Any) -> dict[str, Any]:
    """Return an estimator's parameters, but for those that describe this machine."""
    return _portable(estimator.get_params(deep=False))


def loaded_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Undo `saved_settings`. A file never decides where its user's images are sent."""
    return {name: tuple(x) if isinstance(x, list) else x for name, x in _portable(settings).items()}


def _portable(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in ("threads", "scheduler")}
