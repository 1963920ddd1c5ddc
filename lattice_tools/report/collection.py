"""A folder as the report sees it: its images, their groups, and honest folds."""

import os
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize

from ..datasets.contents import Contents
from ..folders import Listing, subjects
from ..folders.files import natural_order
from ..folders.splits import FOLDS, even_sample, groups_per_class, interleaved_folds, merged
from ..preparation import Prepared
from ..retrieval import EDITED, Traits, looks
from ..retrieval.traits import SIDE
from .folds import honest_folds
from .measures import Measures
from .names import Marker, markers

#: The most images that are classified, or compared all with all. All are searched for copies.
LIMIT = 2000

#: The places of the training images and of the test images.
Split = tuple[NDArray[np.intp], NDArray[np.intp]]


class Collection(Contents):
    """The images of a folder. Files that cannot be read are left out, and listed.

    Parameters
    ----------
    folder : path or Listing
        For a table of labels, or groups of your own, give what `list_folder` returns.
    groups : bool
        Whether subfolders and names may make groups. Copies and given groups always do.
    limit : int
        Classify at most about this many images, evenly spaced by name within each class.

    Attributes
    ----------
    paths, classes, labels, shapes, coloured, blank, measures
        Each image's file, the names of the classes, and each image's class number or -1, rows and
        columns, whether it has colour, whether it has no texture, and its `Measures`.
    skipped : list of str
        Why each unreadable file was left out.
    ties : dict
        Each reason for which images belong together, with a number for each image.
    markers : list of Marker
        The pieces of the names that mark subjects.
    copies, groups : ndarray
        A number for each image. Copies share one, and in ``groups`` so do images with any tie.
    is_split : bool
        Whether the folder's own split is kept, less the test images with a group in training.
    folds : ndarray of str
        Each image's fold: "1" to "5", or "train" or "test", or "" if its group has no label.
    method : str
        How the folds were cut: "given", or a key of `folds.METHODS`.
    scored : list of str
        The classes that can be both learnt and tested. With fewer than two there is no score.
    rows, targets : ndarray
        The images that are classified, and the place of each one's class in ``scored``.
    splits : list of (train, test)
        Places in ``rows``, for each fold.
    """

    def __init__(
        self, folder: str | os.PathLike | Listing, groups: bool = True, limit: int = LIMIT
    ) -> None:
        super().__init__(folder, skip_bad=True)
        self.measures: list[Measures] = self._extras
        self.names = [path.relative_to(self.root).as_posix() for path in self.paths]
        self.markers = self._markers() if groups else []
        self.ties = self._ties(groups)
        self.copies = self.links.groups(EDITED)
        known = subjects(self.entries, subfolders=groups)
        self.groups = self.links.for_folds(
            self.labels + 1, known, *(x.values for x in self.markers)
        )
        self.folds, self.method = self._folds()
        self.is_split = self.method == "given"

        kept = self._scorable()
        self.scored = [self.classes[label] for label in kept]
        self.rows = self._sample(np.flatnonzero(np.isin(self.labels, kept)), limit)
        self.targets = np.searchsorted(kept, self.labels[self.rows])
        folds = self.folds[self.rows]
        if self.is_split:
            self.splits = [self._places(self.roles[self.rows] == "train", folds == "test")]
        else:
            self.splits = [self._places(folds != x, folds == x) for x in np.unique(folds)]

    def name_of(self, row: int) -> str:
        """Return an image's path within the folder."""
        return self.names[row]

    def shared(self, groups: NDArray, one: NDArray, other: NDArray) -> NDArray[np.bool_]:
        """Say which of the ``other`` images have a group among the ``one``."""
        return other & np.isin(groups, groups[one])

    @cached_property
    def leaked(self) -> NDArray[np.bool_]:
        """Which test images have a group that is in the training part too."""
        return self.shared(self.groups, self.roles == "train", self.roles == "test")

    def leaky_splits(self) -> list[Split]:
        """Return what one would use unwarned, if it parts groups: the folder's split, or any."""
        if not self.splits:
            return []
        roles, sizes = self.roles[self.rows], np.bincount(self.groups)[self.groups[self.rows]]
        if self.has_test_part:
            splits = [self._places(roles == "train", roles == "test")] if self.leaked.any() else []
        elif np.mean(sizes > 1) >= 0.25:
            order = np.random.default_rng(0).permutation(len(self.rows))
            folds = np.empty(len(order), np.intp)
            folds[order] = interleaved_folds(self.targets[order], order, FOLDS)
            splits = [self._places(folds != x, folds == x) for x in np.unique(folds)]
        else:
            splits = []
        return self._complete(splits)

    def easier_splits(self) -> list[Split]:
        """Return interleaved folds that keep groups whole, within the training part if any."""
        rows = self.splits[0][0] if self.is_split else np.arange(len(self.rows))
        folds = interleaved_folds(self.targets[rows], self.groups[self.rows][rows], FOLDS)
        return self._complete([(rows[folds != x], rows[folds == x]) for x in np.unique(folds)])

    @cached_property
    def compared(self) -> NDArray[np.intp]:
        """The images that are compared all with all: of a large folder, runs of names."""
        order = np.array(sorted(range(len(self)), key=lambda n: natural_order(self.names[n])))
        runs = np.arange(len(self)) // 50
        return order[runs % -(-len(self) // LIMIT) == 0]

    @cached_property
    def distances(self) -> NDArray[np.float32]:
        """How unlike those are in their general look."""
        some = np.array([self.traits[row].look for row in self.compared])
        return np.sqrt(np.mean(looks.distances(some, some) ** 2, axis=0))

    def colour_gram(self, rows: NDArray) -> NDArray:
        """Return the inner products of some images' histograms of colours."""
        features = normalize(sparse.vstack([self.measures[n].colours for n in rows], format="csr"))
        return (features @ features.T).toarray()

    def _read(self, path: Path) -> tuple[Traits, Measures]:
        image = Prepared(path, SIDE)
        return Traits.of(image), Measures.of(path, image)

    def _markers(self) -> list[Marker]:
        rows, matched = self.compared, self.links.groups(EDITED)[self.compared]
        distances = [self.distances - (matched[:, None] == matched), -self.colour_gram(rows)]
        found = markers([x.stem for x in self.paths], self.labels, self.roles, rows, distances)
        # A piece that chains most classes into one group each marks conditions, such as distances.
        chained = self.links.for_folds(self.labels + 1, *(x.values for x in found))
        counts = groups_per_class(self.labels + 1, chained)[1:]
        return [] if np.sum(counts == 1) > len(counts) / 2 else found

    def _ties(self, inferred: bool) -> dict[str, NDArray[np.intp]]:
        copies, shots = self.links.groups(EDITED), self.links.for_folds(self.labels + 1)
        ties = {
            "copies": copies,
            "related shots": shots if len(set(shots)) < len(set(copies)) else [""] * len(self),
            self.listing.grouped_by: [x.group for x in self.entries],
            "subfolders": [x.subfolder if inferred else "" for x in self.entries],
            "names": merged([""] * len(self), *(x.values for x in self.markers)),
        }
        numbered = {reason: merged(values) for reason, values in ties.items()}
        return {reason: x for reason, x in numbered.items() if len(set(x)) < len(self)}

    def _folds(self) -> tuple[NDArray[np.str_], str]:
        labelled, test = self.labels >= 0, self.roles == "test"
        if self.has_test_part:
            before, after = (self.labels[labelled & test & x] for x in (True, ~self.leaked))
            if len(set(after)) > 1 and len(after) >= len(before) / 2:
                return np.where(test & ~self.leaked, "test", "train"), "given"
        by_group, method = np.full(self.groups.max() + 1, "", "U1"), "runs"
        if len(rows := np.flatnonzero(labelled)):
            by_subjects = bool(self.ties.keys() - {"copies", "related shots"})
            names = [self.names[row] for row in rows]
            folds, method = honest_folds(names, self.labels[rows], self.groups[rows], by_subjects)
            by_group[self.groups[rows]] = folds + 1
        return by_group[self.groups], method

    def _scorable(self) -> NDArray[np.intp]:
        """Return the classes that no fold takes whole, if there are two."""
        labelled = self.labels >= 0
        _, folds = np.unique(self.folds[labelled], return_inverse=True)
        spread = groups_per_class(self.labels[labelled], folds)
        kept = np.flatnonzero(spread >= (1 if self.is_split else 2))
        return kept if len(kept) > 1 else kept[:0]

    def _sample(self, rows: NDArray, limit: int) -> NDArray[np.intp]:
        """Take about ``limit`` of the rows, with some of every class in each of its folds."""
        if len(rows) <= limit:
            return rows
        strata = 2 * self.labels[rows] + (self.roles[rows] == "test")
        cells = np.column_stack([strata, self.folds[rows]])
        picks = even_sample(strata, limit, 2)
        _, firsts, members = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        return rows[np.union1d(picks, np.delete(firsts, members[picks]))]

    def _complete(self, splits: list[Split]) -> list[Split]:
        """Return some splits, or none if one of them leaves a class nothing to learn from."""
        learnt = (len(set(self.targets[train])) for train, _ in splits)
        return splits if all(count == len(self.scored) for count in learnt) else []

    @staticmethod
    def _places(train: NDArray, test: NDArray) -> Split:
        return np.flatnonzero(train), np.flatnonzero(test)
