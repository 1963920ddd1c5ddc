"""The localizer: it checks its input, and leaves the work to one of two rules."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lattice_core._base.checks import positive_number, whole_number
from lattice_core.hashing import BinTable
from lattice_core.images import ImageLike
from lattice_core.lattice import ImageLattice, Lattice
from lattice_core.runner import runner

from .. import evidence
from .default import FLOOR, Census, DefaultRule, Histograms, histograms, learn_class, take_censuses
from .paper import PaperRule
from .prior import Prior


class Localizer:
    """What it takes to map each of two or more classes against the rest.

    `fit` learns the default rule and `from_counts` the paper's. Classes are numbered from 0.

    Parameters
    ----------
    tables : sequence of BinTable
        For the paper's rule, one table of log ratios with a column for each class. For the default
        rule, a table for each class, of evidence by patch size and contrast.
    chance : ndarray, optional
        For the default rule, the mean evidence for each class in images of the other classes.
    priors : sequence of Prior, optional
        For the default rule, what a `LatticeClassifier` has learnt about each class's maps. With
        them, its own ``likelihood_map`` adds the SVM's evidence and follows the object's outline.

    Attributes
    ----------
    tables : list of BinTable
        The tables of scores.
    chance : ndarray or None
        The chance levels, which the paper's rule does not have.
    priors : list of Prior or None
        The priors, which only a classifier learns.
    lattice : Lattice
        The lattice of the tables.
    rule : {"default", "paper"}
        Which rule makes the maps.
    n_classes : int
        The number of classes.

    Examples
    --------
    >>> import numpy as np
    >>> import lattice_core as lc
    >>> stripes = np.tile(np.arange(64) // 4 % 2 * 255, (64, 1))
    >>> localizer = lc.Localizer.fit([stripes.T, stripes], [0, 1])
    >>> scores = localizer.likelihood_map(np.hstack([stripes.T, stripes]), label=1)
    >>> bool(scores[32, 96] > scores[32, 32])
    True
    """

    def __init__(
        self,
        tables: Sequence[BinTable],
        chance: NDArray | None = None,
        priors: Sequence[Prior] | None = None,
    ) -> None:
        self.tables, self.chance = list(tables), chance
        if not self.tables or not all(isinstance(table, BinTable) for table in self.tables):
            raise ValueError("a localizer needs tables of scores: use its `fit` or `from_counts`")
        self.lattice = self.tables[0].lattice
        if not isinstance(self.lattice, ImageLattice):
            raise ValueError(f"a localizer needs a lattice of images, not {self.lattice!r}")
        self._rule = PaperRule(self.tables) if chance is None else DefaultRule(self.tables, chance)
        self.rule, self.n_classes = self._rule.name, self._rule.n_classes
        self.priors = None if priors is None else list(priors)
        kinds = [Prior] * self.n_classes if self.rule == "default" else None
        if self.priors is not None and list(map(type, self.priors)) != kinds:
            raise ValueError("a localizer's priors need the default rule, and one for each class")

    def __repr__(self) -> str:
        bins = sum(map(len, self.tables))
        return f"<Localizer of {self.n_classes} classes, {self.rule} rule, {bins:,} bins>"

    @classmethod
    def from_counts(
        cls, tables: Sequence[BinTable], smoothing: float = 1.0, max_bins: int | None = None
    ) -> "Localizer":
        """Build the paper's rule: a pixel's score is the sum of its patches' log ratios.

        Parameters
        ----------
        tables : sequence of BinTable
            The counts of each class. A bin's ratio is its `discriminativity` for a class against
            all the others, and 1 if no table holds it.
        smoothing : float
            Added to both counts of a bin.
        max_bins : int, optional
            Keep only this many bins, those with the largest product of count and absolute log
            ratio. By default all are kept.
        """
        if len(tables) < 2 or not all(table.total for table in tables):
            raise ValueError("a localizer needs two or more tables, each with at least one patch")
        positive_number("smoothing", smoothing)
        if max_bins is not None:
            whole_number("max_bins", max_bins)
        return cls([PaperRule.learn(tables, smoothing, max_bins)])

    @classmethod
    def fit(
        cls,
        images: Sequence[ImageLike],
        labels: ArrayLike,
        max_side: int | None = None,
        threads: int | None = None,
        scheduler: Any = None,
        *,
        lattice: Lattice = evidence.LATTICE,
        floor: float = FLOOR,
        by_contrast: bool = True,
    ) -> "Localizer":
        """Learn the default rule, in one pass that keeps no image in memory.

        A bin's evidence for a class is the log ratio of the shares of images that contain it, in
        the class and outside, less ``floor`` and never below zero. Each patch size is counted
        apart. Bins with no evidence are pruned, which changes no map.

        Parameters
        ----------
        images : sequence of paths or arrays
            The training images.
        labels : array of int
            Each image's class. Every number from 0 to the largest must occur.
        max_side : int, optional
            Shrink larger images to this many pixels. Shrink those that you map likewise.
        threads : int, optional
            By default ``LATTICE_THREADS``, or all cores. The result does not depend on it.
        scheduler : str or distributed.Client, optional
            A Dask scheduler to read and count the images on.
        lattice : Lattice
            By default a coarse one, with 2x2 cells, three levels and four patch sizes.
        floor : float
            The log ratio at which evidence starts.
        by_contrast : bool
            Add the same measure taken among patches of similar contrast only.
        """
        y = np.asarray(labels)
        if y.shape != (len(images),):
            raise ValueError(f"there must be one label for each of the {len(images)} images")
        classes = np.unique(y)
        if y.dtype.kind not in "iub" or len(classes) < 2 or any(classes != range(len(classes))):
            raise ValueError("labels must number two or more classes 0, 1, ... with none left out")
        if not 0 <= floor < np.inf:
            raise ValueError(f"floor must be a finite number from 0 up, not {floor}")
        if not isinstance(lattice, Lattice):
            raise ValueError(f"lattice must be a Lattice, not {lattice!r}")

        def count(image: ImageLike) -> Histograms:
            return histograms(lattice, lattice.read(image, max_side))

        counted = runner(threads, scheduler).map(count, images, "learning maps")
        censuses = take_censuses(lattice, len(classes), zip(y.astype(int), counted))
        return cls.from_censuses(censuses, floor, by_contrast)

    @classmethod
    def from_censuses(
        cls, censuses: Sequence[Census], floor: float = FLOOR, by_contrast: bool = True
    ) -> "Localizer":
        """Do the rest of `fit`, given a census of each class. A classifier starts here."""
        everyone = Census(censuses[0].lattice)
        for census in censuses:
            everyone += census
        tables, chance = zip(*(learn_class(own, everyone, floor, by_contrast) for own in censuses))
        return cls(tables, np.array(chance))

    def likelihood_map(self, image: ImageLike, label: int = 1) -> NDArray[np.float32]:
        """Return a finite score for every pixel, positive where it speaks for the class.

        By the paper's rule it is the sum of the log ratios of the patches that contain the pixel.
        A bin never seen in training adds 0. Sums are not rescaled near the border, where there
        are fewer patches, so they fade to 0 there.

        By the default rule it is the logarithm of the evidence around the pixel over three times
        the `chance` level. It ranks pixels, and is not a calibrated probability.

        Time is linear in the pixels, and memory at most 20 bytes for each.
        """
        return self._rule.map(self.lattice.read(image), self._checked(label))

    def evidence(self, image: ImageLike, label: int = 1) -> NDArray[np.float32]:
        """Return the default rule's evidence at every pixel, before it is spread."""
        if self.rule != "default":
            raise ValueError("only the default rule has evidence apart from its likelihood_map")
        grey, table = self.lattice.read(image), self.tables[self._checked(label)]
        return evidence.enlarge(evidence.gather(table, grey, evidence.contrast(grey)), grey.shape)

    def state(self) -> dict[str, Any]:
        """Return the contents, for `lattice_core.save`."""
        priors = {} if self.priors is None else {"priors": self.priors}
        return {"tables": self.tables, "chance": self.chance, **priors}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Localizer":
        """Rebuild from `state`."""
        return cls(state["tables"], state["chance"], state.get("priors"))

    def _checked(self, label: int) -> int:
        if not isinstance(label, Integral) or not 0 <= label < self.n_classes:
            raise ValueError(f"label must be from 0 to {self.n_classes - 1}, not {label!r}")
        return int(label)
