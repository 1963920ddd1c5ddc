"""``lattice train``, ``predict`` and ``locate``."""

import csv
import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import lattice_core as lc

from .._base.csvtext import as_text
from ..folders import class_folders, image_files, is_image
from . import explain, options
from .destinations import check_output

_FOR, _AGAINST = (213, 60, 0), (0, 114, 178)
_LARGE = 2_000_000  # pixels

_skip_bad = click.option(
    "--skip-bad", is_flag=True, help="Name the images that cannot be used, then carry on."
)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@options.output("The model file to write, such as pets.lattice.")
@options.max_side
@_skip_bad
@options.threads
@options.scheduler
def train(folder: Path, output: Path, skip_bad: bool, **settings: Any) -> None:
    """Learn a classifier from FOLDER, which has one subfolder of images for each class.

    Every file is checked before the work starts. The model remembers --max-side. Patches are at
    most about 100 pixels wide, so camera pictures want about --max-side 640.

    \b
    Example:
      lattice train pets -o pets.lattice --max-side 640
    """
    if is_image(output):
        raise ValueError(f"{output} names an image, not a model; try {output.stem}.lattice")
    check_output(output, "model")
    classes = class_folders(folder)
    label_of = {path: name for name, paths in classes.items() for path in paths}
    model = lc.LatticeClassifier(**settings)
    paths = _usable(list(label_of), model, skip_bad)
    labels = [label_of[path] for path in paths]
    for name in classes:
        if name not in labels:
            raise ValueError(f"{folder / name}: this class has no usable image")
    sizes = ", ".join(f"{name} ({labels.count(name)})" for name in classes)
    click.echo(f"Training on {len(paths)} images: {sizes}", err=True)
    lc.save(model.fit(paths, labels), output)
    click.echo(f"Wrote {output}", err=True)


@click.command()
@click.argument("model")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@options.max_side
@_skip_bad
@options.threads
@options.scheduler
def predict(model: str, paths: Sequence[str], skip_bad: bool, **settings: Any) -> None:
    """Classify images, or folders of them. Writes CSV: path, label, score.

    MODEL is a file from `lattice train`, or one of bike, car and person. With two classes the
    score is positive for the class that sorts last and negative for the other. With more it is
    the winning class's score. It is not a probability.

    \b
    Example:
      lattice predict bike holiday/ --max-side 640 > bikes.csv
    """
    files = [
        file for path in paths for file in (image_files(path) if os.path.isdir(path) else [path])
    ]
    classifier = _open(model, **settings)
    files = _usable(files, classifier, skip_bad)
    scores = classifier.decision_function(files)
    winners = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["path", "label", "score"])
    for file, winner, score in zip(files, winners, scores):
        label = as_text(str(classifier.classes_[winner]))
        writer.writerow([as_text(str(file), guard="./"), label, f"{score.max():.6f}"])
    options.write_result(text.getvalue().encode("utf-8", "surrogateescape"))


@click.command()
@click.argument("model")
@click.argument("image", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.output("The picture to write, such as map.png.")
@click.option("--label", metavar="CLASS", help="The class to look for.")
@options.max_side
def locate(model: str, image: Path, output: Path, label: str | None, max_side: int | None) -> None:
    """Draw IMAGE red where it speaks for a class, and blue where it speaks against.

    MODEL is a file from `lattice train`, or one of bike, car and person. Without --label, a model
    of two classes shows the one that is not background, and others the predicted class. The
    colours are scaled to each image's strongest evidence, whose value is printed.

    \b
    Example:
      lattice locate bike street.jpg -o map.png --max-side 640
    """
    options.picture_format(output)
    check_output(output, "picture", image, model)
    classifier = _open(model, max_side=max_side)
    _usable([image], classifier, skip_bad=False)
    classes = {str(name): name for name in classifier.classes_.tolist()}
    if label is not None and label not in classes:
        raise ValueError(f"{model} has no class {label!r}; it has {', '.join(classes)}")
    grey = lc.read_image(image)
    chosen = classifier.object_ if label is None else classes[label]
    if chosen is None:
        chosen = classifier.predict([grey]).tolist()[0]
    scores = classifier.likelihood_map(grey, chosen)
    reach = float(max(scores.max(), -scores.min()))
    options.write_picture(_overlay(grey, scores / (reach or 1)), output)
    click.echo(f"Wrote {output}: red for {chosen}, blue against, full at {reach:.3g}", err=True)


def _open(model: str, **settings: Any) -> Any:
    from ..storage import shipped_names

    if os.path.isfile(model):
        found = lc.load(model)
    elif model in shipped_names():
        found = lc.shipped(model)
    else:
        raise ValueError(f"{model}: no such model file, nor one of bike, car and person")
    if not isinstance(found, lc.LatticeClassifier):
        raise ValueError(f"{model} holds a {type(found).__name__}, not a classifier")
    return found.set_params(**{key: x for key, x in settings.items() if x is not None})


def _usable(paths: list[Any], model: Any, skip_bad: bool) -> list[Any]:
    """Decode every file now, which is cheap beside the work to come, and name the bad ones."""
    from ..parallel import imap

    reader = model.new_vocabulary().reader()

    def check(path: Any) -> tuple[int, str]:
        try:
            return reader.pixels(path), ""
        except (OSError, ValueError) as error:
            return 0, explain(error)

    sizes, problems = zip(*imap(check, paths, model.threads, "checking"))
    bad = [text for text in problems if text]
    if len(bad) == len(paths) or (bad and not skip_bad):
        for text in bad[:-1]:
            click.echo(f"Error: {text}", err=True)
        hint = f" (--skip-bad carries on without {len(bad)} of {len(paths)} files)"
        raise ValueError(bad[-1] + hint * (len(bad) < len(paths)))
    for text in bad:
        click.echo(f"Skipped {text}", err=True)
    if model.max_side is None and max(sizes) > _LARGE:
        note = f"Note: patches are tiny on {max(sizes) / 1e6:.0f} megapixels; see --max-side"
        click.echo(note, err=True)
    return [path for path, text in zip(paths, problems) if not text]


def _overlay(grey: Any, scores: Any) -> Any:
    """Tint a lightened picture by scores from -1 to 1, stretched to its size."""
    import numpy as np
    from PIL import Image

    picture = Image.fromarray((64 + 0.75 * grey).astype(np.uint8)).convert("RGB")
    for sign, colour in (1, _FOR), (-1, _AGAINST):
        opacity = (200 * np.clip(sign * scores, 0, 1)).astype(np.uint8)
        picture.paste(colour, mask=Image.fromarray(opacity).resize(picture.size))
    return np.asarray(picture)
