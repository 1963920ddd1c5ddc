"""Options and output that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from .._base.atomic import replacing

_PICTURES = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".tif": "TIFF", ".tiff": "TIFF"}
_PICTURES |= {".webp": "WEBP", ".bmp": "BMP"}

max_side = click.option(
    "--max-side",
    type=click.IntRange(17),
    metavar="PIXELS",
    help="Shrink larger images until their longer side is this long.",
)
threads = click.option(
    "--threads", type=click.IntRange(1), metavar="N", help="Threads to use.  [default: all cores]"
)
scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Work on this Dask cluster. Its workers must see the images under the same paths.",
)


def output(help: str) -> Callable[[Any], Any]:
    """Return the option ``-o``."""
    kind = click.Path(dir_okay=False, path_type=Path)
    return click.option("-o", "--output", type=kind, required=True, help=help)


def write_result(content: bytes) -> None:
    """Write to standard output, and name it if that fails."""
    try:
        click.echo(content, nl=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, "standard output") from None


def picture_format(path: Path) -> str:
    """Return Pillow's name for the format that a file's extension asks for."""
    if path.suffix.lower() not in _PICTURES:
        raise ValueError(f"{path}: a picture's name must end in one of {', '.join(_PICTURES)}")
    return _PICTURES[path.suffix.lower()]


def write_picture(pixels: Any, path: Path) -> None:
    """Write a grey or RGB array of uint8, whole or not at all."""
    from PIL import Image

    with replacing(path) as file:
        Image.fromarray(pixels).save(file, picture_format(path))
