"""Samples and folds of labelled images. Labels are class numbers, and a group is never parted."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

#: The number of folds in a cross-validation.
FOLDS = 5


def evenly_spaced(items: NDArray, count: int) -> NDArray:
    """Return ``count`` of the items at equal steps, or all if there are fewer."""
    count = min(count, len(items))
    return items[np.arange(count) * len(items) // max(count, 1)]


def even_sample(labels: NDArray[np.intp], total: int, least: int) -> NDArray[np.intp]:
    """Return the rows of about ``total`` images, evenly spaced, and ``least`` or more a class."""
    classes = np.unique(labels)
    each = max(total // len(classes), least)
    picks = [evenly_spaced(np.flatnonzero(labels == label), each) for label in classes]
    return np.sort(np.concatenate(picks))


def linked_groups(count: int, pairs: NDArray) -> NDArray[np.intp]:
    """Number ``count`` images so that those joined by a chain of pairs share a number."""
    from scipy.sparse import coo_array  # slow to import
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(np.intp)


def merged(*groupings: ArrayLike) -> NDArray[np.intp]:
    """Number the images so that those which share a value in any of the arrays share a number.

    The empty string is no value, and joins nothing.
    """
    pairs = []
    for values in map(np.asarray, groupings):
        _, firsts, members = np.unique(values, return_index=True, return_inverse=True)
        links = np.column_stack([firsts[members], np.arange(len(values))])
        pairs.append(links[values != ""] if values.dtype.kind == "U" else links)
    return linked_groups(len(values), np.concatenate(pairs))


def interleaved_folds(labels: NDArray[np.intp], groups: NDArray, count: int) -> NDArray[np.intp]:
    """Give each group, in order, the fold that has the fewest images of its classes so far."""
    _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
    loads = np.zeros((labels.max() + 1, count), int)
    folds = np.empty(len(labels), np.intp)
    for group in np.argsort(firsts):
        inside = np.flatnonzero(members == group)
        folds[inside] = loads[labels[inside]].sum(axis=0).argmin()
        np.add.at(loads, (labels[inside], folds[inside]), 1)
    return folds


def groups_per_class(labels: NDArray[np.intp], groups: NDArray) -> NDArray[np.intp]:
    """Count the different groups in each class."""
    distinct_labels, _ = np.unique([labels, groups], axis=1)
    return np.bincount(distinct_labels)
