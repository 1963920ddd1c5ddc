"""Pictures of evidence and matches, drawn with Pillow so that the commands need no matplotlib."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

_FOR, _AGAINST = (213, 60, 0), (0, 114, 178)
_MARGIN = 8


def overlay(grey: NDArray, scores: NDArray) -> Image.Image:
    """Tint a lightened picture by scores from -1 (blue) to 1 (red), stretched to its size."""
    picture = Image.fromarray((64 + 0.75 * grey).astype(np.uint8)).convert("RGB")
    for sign, colour in (1, _FOR), (-1, _AGAINST):
        opacity = (200 * np.clip(sign * scores, 0, 1)).astype(np.uint8)
        picture.paste(colour, mask=Image.fromarray(opacity).resize(picture.size))
    return picture


def balanced(scores: NDArray) -> NDArray:
    """Scale a map to run from -1 to 1 for `overlay`, without making much of a faint one.

    The two signs are scaled apart, so that a small object shows against wide surroundings.
    """
    above, below = max(scores.max(), 0.5), max(-scores.min(), 0.5)
    return np.where(scores > 0, np.sqrt(scores.clip(min=0) / above), scores / below / 2)


def outlined(picture: Image.Image, corners: NDArray) -> Image.Image:
    """Draw a polygon of (x, y) corners on a picture, with a dot on the first."""
    picture = picture.convert("RGB")
    pen, points = ImageDraw.Draw(picture), [tuple(point) for point in corners.tolist()]
    for colour, width in ("white", 5), (_FOR, 3):
        pen.line([*points, points[0]], colour, width, joint="curve")
    pen.circle(points[0], 6, _FOR, outline="white")
    return picture


def side_by_side(pictures: Sequence[Image.Image]) -> Image.Image:
    """Put pictures in a row, on white."""
    width = sum(picture.width + _MARGIN for picture in pictures) - _MARGIN
    page, left = Image.new("RGB", (width, max(x.height for x in pictures)), "white"), 0
    for picture in pictures:
        page.paste(picture, (left, 0))
        left += picture.width + _MARGIN
    return page


def with_tiles(
    picture: Image.Image, source: NDArray, boxes: Sequence, captions: Sequence[str], side: int
) -> Image.Image:
    """Number some (row, column, size) boxes on a picture, and enlarge them from ``source``."""
    zoom, step = side / max(picture.size), side // max(len(boxes), 6)
    shown = picture.resize((round(zoom * picture.width), round(zoom * picture.height)))
    page = Image.new("RGB", (side, shown.height + step + 3 * _MARGIN), "white")
    margin = (side - shown.width) // 2
    page.paste(shown, (margin, 0))
    pen = ImageDraw.Draw(page)
    write = partial(pen.text, fill="black", font_size=14, stroke_width=2, stroke_fill="white")
    for n, ((row, column, size), caption) in enumerate(zip(boxes, captions)):
        x, y = margin + zoom * column, zoom * row
        pen.rectangle((x - 2, y - 2, x + zoom * size + 2, y + zoom * size + 2), outline="black")
        write((x + zoom * size + 5, max(y - 8, 0)), str(n + 1))
        tile = Image.fromarray(source[row : row + size, column : column + size])
        tile = tile.resize((step - _MARGIN,) * 2, Image.Resampling.NEAREST)
        page.paste(tile, (n * step, shown.height + _MARGIN))
        write((n * step, shown.height + step + 4), f"{n + 1}: {caption}")
    return page
