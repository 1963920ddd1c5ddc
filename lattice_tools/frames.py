"""The frames of an animation or a stack that the library's one picture of a file leaves out."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from PIL import Image

from lattice_core.images import MAX_PIXELS
from lattice_core.images.decoding import FORMATS, TIFF_MARKS, opened

_ANIMATED = "GIF", "PNG", "WEBP", "AVIF"  # a JPEG's further frames are previews and depth maps


def later_frames(path: Path) -> Iterator[bytes]:
    """Yield the pixels of each frame or page after the first, thumbnails aside.

    If one is damaged or too large, a hash of the file stands for the rest. Its first frame is
    still a usable picture.
    """
    try:
        with opened(path) as file:
            is_tiff = file.peek(4).startswith(TIFF_MARKS)
            yield from _later_pages(file) if is_tiff else _rest_of_animation(file)
    except (OSError, ValueError, Image.DecompressionBombError):
        with path.open("rb") as whole:
            yield hashlib.file_digest(whole, "sha256").digest()


def _rest_of_animation(file: BinaryIO) -> Iterator[bytes]:
    picture = Image.open(file, formats=FORMATS)
    if picture.format in _ANIMATED:
        for number in range(1, getattr(picture, "n_frames", 1)):
            picture.seek(number)
            yield picture.convert("RGBA").tobytes()


def _later_pages(file: BinaryIO) -> Iterator[bytes]:
    from lattice_core.images.tiff import main_series, read_plane, shown_planes

    main = main_series(file, MAX_PIXELS)
    for series in main.parent.series:
        page = series.keyframe
        if page.is_reduced:
            continue
        if page.imagelength * page.imagewidth > MAX_PIXELS:
            raise Image.DecompressionBombError
        shown = shown_planes(series) if series is main else ()
        for number in range(series.size // page.size):
            # The metadata of an interrupted recording counts pages that were never written.
            if number not in shown and (series.is_truncated or series[number] is not None):
                yield read_plane(series, number).tobytes()
