"""Telling masks from photographs, pairing the two, and reading masks."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

from lattice_core.images import MAX_PIXELS, shape_of
from lattice_core.images.decoding import decode

from .layout import is_container, part_named

_ENDING = re.compile(r"[-_. ](mask|gt|seg|segmentation)([-_ ]?\d+)?$", re.IGNORECASE)
_FOLDER = re.compile(
    r"(.*[-_ ])?(masks|ground[-_ ]?truth.*)|mask|gt|annotations?|labels|trimaps|segmentation.*",
    re.IGNORECASE,
)
_LOSSLESS = {".png", ".gif", ".bmp", ".tif", ".tiff", ".pbm", ".pgm"}
_LABELS = 32  # a map of labels has at most this many values, or else is constant in patches
_UNDECIDED = 255
_SAMPLED = 12  # so many files say whether a folder holds masks


class Masks:
    """The masks of some photographs.

    Parameters
    ----------
    files : dict
        The files of each photograph's masks, under its own. Several add up to one.
    left_out : list of Path
        Every file that was taken for a mask, whether or not its photograph was found.
    """

    def __init__(self, files: Mapping[Path, Sequence[Path]], left_out: Sequence[Path] = ()) -> None:
        self.files, self.left_out = dict(files), list(left_out)

    @cached_property
    def dark_objects(self) -> bool:
        """Whether black marks the object: that is, whether masks are whiter at their borders."""
        files = [own[0] for own in self.files.values()]
        some = [_marked(file) for file in files[:: max(len(files) // 20, 1)]]
        rims = [_rim(x).mean() for x in some]
        return bool(some) and np.mean(rims) > max(0.5, np.mean([x.mean() for x in some]))

    def fitting(self, shapes: Mapping[Path, tuple[int, ...]]) -> tuple["Masks", list[Path]]:
        """Return the masks of these photographs that have their shapes, and the other files."""
        kept, misfits = {}, []
        for photograph in filter(self.files.__contains__, shapes):
            files = self.files[photograph]
            odd = [file for file in files if not _has_shape(file, shapes[photograph])]
            misfits += odd
            if not odd:
                kept[photograph] = files
        return Masks(kept, self.left_out), misfits

    def read(self, photograph: Path) -> NDArray[np.bool_]:
        """Return an array that is True on the object."""
        return np.any([_marked(x) != self.dark_objects for x in self.files[photograph]], axis=0)


def sort_out(files: Sequence[Path], root: Path) -> tuple[list[Path], Masks]:
    """Part the image files below ``root`` into photographs and their masks.

    A mask consists of flat patches, and has a name that says so: it ends in ``_mask``, ``_gt`` or
    ``_seg``, lies in a folder such as ``masks``, or is ``x.png`` beside ``x.jpg``.
    """
    twins, homes = defaultdict(list), defaultdict(list)
    for file in files:
        twins[file.with_suffix("")].append(file)
        homes[file.parent].append(file)

    def holds_masks(home: Path) -> bool:
        some = homes[home][:: len(homes[home]) // _SAMPLED + 1]
        named = any(map(_FOLDER.fullmatch, home.relative_to(root).parts))
        return named and sum(map(_looks_like_mask, some)) > len(some) / 2

    def is_mask(file: Path) -> bool:
        if file.parent in mask_homes or _ENDING.search(file.stem):
            return _looks_like_mask(file)
        others = [x for x in twins[file.with_suffix("")] if x != file]
        if not others or file.suffix.lower() not in _LOSSLESS:
            return False
        return _looks_like_mask(file) and not all(map(_looks_like_mask, others))

    mask_homes = set(filter(holds_masks, homes))
    masks = set(filter(is_mask, files))
    photographs = [file for file in files if file not in masks]
    by_stem, pairs = defaultdict(list), defaultdict(list)
    for file in photographs:
        by_stem[file.stem].append(file)
    for mask in sorted(masks):
        namesakes = by_stem[_ENDING.sub("", mask.stem)] or by_stem[mask.stem]
        if owner := _nearest(mask, namesakes, root):
            pairs[owner].append(mask)
    return photographs, Masks(pairs, sorted(masks))


def _nearest(mask: Path, namesakes: list[Path], root: Path) -> Path | None:
    """Return the photograph that shares the most folders' names with a mask, if one does."""

    def folders(file: Path) -> set[str]:
        return {x for x in file.relative_to(root).parts[:-1] if not is_container(x)}

    def kinship(file: Path) -> tuple[int, bool]:
        tested = any(part_named(x) == "test" for x in folders(file))  # as under ground_truth
        return len(folders(file) & folders(mask)), tested

    ranked = sorted(namesakes, key=kinship)
    tied = len(ranked) > 1 and kinship(ranked[-1]) == kinship(ranked[-2])
    return ranked[-1] if ranked and not tied else None


def _has_shape(file: Path, shape: tuple[int, ...]) -> bool:
    return shape_of(file) == shape or _values(file).shape == shape  # it may be stored sideways


def _values(file: Path) -> NDArray[np.float32]:
    """Read a mask's own numbers, with zero for black: indices, opacity, or the brightest band."""
    decoded = decode(file, MAX_PIXELS)
    values = bands = np.asarray(decoded)
    if isinstance(decoded, Image.Image) and decoded.mode == "P":
        black = np.asarray(decoded.convert("L")) == 0
        values = np.where(black, 0, np.maximum(values, black.any()))
    elif values.ndim == 3:
        has_alpha = values.shape[2] in (2, 4)
        values, alpha = bands[..., : -1 if has_alpha else None].max(axis=2), bands[..., -1]
        if has_alpha and alpha.min() < alpha.max():
            plain = len(np.unique(values[alpha > 0])) <= _LABELS
            values = alpha if plain else values  # the latter is a photograph, cut out
    return values.astype(np.float32)


def _looks_like_mask(file: Path) -> bool:
    try:
        values = _values(file)
    except (OSError, Image.DecompressionBombError):
        return False  # it will be named when it is read as a photograph
    distinct, counts = np.unique(values[::2, ::2], return_counts=True)
    if len(distinct) <= _LABELS:
        return True
    corner = values[:-1, :-1]
    constant = (corner == values[1:, :-1]) & (corner == values[:-1, 1:])
    if (
        file.suffix.lower() in _LOSSLESS
        and constant[corner != distinct[counts.argmax()]].mean() > 0.7
    ):
        return True
    # Compression and smoothing leave specks and thin grey edges, but no grey areas.
    grey = np.minimum(values, values.max() - values) > values.max() / 8
    return grey.mean() < 0.1 and not _thick(grey, 5).any()


def _marked(file: Path) -> NDArray[np.bool_]:
    """Return where a mask is not its background, and not an undecided border either."""
    values = _values(file)
    labels = np.unique(values)
    shaded = len(labels) > _LABELS and labels[-1] >= _UNDECIDED
    if shaded or file.suffix.lower() not in _LOSSLESS:
        return values > values.max() / 10  # JPEG leaves specks in the black
    marked = values > 0
    if labels[0] > 0 and len(labels) > 1:  # with no black, the background is what fills the rim
        marked = values != np.sort(_rim(values))[len(_rim(values)) // 2]
    border = values == _UNDECIDED
    labelled = len(labels) > 2 and labels[-2] < _UNDECIDED / 2
    if labelled and _thick(border, 9).sum() < border.sum() / 4:
        marked &= ~border
    return marked


def _rim(values: NDArray) -> NDArray:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def _thick(inside: NDArray[np.bool_], side: int) -> NDArray[np.bool_]:
    """Return where a square of this side fits inside."""
    for axis in 0, 1:
        windows = sliding_window_view(inside, min(side, inside.shape[axis]), axis)
        inside = np.asarray(windows.all(axis=2))
    return inside
