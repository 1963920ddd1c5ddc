"""``lattice invert``."""

from pathlib import Path
from typing import Any

import click

from . import options
from .destinations import check_output

_FILE = click.Path(dir_okay=False, path_type=Path)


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
@click.option(
    "--from-histogram",
    is_flag=True,
    help="Keep only the counts of the words, and guess their places. Up to about 2.5 megapixels.",
)
@click.option("--codebook", type=_FILE, help="Your own saved codebook, in place of --words.")
@click.option("--inverter", type=_FILE, help="Your own saved inverter. --method sets its blend.")
@click.option("--jigsaw", type=_FILE, help="Your own codebook's jigsaw, for --from-histogram.")
@options.max_side
@options.output("The picture to write, such as OUT.png.")
def invert(
    image: Path,
    words: int | None,
    method: str,
    from_histogram: bool,
    max_side: int | None,
    output: Path,
    **files: Path | None,
) -> None:
    """Repaint IMAGE from its HOG descriptors, to see what they keep.

    The picture is grey and has the size of IMAGE. Patches are 64 pixels wide, so the loss shows
    best on images of some 500 pixels: try --max-side 512.
    """
    options.picture_format(output)
    given = {option: path for option, path in files.items() if path}
    check_output(output, "picture", image, *given.values())
    from lattice_core.images import read_image

    from .. import inversion

    models = {option: _load(option, path) for option, path in given.items()}
    grey = read_image(image, max_side)
    picture = inversion.invert(grey, words, method, from_histogram=from_histogram, **models)
    options.write_picture(picture.round().astype("uint8"), output)


def _load(option: str, path: Path) -> Any:
    from ..inversion import Codebook, Jigsaw
    from ..inversion.inverters import Inverter
    from ..storage import load

    model = load(path)
    kind = {"codebook": Codebook, "inverter": Inverter, "jigsaw": Jigsaw}[option]
    if not isinstance(model, kind):
        raise ValueError(f"{path} holds a {type(model).__name__}, which is no {option}")
    return model
