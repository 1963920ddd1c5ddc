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
    sketch: Sketch, links: list[Link], sketches: Sequence[Sketch], crowded: bool
) -> list[Verdict]:
    """Judge a picture's matches as thumbnails, and then at a resolution that shows small print.

    If its framing is ``crowded``, any difference settles the matter, and spares reading the files.
    """
    own, others = Views(sketch), [Views(sketches[link.other]) for link in links]
    overlays = [
        Overlay.of_coarser(own.coarse, other.coarse, link.transform)
        for other, link in zip(others, links)
    ]
    found = [
        _verdict(sketch, overlay, overlays) if link.kind == EDITED else Verdict.OTHER
        for overlay, link in zip(overlays, links)
    ]
    unsettled = [Verdict.SAME] if crowded else [Verdict.SAME, Verdict.MARKED]
    closer = [n for n, other in enumerate(others) if found[n] in unsettled and other.is_enlargeable]
    if own.is_enlargeable:
        for n in closer:
            overlays[n] = Overlay.of_coarser(own.fine, others[n].fine, overlays[n].transform)
        for n in closer:
            found[n] = _verdict(sketch, overlays[n], overlays)
    return found


def is_mostly_blank(sketch: Sketch) -> bool:
    """Say whether a picture is drawn or printed on a plain ground."""
    pixels = sketch.thumbnail[::2, ::2]
    return bool(np.mean(abs(pixels - np.median(pixels)) <= _PAPER) > 0.5)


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
