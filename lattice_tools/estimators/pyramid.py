"""Where words lie and which way they face: the levels of a spatial pyramid (Lazebnik et al. 2006).

The bag of words is the pyramid's top. A level counts the commonest small words again, in cells.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..vocabulary.bags import Bag, regroup
from ..vocabulary.words import Words
from .features import word_features
from .lattices import part_of
from .windows import REGIONS, members, pooled_counts

#: A level takes so many words of a lattice. Rarer ones hardly recur in the same cell.
WORDS = 2000
#: It takes the lattices whose patches are no larger. A larger patch has no place to speak of.
LARGEST_PATCH = 28

_WHOLE = members([(0, 0, REGIONS, REGIONS)])
_BANDS = members((top, 0, 2, REGIONS) for top in range(3))
_SQUARES = members((top, left, 2, 2) for top in range(3) for left in range(3))


class Design(NamedTuple):
    """What a level counts."""

    #: The `members` of its cells. They overlap, so that a small shift changes little.
    cells: NDArray[np.float32]
    #: Whether it counts a word and its mirror image apart.
    directed: bool
    #: Whether its words are colours.
    in_colour: bool

    @property
    def knows_place(self) -> bool:
        """Whether it matters where a word lies."""
        return len(self.cells) > 1

    @property
    def knows_direction(self) -> bool:
        """Whether it can tell a picture from its mirror image."""
        return self.directed or not np.array_equal(self.cells, self.cells[:, :, ::-1])


#: The levels, from the plainest up, under their names among a head's kernel weights.
DESIGNS = {
    "direction": Design(_WHOLE, directed=True, in_colour=False),
    "height": Design(_BANDS, directed=False, in_colour=False),
    "place": Design(_SQUARES, directed=True, in_colour=False),
    "height of colour": Design(_BANDS, directed=False, in_colour=True),
    "place of colour": Design(_SQUARES, directed=False, in_colour=True),
}


class LevelFeatures(NamedTuple):
    """What one level sees in one image. Each field has a row for each of the image's words."""

    #: The word, numbered as in `Bag.directed`. If the level is not directed it is always even.
    words: NDArray[np.int32]
    #: Its count in each region.
    counts: NDArray[np.int32]
    #: Its column of the level in each cell.
    columns: NDArray[np.int32]
    #: Its feature in each cell.
    values: NDArray[np.float32]


@dataclass(frozen=True)
class Level:
    """A `Design` on the tables of one vocabulary.

    Parameters
    ----------
    design : Design
        What it counts.
    tables : dict
        Under the number of each table that it takes, the vocabulary's columns that it takes.
    """

    design: Design
    tables: dict[int, range]

    @property
    def width(self) -> int:
        """The number of its features."""
        sides = 2 if self.design.directed else 1
        return sides * len(self.design.cells) * sum(map(len, self.tables.values()))

    def features(self, directed: Bag, damping: str) -> LevelFeatures:
        """Damp the counts in each cell, and give each table's cells together the same length."""
        cells, ends = self.design.cells, np.cumsum(directed.sizes)
        sides = 2 if self.design.directed else 1
        words, counts, numbers, first = [], [], [], 0
        for table, columns in self.tables.items():
            rows = slice(ends[table] - directed.sizes[table], ends[table])
            own = directed.words[rows] - np.int32(2 * columns.start)
            own_counts = directed.counts[rows].reshape(-1, REGIONS**2)
            if not self.design.directed:
                own, own_counts = regroup(own >> 1, own_counts, len(columns))
            words.append(2 * columns.start + own * (2 // sides))
            counts.append(own_counts)
            numbers.append(first + own)
            first += sides * len(columns)

        by_region = np.concatenate(counts).reshape(-1, REGIONS, REGIONS)
        by_cell = pooled_counts(by_region, cells, directed.weight).T
        values = word_features(by_cell.ravel(), [len(cells) * len(x) for x in words], damping)
        starts = len(cells) * np.concatenate(numbers)
        places = starts[:, None] + np.arange(len(cells), dtype=np.int32)
        return LevelFeatures(
            np.concatenate(words), by_region, places, values.reshape(by_cell.shape)
        )


def levels_of(words: Words) -> dict[str, Level]:
    """Return the levels that a vocabulary can have."""
    lattices = dict(enumerate(table.lattice for table in words.tables))
    colour = [number for number, lattice in lattices.items() if part_of(lattice) == "colour"]
    grey = [number for number in lattices if number not in colour]
    small = [number for number in grey if lattices[number].sizes[-1] <= LARGEST_PATCH]

    starts = np.cumsum([0, *words.sizes]).tolist()
    columns = [range(start, start + min(size, WORDS)) for start, size in zip(starts, words.sizes)]
    levels = {}
    for name, design in DESIGNS.items():
        if numbers := colour if design.in_colour else small or grey:
            levels[name] = Level(design, {number: columns[number] for number in numbers})
    return levels


def directed_words(levels: dict[str, Level], tables: int) -> list[int]:
    """Return how many words of each table some levels take, for a `Finder`."""
    taken = {number: len(own) for level in levels.values() for number, own in level.tables.items()}
    return [taken.get(number, 0) for number in range(tables)]
