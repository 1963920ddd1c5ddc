"""A closer look at one picture's matches, in which the others show what is no evidence."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from lattice_core.images import resize

from .comparison import EDITED
from .differences import Overlay
from .search import Link
from .sketches import Sketch
from .views import Views

_WITNESSES = 3  # fewer other matches may all differ in one place by chance
_SHARED = 0.75  # a copy has this share of what sets its photograph apart
_PAPER = 4  # grey levels by which a plain ground may vary


class Verdict(IntEnum):
    """What the pixels say of two pictures that mostly agree."""

    #: They differ nowhere, or they agree where all the other matches differ.
    SAME = 0
    #: They differ, as a caption, a watermark or added noise could make them.
    MARKED = 1
    #: They are two pictures.
    OTHER = 2


def verdicts(
    sketches: Sequence[Sketch], all_links: Sequence[list[Link]], number: int, thorough: bool
) -> list[Verdict]:
    """Judge one picture's matches as thumbnails, and then at a resolution that shows small print.

    Unless the look is ``thorough``, any difference in the thumbnails spares reading the files.
    """
    sketch, links = sketches[number], all_links[number]
    own, others = Views(sketch), [Views(sketches[link.other]) for link in links]
    overlays = [
        Overlay.of_coarser(own.coarse, other.coarse, link.transform)
        for other, link in zip(others, links)
    ]
    found = [_verdict(sketch, overlay, overlays) for overlay in overlays]
    unsettled = [Verdict.SAME, Verdict.MARKED] if thorough else [Verdict.SAME]
    closer = [
        n
        for n, link in enumerate(links)
        if link.kind == EDITED and found[n] in unsettled
        if own.is_enlargeable and others[n].is_enlargeable
    ]
    for n in closer:
        overlays[n] = Overlay.of_coarser(own.fine, others[n].fine, overlays[n].transform)
    for n in closer:
        found[n] = _verdict(sketch, overlays[n], overlays)
    return found


def is_mostly_blank(sketch: Sketch) -> bool:
    """Say whether a picture is drawn or printed on a plain, light ground."""
    pixels = sketch.thumbnail[::4, ::4]
    ground = np.median(pixels)
    return bool(ground > 127 and np.mean(abs(pixels - ground) <= _PAPER) > 0.5)


def _verdict(sketch: Sketch, match: Overlay, matches: list[Overlay]) -> Verdict:
    if match.has_separate_noise:
        return Verdict.MARKED
    if not match.differs.any():
        return Verdict.SAME
    witnesses = [x for x in matches if x is not match and x.differs.any()]
    if len(witnesses) >= _WITNESSES and _shares_the_rest(match, witnesses, sketch.thumbnail.shape):
        return Verdict.SAME
    return Verdict.OTHER if is_mostly_blank(sketch) and match.has_separate_ink else Verdict.MARKED


def _shares_the_rest(match: Overlay, witnesses: list[Overlay], shape: tuple[int, ...]) -> bool:
    """Say whether a match has what all the witnesses lack, and that outweighs its own marks."""

    def on_grid(marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return resize(marked.astype(np.float32), shape, "box") > 0

    distinctive = np.all([on_grid(x.differs) for x in witnesses], axis=0)
    marks = on_grid(match.differs)
    shared = np.sum(distinctive & on_grid(match.inside) & ~marks)
    return bool(shared > max(_SHARED * distinctive.sum(), marks.sum() / 2))
