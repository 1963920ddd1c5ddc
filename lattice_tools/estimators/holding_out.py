"""Which training images are held out, and which may train the models that score them."""

from collections.abc import Iterator
from math import ceil

import numpy as np
from numpy.typing import NDArray

from ..folders.splits import FOLDS, even_sample, evenly_spaced, interleaved_folds

_SAMPLE, _LEAST_EACH = 400, 20  # the images that choose and calibrate: in all, and of a class
_MOST_GROUPS = 1 / 3  # the share of a class's groups that `few_of_each` may take


def may_train(labels: NDArray, groups: NDArray, held: NDArray) -> NDArray[np.bool_]:
    """Say which images may train a model that scores the ``held`` ones.

    They are those of all other groups. A class that would be left with none keeps all its images.
    """
    unrelated = ~np.isin(groups, groups[held])
    emptied = ~np.isin(labels, labels[unrelated])
    return unrelated | emptied


def groups_to_leave_out(labels: NDArray, groups: NDArray) -> NDArray[np.intp]:
    """Number the groups from 0. One that is all that a class has falls apart into its images."""
    _, numbers = np.unique(groups, return_inverse=True)
    of_classes = (np.unique(numbers[labels == label]) for label in np.unique(labels))
    needed = np.isin(numbers, [own[0] for own in of_classes if len(own) == 1])
    return np.unique(np.where(needed, -1 - np.arange(len(labels)), numbers), return_inverse=True)[1]


def held_out_sample(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return the rows of the images that a classifier chooses and calibrates on."""
    return even_sample(labels, _SAMPLE, _LEAST_EACH)


def held_out_folds(labels: NDArray, groups: NDArray) -> Iterator[NDArray[np.intp]]:
    """Yield the `held_out_sample` fold by fold. Of many images, fewer folds hold out as little."""
    sample = held_out_sample(labels)
    sampled_shares = np.bincount(labels[sample]) / np.bincount(labels)
    count = ceil(FOLDS * sampled_shares.max())
    folds = interleaved_folds(labels[sample], groups[sample], count)
    return (sample[folds == fold] for fold in np.unique(folds))


def few_of_each(labels: NDArray, groups: NDArray, each: int) -> NDArray[np.bool_]:
    """Mark whole groups with about ``each`` images of every class, and a third at most."""
    chosen = []
    for label in np.unique(labels):
        own = groups[labels == label]
        _, firsts = np.unique(own, return_index=True)
        distinct = own[np.sort(firsts)]
        share = min(each / len(own), _MOST_GROUPS)
        count = ceil(round(share * len(distinct), 9))
        chosen.append(evenly_spaced(distinct, count))
    return np.isin(groups, np.concatenate(chosen))
