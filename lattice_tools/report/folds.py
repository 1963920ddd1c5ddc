"""Folds that part no group, for a folder whose own split cannot be used."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..folders.files import natural_order
from ..folders.splits import FOLDS, blocked_folds, interleaved_folds

#: How folds were cut, and what the page says of that.
METHODS = {
    "subjects": "The groups are shared out so that each fold gets its part of every class.",
    "one numbering": "The classes share one numbering, so each fold takes whole runs of it.",
    "runs": "Each fold takes a run of consecutive names from every class.",
}


def honest_folds(
    names: Sequence[str], labels: NDArray, groups: NDArray, by_subjects: bool
) -> tuple[NDArray[np.intp], str]:
    """Return each image's fold, and a key of `METHODS`.

    Where no subjects are known, neighbours by name may still be one subject, so they stay together.
    """
    folds = np.empty(len(labels), np.intp)
    if by_subjects:
        order = np.argsort(-np.bincount(groups)[groups], kind="stable")
        folds[order] = interleaved_folds(labels[order], groups[order], FOLDS)
        return folds, "subjects"

    stems = [name.rpartition("/")[2].rpartition(".")[0] for name in names]
    if _share_a_numbering(stems):
        order = _in_order(stems)
        for count in FOLDS, 2 * FOLDS, 4 * FOLDS:  # as long as leave every class in several folds
            runs = _runs(groups[order], count)
            folds[order] = interleaved_folds(labels[order], runs, FOLDS)
            if _spreads_every_class(labels, folds):
                return folds, "one numbering"
    order = _in_order(names)
    folds[order] = blocked_folds(labels[order], groups[order], FOLDS)
    return folds, "runs"


def _in_order(names: Sequence[str]) -> NDArray[np.intp]:
    return np.array(sorted(range(len(names)), key=lambda row: natural_order(names[row])))


def _share_a_numbering(stems: list[str]) -> bool:
    """Say whether nearly all names have one form, and hardly any is used twice."""
    ((form, count),) = Counter(re.sub("[0-9]+", "0", stem) for stem in stems).most_common(1)
    return "0" in form and min(count, len(set(stems))) >= 0.9 * len(stems)


def _runs(groups: NDArray, count: int) -> NDArray[np.intp]:
    """Cut the groups, in order, into so many runs."""
    _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
    return (firsts.argsort().argsort() * count // len(firsts))[members]


def _spreads_every_class(labels: NDArray, folds: NDArray) -> bool:
    (classes, _), counts = np.unique([labels, folds], axis=1, return_counts=True)
    return bool(np.all(counts <= np.ceil(np.bincount(labels) / 2)[classes]))
