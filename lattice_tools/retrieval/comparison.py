"""The verdict on two pictures whose words line up: one photograph, two shots, or neither.

Words cannot tell a copy from a look-alike: two parts on one rig share most of theirs, and so do two
pictures with one logo. So the thumbnails are laid over each other and compared.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .blocks import BLOCK, REACH, align
from .sketches import Sketch
from .warping import blurred, displacement, shrunk, zoom_of

#: The kinds of match, from the strongest to the weakest.
KINDS = EXACT, EDITED, RELATED = "exact", "edited", "related"
#: Corners this near, as a share of the sides, lie in the same place.
FRAMING = 0.05
#: No hand holds a camera so still that they lie this near.
UNMOVED = 0.008

_LEAST_BLOCKS = 12  # fewer agree by chance, as at the corners of any two rectangles
_VISIBLE, _BOLD = 0.5, 2.0  # contrasts in grey levels; what is not visible is mere rounding
_AGREES, _DIFFERS = 0.8, 0.65  # correlations
_MOST_ZOOM = 5.0
_MOST_ENLARGED = 1.5  # a picture is compared at no more than this multiple of its own size
_TONES = 9  # a block's brightness is predicted from so many blocks that are about as bright


class Comparison(NamedTuple):
    """How two pictures compare where they overlap."""

    #: From the first thumbnail to the second.
    transform: NDArray[np.float64]
    #: The share of the area that overlaps, in whichever picture that is more.
    overlap: float
    #: The number of blocks whose detail agrees, after a small shift if need be.
    agreeing: int
    #: Their share of the blocks that either agree or differ.
    share: float
    #: The same without shifts.
    share_in_place: float
    #: That share among the blocks of high contrast, which noise and compression leave alone.
    share_of_bold: float
    #: That share in the middle of the overlap or round its rim, wherever it is less.
    share_throughout: float
    #: The share of the whole overlap, flat parts too, in which the detail agrees.
    coverage: float
    #: The median correlation of the blocks that agree, without shifts.
    correlation: float
    #: The typical difference in brightness that no tone curve explains, over its whole spread.
    shading: float
    #: The farthest that a corner of one picture lies from the other's, as a share of the sides.
    displacement: float

    @property
    def score(self) -> float:
        """The strength of the match, from 0 to 1."""
        return self.share * max(self.correlation, 0)

    @property
    def kind(self) -> str | None:
        """`EDITED`, `RELATED` or None. The chapter on copies says what set the thresholds."""
        only_a_logo = self.coverage < 0.2 and self.share_of_bold < 0.9 and self.correlation >= 0.97
        only_an_outline = self.coverage < 0.1 and self.correlation < 0.985
        if self.overlap < 0.3 or only_a_logo or only_an_outline:
            return None
        if self._is_copy or self._is_copy_with_overlay:
            return EDITED
        return RELATED if self._is_other_shot or self._is_noisy_frame else None

    @property
    def _is_copy(self) -> bool:
        """Blur and noise weaken the detail and spare the shading. Colour filters do the reverse."""
        if self.share_in_place < 0.85:
            degraded = self.share_in_place >= 0.4 and self.share_of_bold >= 0.9
            return degraded and self.shading <= 0.035
        if self.displacement < UNMOVED:
            return self.shading <= 0.065 or self.correlation >= 0.97
        # This could also be a second shot from the same spot, in which something has changed.
        if self.share_of_bold < 0.97:
            return self.shading <= 0.015 or self.correlation >= 0.99
        return self.shading <= (0.1 if self.correlation >= 0.99 else 0.04)

    @property
    def _is_copy_with_overlay(self) -> bool:
        """A caption or a watermark hides a part. A shared logo or border is only a part."""
        least = 0.96 if self.shading <= 0.065 else 0.975
        untouched = self.correlation >= (least if self.displacement < UNMOVED else 0.988)
        if self.overlap < 0.7 or self.share_in_place >= 0.85 or not untouched:
            return False
        return self.share_in_place >= 0.7 or self._is_scattered

    @property
    def _is_other_shot(self) -> bool:
        if self.displacement < FRAMING and self.correlation < 0.965:
            # On one rig even different things look alike, so little may change.
            return self.share >= 0.8 and self.shading <= 0.11
        if self.correlation >= 0.965:  # what is this alike in one part only was pasted into both
            one_view = self.overlap >= 0.7 and self._is_scattered
            return self.share >= (0.6 if one_view else 0.85)
        if self.agreeing < 2 * _LEAST_BLOCKS:
            return False
        return self.share >= 0.7 or self.share >= 0.45 and self.shading <= 0.35

    @property
    def _is_noisy_frame(self) -> bool:
        """A camera's noise drowns the faint detail of a plain scene, and nothing else changes."""
        still = self.displacement < UNMOVED and self.shading <= 0.06
        return still and self.correlation < 0.975 and self.share_throughout >= 0.2

    @property
    def _is_scattered(self) -> bool:
        return self.coverage >= 0.25 and self.share_throughout >= 0.3 and self.shading <= 0.5


def compare(first: Sketch, second: Sketch, transform: NDArray) -> Comparison | None:
    """Compare two thumbnails, given a rough transform. Return None if hardly anything agrees."""
    zoom = zoom_of(transform)
    if not 1 / _MOST_ZOOM < zoom < _MOST_ZOOM:
        return None
    common = min(_finest(first), zoom * _finest(second))  # the coarser sets the scale of detail
    fixed, to_first = _shrunk_if_needed(first.thumbnail, common)
    moving, to_second = _shrunk_if_needed(second.thumbnail, common / zoom)
    if min(*fixed.shape, *moving.shape) < 2 * BLOCK:
        return None
    between, overlay, blocks = align(fixed, moving, np.linalg.inv(to_second) @ transform @ to_first)

    visible = blocks.contrast > _VISIBLE
    agrees = visible & blocks.located & (blocks.best > _AGREES)
    agreeing = int(agrees.sum())
    if agreeing < _LEAST_BLOCKS:
        return None
    differs = visible & (blocks.best < _DIFFERS)
    stays = agrees & (blocks.in_place > _AGREES)
    strays = visible & (blocks.in_place < _DIFFERS)
    bold = blocks.contrast > _BOLD
    low, high = blocks.centres.min(axis=0), blocks.centres.max(axis=0)
    middle = np.all(abs(blocks.centres - (low + high) / 2) <= (high - low) / 4, axis=1)

    area = len(visible) * BLOCK**2
    columns, rows = blocks.centres[visible].astype(int).T
    ours, theirs = (blurred(x, 6)[rows, columns] for x in (fixed, overlay))
    return Comparison(
        transform=to_second @ between @ np.linalg.inv(to_first),
        overlap=max(area / _inner(fixed), area * zoom_of(between) ** 2 / _inner(moving)),
        agreeing=agreeing,
        share=_share(agrees, differs),
        share_in_place=_share(stays, strays),
        share_of_bold=_share(stays[bold], strays[bold]),
        share_throughout=min(_share(stays[x], strays[x]) for x in (middle, ~middle)),
        coverage=agreeing / len(visible),
        correlation=float(np.median(blocks.in_place[agrees])),
        shading=min(_unexplained(ours, theirs), _unexplained(theirs, ours)),
        displacement=displacement(fixed.shape, moving.shape, between),
    )


def _share(ayes: NDArray, noes: NDArray) -> float:
    return int(ayes.sum()) / max(int((ayes | noes).sum()), 1)


def _finest(sketch: Sketch) -> float:
    """Return the zoom beyond which a thumbnail holds no more detail."""
    return min(1, _MOST_ENLARGED * sketch.shape[0] / sketch.thumbnail.shape[0])


def _shrunk_if_needed(thumbnail: NDArray, zoom: float) -> tuple[NDArray, NDArray]:
    return shrunk(thumbnail, zoom if zoom < 0.8 else 1)


def _inner(picture: NDArray) -> int:
    return (picture.shape[0] - 2 * REACH) * (picture.shape[1] - 2 * REACH)


def _unexplained(before: NDArray, after: NDArray) -> float:
    """Fit a tone curve by a running median, and return `Comparison.shading`."""
    ordered = after[np.argsort(before, kind="stable")]
    neighbours = np.sort(sliding_window_view(ordered, _TONES))
    errors = np.sort(abs(ordered[_TONES // 2 : -(_TONES // 2)] - neighbours[:, _TONES // 2]))
    return float(errors[int(0.7 * len(errors))] / (after.std() + 1))
