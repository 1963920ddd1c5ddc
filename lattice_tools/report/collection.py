"""A folder as the report sees it: its images, their groups, and honest folds."""

import math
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
from ..retrieval import EDITED, Traits, looks, stored_bytes
from ..retrieval.traits import SIDE
from .folds import honest_folds
from .measures import Measures
from .names import Guess, guess_subjects

#: The most images that are compared all with all, and the most large ones that are classified.
#: All are searched for copies.
LIMIT = 2000
#: Smaller images are classified until they hold as many pixels as `LIMIT` of this area, but no
#: more than `SMALL_LIMIT` of them, since the SVMs' time grows with the square of their number.
LARGE_AREA, SMALL_LIMIT = 256 * 256, 6000

#: The reasons for which images belong together, beside the groups that are given.
COPIES, SHOTS, SUBFOLDERS, NAMES = "copies", "related shots", "subfolders", "a guess from the names"

_RUN = 50  # consecutive names, of a folder that is too large to compare all with all

#: The places of the training images and of the test images.
Split = tuple[NDArray[np.intp], NDArray[np.intp]]


class Collection(Contents):
    """The images of a folder. Files that cannot be read are left out, and listed.

    Parameters
    ----------
    folder : path or Listing
        For a table of labels, or groups of your own, give what `list_folder` returns.
    groups : bool
        Whether subfolders and names may make groups. Copies and given groups always do, and given
        groups replace the guess from the names.
    limit : int, optional
        Classify at most about this many images, evenly spaced by name within each class. By
        default it is 2,000, and up to 6,000 if they are small.

    Attributes
    ----------
    paths, classes, labels, shapes, coloured, blank, measures
        Each image's file, the names of the classes, and each image's class number or -1, rows and
        columns, whether it has colour, whether it has no texture, and its `Measures`.
    skipped : list of str
        Why each unreadable file was left out.
    sought : list of str
        The reasons for grouping images that were looked for.
    ties : dict
        Each of those that was found, with a number for each image.
    guess : Guess
        The pieces of the names that seem to mark subjects.
    copies, groups : ndarray
        A number for each image. Copies share one, and in ``groups`` so do images with any tie.
    is_split : bool
        Whether the score comes from the folder's own split, less the test images that leak.
    folds : ndarray of int
        Each image's fold, from 1 to 5.
    method : str
        How the folds were cut: a key of `folds.METHODS`.
    scored : list of str
        The classes that can be both learnt and tested. With fewer than two there is no score.
    rows, targets : ndarray
        The images that are classified, and the place of each one's class in ``scored``.
    splits : list of (train, test)
        Places in ``rows``: the folder's own split, or else one for each fold.
    """

    def __init__(
        self, folder: str | os.PathLike | Listing, groups: bool = True, limit: int | None = None
    ) -> None:
        super().__init__(folder, skip_bad=True)
        self.measures: list[Measures] = self._extras
        self.names = [path.relative_to(self.root).as_posix() for path in self.paths]
        self.copies = self.links.groups(EDITED)

        given = self.listing.grouped_by
        self.sought = [COPIES, SHOTS]
        self.sought += [SUBFOLDERS] if groups else []
        self.sought += [given] if given else [NAMES] if groups else []
        known = subjects(self.entries, subfolders=groups)
        self.guess = self._guess(known) if NAMES in self.sought else Guess([])
        self.groups = self._grouped(known, self.guess)
        self.ties = self._ties()

        self.is_split = self._can_keep_split()
        self.folds, self.method = self._folds()
        kept = self._scorable()
        self.scored = [self.classes[label] for label in kept]
        self.rows = self._sample(np.flatnonzero(np.isin(self.labels, kept)), limit or self._limit())
        self.targets = np.searchsorted(kept, self.labels[self.rows])
        if self.is_split:
            train, test = self.roles == "train", self.parts == "test"
            self.splits = [self._places(train[self.rows], test[self.rows])]
        else:
            self.splits = self._each_held_out(self.folds[self.rows], np.arange(len(self.rows)))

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

    @cached_property
    def leaked_into_validation(self) -> NDArray[np.bool_]:
        """Which validation images have a group in the training part, if another part tests."""
        parts = np.array([x.part for x in self.entries])
        validating = (parts == "validation") & (self.roles == "train")
        return self.shared(self.groups, parts == "train", validating)

    @cached_property
    def parts(self) -> NDArray[np.str_]:
        """Each image's part in the folder's split without its leaks, or "" if it has no split.

        Test images that leak go to training. Where that is most of them, too few would be left,
        so the leaking groups of the first fold are tested whole instead.
        """
        if not {"train", "test"} <= set(self.roles):
            return np.full(len(self), "")
        test = (self.roles == "test") & ~self.leaked
        if not self.is_split and self.leaked.sum() > test.sum():
            leaking = np.isin(self.groups, self.groups[self.leaked])
            test |= leaking & (self.folds == self.folds[leaking].min())
        return np.where(test, "test", "train")

    @cached_property
    def keep(self) -> NDArray[np.bool_]:
        """Which files to keep: all but those that a better file holds whole."""
        return self.links.keep(stored_bytes(self.paths))

    @cached_property
    def agreeing(self) -> NDArray[np.intp]:
        """A number for each image, which those share that agree everywhere."""
        return self.links.agreeing_groups()

    @cached_property
    def grouped_by(self) -> list[list[str]]:
        """For each image, the `ties` that join it to another."""
        joined = {reason: group_sizes(x) > 1 for reason, x in self.ties.items()}
        if SHOTS in joined:  # those groups hold the copies too
            joined[SHOTS] = group_sizes(self.ties[SHOTS]) > group_sizes(self.copies)
        return [[x for x in joined if joined[x][row]] for row in range(len(self))]

    def training_splits(self) -> list[Split]:
        """Return the folds within a training part that is kept, by which its labels are checked."""
        if not self.is_split:
            return []
        places = np.flatnonzero(self.parts[self.rows] == "train")
        folds, targets = self.folds[self.rows][places], self.targets[places]
        # A class that lies in one fold is never held out, or it could not be learnt.
        spread = groups_per_class(targets, folds)[targets] > 1
        splits = self._each_held_out(folds[spread], places[spread])
        return [(np.union1d(train, places[~spread]), test) for train, test in splits]

    def leaky_splits(self) -> list[Split]:
        """Return what one would use unwarned, if it parts groups: the folder's split, or any."""
        if not self.splits:
            return []
        roles, sizes = self.roles[self.rows], group_sizes(self.groups)[self.rows]
        if self.has_test_part:
            splits = [self._places(roles == "train", roles == "test")] if self.leaked.any() else []
        elif np.mean(sizes > 1) >= 0.25:
            order = np.random.default_rng(0).permutation(len(self.rows))
            folds = np.empty(len(order), np.intp)
            folds[order] = interleaved_folds(self.targets[order], order, FOLDS)
            splits = self._each_held_out(folds, np.arange(len(folds)))
        else:
            splits = []
        return self._complete(splits)

    def easier_splits(self) -> list[Split]:
        """Return interleaved folds that keep groups whole, within the training part if any."""
        rows = self.splits[0][0] if self.is_split else np.arange(len(self.rows))
        folds = interleaved_folds(self.targets[rows], self.groups[self.rows][rows], FOLDS)
        return self._complete(self._each_held_out(folds, rows))

    @cached_property
    def compared(self) -> NDArray[np.intp]:
        """One file of each photograph, to compare all with all. Of very many, runs of names."""
        order = np.array(sorted(range(len(self)), key=lambda n: natural_order(self.names[n])))
        _, firsts = np.unique(self.copies[order], return_index=True)
        order = order[np.sort(firsts)]
        runs = np.arange(len(order)) // _RUN
        return order[runs % math.ceil(len(order) / LIMIT) == 0]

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

    def _grouped(self, known: NDArray, guess: Guess) -> NDArray[np.intp]:
        return self.links.for_folds(self.labels + 1, known, *(x.values for x in guess.markers))

    def _guess(self, known: NDArray) -> Guess:
        """Guess from the images that have classes. Among others, a piece might mark those."""
        stems, groups = [x.stem for x in self.paths], self._grouped(known, Guess([]))
        distances = [self.distances, -self.colour_gram(self.compared)]

        def guess_from(chosen: NDArray[np.bool_]) -> Guess:
            if not chosen.any():
                return Guess([])
            rows, apart = self.compared[chosen], [x[np.ix_(chosen, chosen)] for x in distances]
            return guess_subjects(stems, self.labels, self.roles, groups, rows, apart)

        has_class = (self.labels[self.compared] >= 0) & (len(self.classes) > 1)
        guess = guess_from(has_class)
        if not guess.markers:
            return guess._replace(undecided=next(iter(guess_from(~has_class).markers), None))
        # A piece that chains most classes into one group each marks conditions, such as distances.
        counts = groups_per_class(self.labels + 1, self._grouped(known, guess))[1:]
        return Guess([]) if np.sum(counts == 1) > len(counts) / 2 else guess

    def _ties(self) -> dict[str, NDArray[np.intp]]:
        shots, nothing = self.links.for_folds(self.labels + 1), [""] * len(self)
        values = {
            COPIES: self.copies,
            SHOTS: shots if len(set(shots)) < len(set(self.copies)) else nothing,
            SUBFOLDERS: [x.subfolder for x in self.entries],
            NAMES: merged(nothing, *(x.values for x in self.guess.markers)),
            self.listing.grouped_by: [x.group for x in self.entries],
        }
        numbered = {reason: merged(values[reason]) for reason in self.sought}
        return {reason: x for reason, x in numbered.items() if len(set(x)) < len(self)}

    def _can_keep_split(self) -> bool:
        """Say whether half of the labelled test images, and two classes, are free of leaks."""
        test = (self.labels >= 0) & (self.roles == "test")
        sound = self.labels[test & ~self.leaked]
        return self.has_test_part and len(set(sound)) > 1 and bool(len(sound) >= test.sum() / 2)

    def _folds(self) -> tuple[NDArray[np.intp], str]:
        """Spread every class over the folds, and so each of its parts if the split is kept."""
        strata = 2 * self.labels + (self.parts == "test") if self.is_split else self.labels
        by_subjects = bool(self.ties.keys() - {COPIES, SHOTS})
        folds, method = honest_folds(self.names, strata, self.groups, by_subjects)
        return folds + 1, method

    def _scorable(self) -> NDArray[np.intp]:
        """Return the classes that no fold takes whole, if there are two."""
        labelled = self.labels >= 0
        spread = groups_per_class(self.labels[labelled], self.folds[labelled])
        kept = np.flatnonzero(spread >= (1 if self.is_split else 2))
        return kept if len(kept) > 1 else kept[:0]

    def _limit(self) -> int:
        area = self.shapes.prod(axis=1).mean()
        return int(np.clip(LIMIT * LARGE_AREA / area, LIMIT, SMALL_LIMIT))

    def _sample(self, rows: NDArray, limit: int) -> NDArray[np.intp]:
        """Take about ``limit`` of the rows, with some of every class in each part and fold."""
        if len(rows) <= limit:
            return rows
        strata = 2 * self.labels[rows] + (self.roles[rows] == "test")
        cells = np.column_stack([strata, self.leaked[rows] if self.is_split else self.folds[rows]])
        picks = even_sample(strata, limit, 2)
        _, firsts, members = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        return rows[np.union1d(picks, np.delete(firsts, members[picks]))]

    def _complete(self, splits: list[Split]) -> list[Split]:
        """Return some splits, or none if one of them leaves a class nothing to learn from."""
        learnt = (len(set(self.targets[train])) for train, _ in splits)
        return splits if all(count == len(self.scored) for count in learnt) else []

    @staticmethod
    def _each_held_out(folds: NDArray, places: NDArray) -> list[Split]:
        return [(places[folds != fold], places[folds == fold]) for fold in np.unique(folds)]

    @staticmethod
    def _places(train: NDArray, test: NDArray) -> Split:
        return np.flatnonzero(train), np.flatnonzero(test)


def group_sizes(groups: NDArray) -> NDArray[np.intp]:
    """Return for each image the size of its group."""
    return np.bincount(groups)[groups]
