"""Which files of one photograph to keep, so that nothing that any of them shows is lost."""

import os
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from .differences import Overlay
from .sketches import Sketch
from .views import Views
from .warping import blurred, scaling, warped, zoom_of

_RIVALS = 8  # a picture is compared with at most so many that are kept, and else is kept too
_NEARLY = 0.9  # so large a share of a resolution is as good as all of it
_LEAST_BORDER = 0.04  # of the area; a thinner one cannot be told from a slight crop
_TINT = 14.0  # the error that compression leaves in a colour, in levels of 255
_COLOUR_BLURS = 12  # JPEG keeps colour at a far lower resolution than brightness
_MOST_SATURATION = 2.0  # an edit may multiply the strength of all colours by this much


def stored_bytes(paths: Iterable[str | os.PathLike]) -> list[int]:
    """Return the size of each file. A symbolic link has none, so its target is the one kept."""
    return [0 if os.path.islink(path) else os.path.getsize(path) for path in paths]


def kept(sketches: Sequence[Sketch], placements: Sequence[NDArray]) -> list[int]:
    """Return the places of those pictures of one photograph that no other kept one holds.

    The pictures come with the most pixels first. A placement is the transform from a common frame
    to a picture's thumbnail.
    """
    keepers: dict[int, Views] = {}
    seen = set()
    for number, sketch in enumerate(sketches):
        if sketch.identity in seen:
            continue
        seen.add(sketch.identity)
        own, from_own = Views(sketch), np.linalg.inv(placements[number])
        rivals = {n: (keepers[n], placements[n] @ from_own) for n in list(keepers)[:_RIVALS]}
        holder = next((n for n, (x, to) in rivals.items() if holds(x, own, to)), None)
        if holder is None or _has_border(rivals[holder][0].sketch, sketch, rivals[holder][1]):
            held = [n for n, (x, to) in rivals.items() if holds(own, x, np.linalg.inv(to))]
            for n in held:
                del keepers[n]
            if holder is None or held:
                keepers[number] = own if len(keepers) < _RIVALS else Views(sketch)
    return list(keepers)


def holds(holder: Views, other: Views, transform: NDArray) -> bool:
    """Say whether a picture shows all that another does: its whole view, its detail and its colour.

    The transform is from the other's thumbnail to the holder's.
    """
    rough = Overlay.of_coarser(other.coarse, holder.coarse, transform)
    if not rough.is_covered or not _has_colours(holder, other, rough):
        return False
    if holder.has_more_frames or other.has_more_frames:
        return False
    if _resolution(holder.sketch, other.sketch, rough.transform) >= _NEARLY:
        overlay = Overlay.of_coarser(other.fine, holder.fine, rough.transform)
    elif other.fine.grey.shape == other.sketch.shape:  # the other may be a mere enlargement
        overlay = Overlay(other.fine, holder.fine, rough.transform)
    else:
        return False
    return overlay.is_covered and bool(overlay.errors.max() <= 1)


def agree_everywhere(one: Sketch, other: Sketch, transform: NDArray) -> bool:
    """Say whether two pictures have the same view, and neither adds anything but quality."""
    first, second, back = Views(one), Views(other), np.linalg.inv(transform)
    directions = (first, second, transform), (second, first, back)
    if not all(Overlay.of_coarser(x.coarse, y.coarse, to).is_covered for x, y, to in directions):
        return False
    return any(holds(y, x, to) for x, y, to in directions)


def _resolution(holder: Sketch, other: Sketch, transform: NDArray) -> float:
    """Return how many of the holder's own pixels span one of the other's."""
    to_thumbnail = scaling(other.shape, other.thumbnail.shape)
    return zoom_of(scaling(holder.thumbnail.shape, holder.shape) @ transform @ to_thumbnail)


def _has_border(holder: Sketch, other: Sketch, transform: NDArray) -> bool:
    """Say whether the holder has more pixels only because it reaches further out."""
    as_fine = _resolution(holder, other, transform) <= 1 / _NEARLY
    return as_fine and bool(np.prod(other.shape) < (1 - _LEAST_BORDER) * np.prod(holder.shape))


def _has_colours(holder: Views, other: Views, overlay: Overlay) -> bool:
    """Say whether the other's colours are the holder's, though they may be fainter or stronger."""
    shape = other.sketch.thumbnail.shape
    laid_over = [warped(x, overlay.transform, shape) for x in holder.chroma]
    ours = np.stack([blurred(x, _COLOUR_BLURS) for x in laid_over])
    theirs = np.stack([blurred(x, _COLOUR_BLURS) for x in other.chroma])
    inside = warped(overlay.inside.astype(np.float32), scaling(shape, overlay.inside.shape), shape)
    ours, theirs = ours[:, inside > 0.5], theirs[:, inside > 0.5]
    gain = np.clip(np.sum(ours * theirs) / (np.sum(ours**2) + 1), 0, _MOST_SATURATION)
    errors = np.hypot(*(theirs - gain * ours))
    return bool(np.all(errors <= _TINT + gain * np.hypot(*ours) / 2))
