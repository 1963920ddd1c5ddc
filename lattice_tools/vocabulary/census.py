"""The census that common words are chosen from: how many images hold each bin."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lattice_core.hashing import BinTable
from lattice_core.runner import LocalSums

from .histograms import Histogram
from .words import Words, WordSettings


class BinCensus:
    """Counts the images that hold each bin of some lattices.

    Parameters
    ----------
    lattices : sequence of lattices
        Those of the images' `histograms`.

    Attributes
    ----------
    tables : list of BinTable
        For each lattice, the number of images that hold each bin.
    """

    def __init__(self, lattices: Sequence) -> None:
        self.tables = [BinTable(lattice) for lattice in lattices]

    def add(self, image: Sequence[Histogram]) -> list[NDArray[np.int32]]:
        """Take in an image's `histograms`. Return their ``ids``, with the rows of `tables`."""
        ids = []
        for table, own in zip(self.tables, image):
            rows = table.enter(own.keys)
            ids.append((2 * rows.take(own.ids >> 1) + (own.ids & 1)).astype(np.int32))
        return ids

    def words(self, settings: WordSettings) -> Words:
        """Choose the bins that the most images hold. The settings may lack the last lattices."""
        tables = {(number, 0): table for number, table in enumerate(self.tables)}
        return Words.select(settings, LocalSums([tables]), objects=[0])
