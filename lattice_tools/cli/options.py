"""Options and output that several commands share."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lattice_core._base.atomic import replacing

from ..folders.files import OWN_MARK

_PICTURES = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".tif": "TIFF", ".tiff": "TIFF"}
_PICTURES |= {".webp": "WEBP", ".bmp": "BMP"}
_CONFLICTS = {
    ("--paper", "--rotate"): "the paper's words have neighbours",
    ("--paper", "--place"): "the paper's words are counted in one bag",
    ("--paper", "--direction"): "the paper's words always keep their direction",
    ("--paper", "--no-direction"): "the paper's words always keep their direction",
    ("--rotate", "--place"): "a turn moves every word",
    ("--rotate", "--direction"): "a turn changes every direction",
    ("--quick", "--probe"): "the probe classifies",
}

folder = click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
skip_bad = click.option(
    "--skip-bad", is_flag=True, help="Name the images that cannot be used, then carry on."
)
background = click.option("--background", metavar="CLASS", help="The class that shows no object.")
rotate = click.option(
    "--rotate", is_flag=True, help="Count quarter turns as the same: the pictures have no way up."
)
colour = click.option(
    "--colour/--no-colour", default=True, help="Use colour where it helps.  [default: use it]"
)
place = click.option(
    "--place/--no-place",
    default=None,
    help="Does it count where in the picture something lies?  [default: cross-validated]",
)
direction = click.option(
    "--direction/--no-direction",
    default=None,
    help="Does it count which way something faces?  [default: cross-validated]",
)
resize = click.option(
    "--resize/--no-resize",
    default=None,
    help="Does a larger file show the same view in finer pixels (resize), or a wider view?",
)
max_side = click.option(
    "--max-side",
    type=click.IntRange(17),
    metavar="PIXELS",
    help="Shrink larger images until their longer side is this long.",
)
threads = click.option(
    "--threads",
    type=click.IntRange(1),
    metavar="N",
    help="Threads to use.  [default: LATTICE_THREADS, or all cores]",
)
scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Work on this Dask cluster. Its workers must see the images under the same paths.",
)


def layout(command: Any) -> Any:
    """Add the options that say where a folder's labels and groups are."""
    labels = click.option(
        "--labels",
        metavar="FILE",
        type=click.Path(exists=True, path_type=Path),
        help="Where the classes are: a table, a report's images.csv, a file or folder of "
        "annotations, or FOLDER itself for its subfolders.  [default: all that agree]",
    )
    column = click.option(
        "--label-column", metavar="COLUMN", help="The name or number of its column of classes."
    )
    group_by = click.option(
        "--group-by",
        metavar="PATTERN_OR_COLUMN",
        help="Keep together the images that share this column, or this regular expression's match "
        "in their names, such as '^C[0-9]+'.",
    )
    return labels(column(group_by(command)))


def classifier(command: Any) -> Any:
    """Add the options that set up a new classifier."""
    for option in reversed([background, rotate, colour, place, direction, resize, max_side]):
        command = option(command)
    return command


def refuse_conflicts() -> None:
    """Stop if the running command has two options that contradict each other."""
    values = click.get_current_context().params.items()
    flags = {f"--{name}" if x else f"--no-{name}" for name, x in values if isinstance(x, bool)}
    for (first, second), reason in _CONFLICTS.items():
        if first in flags and second in flags:
            raise click.UsageError(f"{second} does not go with {first}: {reason}")


def output(help: str, required: bool = True) -> Callable[[Any], Any]:
    """Return the option ``-o``."""
    kind = click.Path(dir_okay=False, path_type=Path)
    return click.option("-o", "--output", type=kind, required=required, help=help)


def write_result(content: str | bytes) -> None:
    """Write to standard output, text as UTF-8, and name it if that fails."""
    if isinstance(content, str):
        content = content.encode("utf-8", "surrogateescape")
    # Past the buffer, since Python would try a failed write again as it exits.
    stream, rest = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer), memoryview(content)
    try:
        while rest:  # the stream takes what fits, and fails only on the next write
            rest = rest[stream.write(rest) or 0 :]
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
        file.seek(0, os.SEEK_END)
        file.write(OWN_MARK)
