"""The single images that deserve a look, and why."""

import numpy as np
from numpy.typing import NDArray

from ..retrieval import EDITED, EXACT, RELATED
from ..retrieval.looks import Familiar
from .collection import Collection, group_sizes
from .validation import CrossValidation

_DARK = 0.25  # of the brightness that the highlights of a typical classmate reach
_BLURRED = -0.9  # the sharpness of a photograph that was blurred by about a pixel
_OUTLYING = 3  # robust standard deviations
_UNUSUAL = 1.25  # the strangeness of an unusual picture, where 1 is merely unfamiliar
_SIGMAS_PER_MAD = 1.48  # of a normal distribution, whose median absolute deviation is the MAD
_LEAST_SHORTFALL = 0.5  # a blurred picture is at least this much less sharp than its class
_LEAST = 8  # images, for any to be outlying


def flags(data: Collection, validation: CrossValidation) -> dict[str, NDArray[np.intp]]:
    """Return the rows of the images under each flag that any has."""
    exact, edited, related = (group_sizes(data.links.groups(x)) for x in (EXACT, EDITED, RELATED))
    differing = _with_several_labels(data, data.copies)
    contradicting = _with_several_labels(data, data.agreeing) if differing.any() else differing
    marked = {
        "leaked": data.leaked | data.leaked_into_validation,
        "exact_copy": exact > 1,
        "edited_copy": edited > exact,
        "related_shot": related > edited,
        "copy_with_other_label": contradicting,
        "variant_with_other_label": differing & ~contradicting,
        "blank": data.blank,
        **_outlying(data),
        "unlabelled": data.labels < 0,
    }
    found = {name: np.flatnonzero(x) for name, x in marked.items()}
    if check := validation.label_check:
        found["doubtful_label"] = check.rows[check.doubtful]
    return {name: rows for name, rows in found.items() if len(rows)}


def _with_several_labels(data: Collection, groups: NDArray) -> NDArray[np.bool_]:
    labelled = (data.labels >= 0) & ~data.blank
    distinct, _ = np.unique([groups[labelled], data.labels[labelled]], axis=1)
    return labelled & np.isin(groups, np.flatnonzero(np.bincount(distinct) > 1))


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
