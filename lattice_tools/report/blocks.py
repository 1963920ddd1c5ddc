"""Pieces of the report in HTML. ``templates/report.html`` has the markup, and escapes all text."""

from collections.abc import Iterable, Mapping, Sequence
from io import BytesIO
from typing import Any

from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from .._base import outputs
from .._base.html import data_url, render

_NAMES = 300  # the most files that a finding lists on the page
_TINY = 24  # the pixels of a picture no larger than this are the point, so they stay sharp
_GAP, _LEAST_WIDTH = 3, 110  # pixels between a card's pictures, and for its caption


def emit(*pieces: str, plain: str = "<a part of the report>") -> None:
    """Show pieces as one output. A dollar in a name must not start a formula in JupyterLab."""
    html = render("report", "without_formulas", pieces)
    outputs.show(*(x.encode("utf-8", "replace").decode() for x in (html, plain)))


def page(command: str, title: str, pieces: Iterable[str]) -> str:
    """Return a whole page of some pieces of HTML. It names the command that wrote it."""
    return render("report", "page", command, title, pieces)


def sections(by_title: Mapping[str, str]) -> str:
    """Return a line of contents, and each section's HTML under its title."""
    return render("report", "sections", by_title)


def folded(title: str, pieces: Iterable[str]) -> str:
    """Return pieces of HTML that show only when their title is clicked."""
    return render("report", "folded", title, pieces)


def text(words: str) -> str:
    """Return a paragraph."""
    return render("report", "text", words)


def heading(words: str) -> str:
    """Return a heading within a section."""
    return render("report", "heading", words)


def finding(severity: str, words: str, advice: str, names: Sequence[str]) -> str:
    """Return one finding, with what to do and a folded list of its files."""
    names_them_all = len(names) <= 3 and all(name in words for name in names)
    listed = [] if names_them_all else names
    return render("report", "finding", severity, words, advice, listed, _NAMES)


def table(header: Sequence[Any], rows: Iterable[Sequence[Any]], shades: Any = None) -> str:
    """Return a table that scrolls sideways past its first column.

    ``shades``, from 0 to 1, tint its last columns, whose headings then stand upright.
    """
    plain = len(header) - (0 if shades is None else len(shades[0]))
    return render("report", "table", header, rows, plain, shades)


def card(pictures: Sequence[Image.Image | NDArray], caption: str, side: int = 150) -> str:
    """Return pictures side by side, each fitted into a square, above a caption."""
    images = [_fitted(picture, side) for picture in pictures]
    width = sum(own_width + _GAP for _, own_width in images)
    return render("report", "card", images, caption, max(width, _LEAST_WIDTH))


def chart(figure: Figure, description: str) -> str:
    """Return a matplotlib figure."""
    file = BytesIO()
    figure.savefig(file, format="png", dpi=150)
    source = data_url(Image.open(file), "PNG")
    return render("report", "chart", source, description, round(100 * figure.get_figwidth()))


def _fitted(picture: Image.Image | NDArray, side: int) -> tuple[str, int]:
    """Return a picture's address, and its width on the page. It keeps half as many pixels again."""
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    zoom = side / max(image.size)
    width, height = (max(round(zoom * length), 1) for length in image.size)
    method = Image.Resampling.NEAREST if max(image.size) <= _TINY else Image.Resampling.LANCZOS
    image = image.resize((3 * width // 2, 3 * height // 2), method)
    return data_url(image.convert("RGB"), "JPEG", quality=80), width
