"""``lattice locate``."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lattice_core._base.atomic import replacing

from ..folders import is_image
from ..folders.files import OWN_MARK
from . import options
from .destinations import check_outputs
from .models import files_in, on_bad_file, open_model

if TYPE_CHECKING:
    from ..estimators import Scorer
    from ..preparation import Prepared

_UNFAMILIAR = ". It is unlike all training images, so this means little"


@click.command()
@click.argument("model")
@options.paths
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    required=True,
    help="The picture to write, such as map.png. For several images, a folder.",
)
@click.option("--label", metavar="CLASS", help="The class to look for.")
@click.option("--values", is_flag=True, help="Also write each map's numbers, as a .npy file.")
@click.option(
    "--mask", is_flag=True, help="Also write a mask that is white where a map is above 0."
)
@options.resize
@options.max_side
@options.skip_bad
@options.threads
def locate(
    model: str,
    paths: Sequence[str],
    output: Path,
    label: str | None,
    values: bool,
    mask: bool,
    skip_bad: bool,
    threads: int | None,
    **settings: Any,
) -> None:
    """Draw images red where they speak for a class, and blue where they speak against.

    MODEL is a file from `lattice train`, or one of bike, car and person. Without --label, it shows
    the likeliest class that is not the background. For each image it prints the class's
    probability, as `lattice predict` gives it, and the share of the picture that the map gives to
    the class. Both can be compared between images.

    \b
    Examples:
      lattice locate bike street.jpg -o map.png
      lattice locate bike holiday/ -o maps --mask
    """
    import numpy as np

    from lattice_core.runner import Threads

    from ..drawing import balanced, overlay
    from ..preparation import Prepared

    scorer = open_model(model, maps=True, **settings)
    classes = {str(name): name for name in scorer.classes.tolist()}
    if label is not None and label not in classes:
        raise ValueError(f"{model} has no class {label!r}; it has {', '.join(classes)}")
    pictures = _pictures(paths, output)
    files = list(pictures)
    kinds = {}
    for picture in pictures.values():
        kinds[picture] = "picture"
        if mask:
            kinds[_mask_of(picture)] = "picture"
        if values:
            kinds[picture.with_suffix(".npy")] = "NumPy array"
    if output not in kinds:  # a folder that is still to be made holds nothing to protect
        kinds = {x: kind for x, kind in kinds.items() if os.path.isdir(os.path.realpath(x.parent))}
    check_outputs(kinds, [*files, model])

    def draw(row: int, image: Prepared) -> str:
        chosen = scorer.sought(image) if label is None else classes[label]
        scores, picture = scorer.likelihood_map(image, chosen), pictures[files[row]]
        whole = image if image.shape == scores.shape else Prepared(files[row])
        tinted = overlay(whole.grey, balanced(scores))
        picture.parent.mkdir(parents=True, exist_ok=True)
        options.write_picture(np.asarray(tinted), picture)
        if mask:
            options.write_picture(np.uint8(255) * (scores > 0), _mask_of(picture))
        if values:
            with replacing(picture.with_suffix(".npy")) as target:
                np.save(target, scores)
                target.write(OWN_MARK)
        covered = f"red for {chosen} on {np.mean(scores > 0):.1%} of the picture"
        line = f"Wrote {picture}: {covered}, {_belief(scorer, image, chosen)}"
        return line + _UNFAMILIAR * scorer.is_unfamiliar(image)

    skip = on_bad_file(skip_bad, files, scorer.reader.prepare, threads)
    for _, line in scorer.map(draw, files, Threads(threads), skip):
        click.echo(line, err=True)


def _belief(scorer: "Scorer", image: "Prepared", label: Any) -> str:
    """Give a class's probability, or its score if the model has no probabilities."""
    from ..estimators.scorer import Answers

    answers, index = Answers.of({0: scorer.score(image)}), scorer.classes.tolist().index(label)
    if answers.probabilities is not None:
        return f"probability {answers.probabilities[0, index]:.3f}"
    svm, sign = scorer.heads[0].svm_of(index)
    return f"score {sign * answers.scores[0, svm]:+.3f}"


def _pictures(paths: Sequence[str], output: Path) -> dict[Any, Path]:
    """Name the map of each image. Those from a folder keep their subfolders."""
    if len(paths) == 1 and not os.path.isdir(paths[0]) and not output.is_dir():
        options.picture_format(output)
        return {paths[0]: output}
    if is_image(output) and not output.is_dir() or output.is_file():
        raise ValueError(f"{output}: the maps of several images go into a folder; name one")
    owners: dict[Path, Any] = {}
    for path in paths:
        for file in files_in([path]):
            name = file.relative_to(path) if os.path.isdir(path) else Path(Path(file).name)
            picture = output / name.with_name(f"{name.stem}_map.png")
            if owners.setdefault(picture, file) != file:
                raise ValueError(f"{owners[picture]} and {file} would both be mapped to {picture}")
    return {file: picture for picture, file in owners.items()}


def _mask_of(picture: Path) -> Path:
    return picture.with_name(f"{picture.stem}_mask.png")
