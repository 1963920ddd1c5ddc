"""Even folds that part no group."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from ..folders.files import natural_order
from ..folders.splits import FOLDS

#: How folds were cut, and what the page says of that.
METHODS = {
    "one numbering": "The classes share one numbering, so each fold takes whole runs of it.",
    "runs": "Each fold takes a run of consecutive names from every class.",
    "groups": "The groups are shared out so that each fold gets its part of every class.",
    "sizes": "The groups are shared out so that the folds are equally large.",
}

_UNEVEN = 0.25  # even folds differ by at most this share of their mean size
_RUNS = FOLDS, 2 * FOLDS, 4 * FOLDS  # shorter runs are easier to share out, and part more subjects

#: Each image's fold from 0 up, and the key in `METHODS` of how they were cut.
Folds = tuple[NDArray[np.intp], str]


def honest_folds(
    names: Sequence[str], labels: NDArray, groups: NDArray, by_subjects: bool
) -> Folds:
    """Return the first way to cut folds that spreads every class and is even, or else the best.

    Where no subjects are known, neighbours by name may still be one subject, so the first ways
    keep them together.
    """
    _, labels = np.unique(labels, return_inverse=True)
    tried = []
    for folds, method in _ways(names, labels, groups, by_subjects):
        faults = _faults(labels, groups, folds)
        if not any(faults):
            return folds, method
        tried.append((faults, (folds, method)))
    _, best = min(tried, key=lambda way: way[0])
    return best


def _ways(
    names: Sequence[str], labels: NDArray, groups: NDArray, by_subjects: bool
) -> Iterator[Folds]:
    if not by_subjects:
        stems = [name.rpartition("/")[2].rpartition(".")[0] for name in names]
        if _share_a_numbering(stems):
            for count in _RUNS:
                runs = _runs(stems, np.zeros_like(labels), groups, count)
                yield _stratified(labels, runs), "one numbering"
        yield _stratified(labels, _runs(names, labels, groups, FOLDS)), "runs"
    yield _stratified(labels, groups), "groups"
    if len(set(groups)) >= FOLDS:
        yield _numbered(GroupKFold(FOLDS), labels, groups), "sizes"


def _faults(labels: NDArray, groups: NDArray, folds: NDArray) -> tuple[int, float, int]:
    """Count the classes that lie in one fold, the images too many, and the crowded classes.

    A class is crowded if one fold holds more than half of it. A large group excuses all three.
    """
    in_fold = _largest_piece(labels, folds)
    in_group = _largest_piece(labels, groups)
    class_sizes = np.bincount(labels)
    confined = (in_fold == class_sizes) & (in_group < class_sizes)
    crowded = in_fold > np.maximum(np.ceil(class_sizes / 2), in_group)

    sizes = np.bincount(folds, minlength=FOLDS)
    _, group_sizes = np.unique(groups, return_counts=True)
    beside_largest = (len(groups) - group_sizes.max()) / (FOLDS - 1)
    unavoidable = max(group_sizes.max() - beside_largest, np.median(group_sizes))
    tolerance = max(_UNEVEN * sizes.mean(), unavoidable)
    return int(confined.sum()), max(np.ptp(sizes) - tolerance, 0), int(crowded.sum())


def _largest_piece(labels: NDArray, pieces: NDArray) -> NDArray[np.intp]:
    """Return for each class the most images that it has in any one piece."""
    (classes, _), counts = np.unique([labels, pieces], axis=1, return_counts=True)
    largest = np.zeros(labels.max() + 1, np.intp)
    np.maximum.at(largest, classes, counts)
    return largest


def _stratified(labels: NDArray, units: NDArray) -> NDArray[np.intp]:
    """Share whole units of images among the folds, so that each gets its part of every class."""
    _, firsts, members = np.unique(units, return_index=True, return_inverse=True)
    if min(len(firsts), np.bincount(labels).max()) >= FOLDS:
        return _numbered(StratifiedGroupKFold(FOLDS), labels, members)
    # So few are refused by scikit-learn. They go to the folds in turn, class after class.
    turns = np.argsort(labels[firsts], kind="stable").argsort()
    return turns[members] % FOLDS


def _numbered(
    splitter: GroupKFold | StratifiedGroupKFold, labels: NDArray, groups: NDArray
) -> NDArray[np.intp]:
    folds = np.empty(len(labels), np.intp)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of small classes
        for number, (_, test) in enumerate(splitter.split(labels, labels, groups)):
            folds[test] = number
    return folds


def _share_a_numbering(stems: list[str]) -> bool:
    """Say whether nearly all names have one form, and hardly any is used twice."""
    ((form, count),) = Counter(re.sub("[0-9]+", "0", stem) for stem in stems).most_common(1)
    return "0" in form and min(count, len(set(stems))) >= 0.9 * len(stems)


def _runs(names: Sequence[str], labels: NDArray, groups: NDArray, count: int) -> NDArray[np.intp]:
    """Cut each class into so many runs of names. A group goes where its first name does."""
    order = np.array(sorted(range(len(names)), key=lambda row: natural_order(names[row])))
    _, firsts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    by_name = np.argsort(firsts)
    leaders, sizes = order[firsts[by_name]], sizes[by_name]

    run_of_group = np.empty(groups.max() + 1, np.intp)
    for label in np.unique(labels[leaders]):
        own = labels[leaders] == label
        middles = np.cumsum(sizes[own]) - sizes[own] / 2
        runs = (middles * count / sizes[own].sum()).astype(np.intp)
        run_of_group[groups[leaders[own]]] = label * count + runs
    return run_of_group[groups]
