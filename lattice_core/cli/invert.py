"""``lattice invert``."""

from pathlib import Path

import click

from . import options
from .destinations import check_output


@click.command()
@click.argument("image", type=click.Path(path_type=Path))
@click.option(
    "--words",
    type=click.Choice([32, 128, 512, 2048]),
    help="Quantize to this many visual words first.  [default: no quantization]",
)
@click.option(
    "--method",
    type=click.Choice(["gradient", "average"]),
    default="gradient",
    show_default=True,
    help="Blend the gradients of a small network's patches, or average patches as the paper does.",
)
@options.max_side
@options.output("The picture to write, such as OUT.png.")
def invert(image: Path, words: int | None, method: str, max_side: int | None, output: Path) -> None:
    """Repaint IMAGE from its HOG descriptors, to see what they keep.

    The picture is grey and has the size of IMAGE. Patches are 64 pixels wide, so the loss shows
    best on images of some 500 pixels: try --max-side 512.
    """
    options.picture_format(output)
    check_output(output, "picture", image)
    from .. import inversion
    from ..images import read_image

    picture = inversion.invert(read_image(image, max_side), words, method)
    options.write_picture(picture.round().astype("uint8"), output)
