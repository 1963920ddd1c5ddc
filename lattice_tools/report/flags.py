"""The single images that deserve a look, and why."""

import numpy as np
from numpy.typing import NDArray

from ..retrieval import EDITED, EXACT, RELATED
from ..retrieval.looks import Familiar
from .collection import Collection
from .validation import CrossValidation

_DARK = 0.25  # of the brightness that the highlights of a typical classmate reach
_BLURRED = -0.9  # the sharpness of a photograph that was blurred by about a pixel
_OUTLYING = 3  # robust standard deviations
_UNUSUAL = 1.25  # the strangeness of an unusual picture, where 1 is merely unfamiliar
_SIGMAS_PER_MAD = 1.48  # of a normal distribution, whose median absolute deviation is the MAD
_LEAST_SHORTFALL = 0.5  # a blurred picture is at least this much less sharp than its class
_SURE = 0.6  # a doubtful label's rival has more than this probability,
_OUTVOTED = 0.1  # and the label itself has less than this share of the rival's
_LEAST = 8  # images, for any to be outlying


def flags(data: Collection, validation: CrossValidation) -> dict[str, NDArray[np.intp]]:
    """Return the rows of the images under each flag that any has."""
    exact, edited, related = map(data.links.groups, (EXACT, EDITED, RELATED))
    labelled = data.labels >= 0
    distinct, _ = np.unique([edited[labelled], data.labels[labelled]], axis=1)
    conflicting = np.flatnonzero(np.bincount(distinct) > 1)
    marked = {
        "leaked": data.leaked,
        "exact_copy": _size(exact) > 1,
        "edited_copy": _size(edited) > _size(exact),
        "related_shot": _size(related) > _size(edited),
        "copy_with_other_label": labelled & np.isin(edited, conflicting) & ~data.blank,
        "blank": data.blank,
        **_outlying(data),
        "unlabelled": ~labelled,
    }
    found = {name: np.flatnonzero(x) for name, x in marked.items()}
    found["doubtful_label"] = _doubtful(validation)
    return {name: rows for name, rows in found.items() if len(rows)}


def _size(groups: NDArray) -> NDArray:
    return np.bincount(groups)[groups]


def _outlying(data: Collection) -> dict[str, NDArray[np.bool_]]:
    """Judge by each class's own standard, since all of its pictures may be dark or soft."""
    usable = ~data.blank
    if usable.sum() < _LEAST:
        return {}
    highlights = np.array([x.highlights for x in data.measures])
    sharpness = np.array([x.edge_sharpness for x in data.measures])
    shortfall = _typical(sharpness, data.labels) - sharpness
    spread = _SIGMAS_PER_MAD * np.median(abs(shortfall[usable]))
    dark = usable & (highlights < _DARK * _typical(highlights, data.labels))
    blurred = (
        usable & (sharpness < _BLURRED) & (shortfall > max(_LEAST_SHORTFALL, _OUTLYING * spread))
    )
    looks = np.array([x.look for x in data.traits])
    strangeness = Familiar.strangeness_within(looks, data.copies)
    unusual = usable & ~dark & ~blurred & (strangeness > _UNUSUAL)
    return {"dark": dark, "blurred": blurred, "unusual": unusual}


def _typical(values: NDArray, labels: NDArray) -> NDArray:
    """Return for each image the median value of its class."""
    classes, members = np.unique(labels, return_inverse=True)
    return np.array([np.median(values[labels == label]) for label in classes])[members]


def _doubtful(validation: CrossValidation) -> NDArray[np.intp]:
    """Return the confident mistakes, worst first. A classifier that only guesses has none."""
    result = validation.result
    if result is None or result.balanced.low <= 100 / len(result.by_class):
        return np.empty(0, np.intp)
    beliefs = result.scores[result.mistakes]
    given = beliefs[np.arange(len(beliefs)), result.truth[result.mistakes]]
    rival = beliefs.max(axis=1)
    sure = (rival > _SURE) & (given < _OUTVOTED * rival)
    return validation.tested[result.mistakes[sure]]
