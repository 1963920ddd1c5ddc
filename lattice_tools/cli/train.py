"""``lattice train``."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

import lattice_core as lc

from ..folders import is_image, list_folder, subjects
from . import options
from .destinations import check_output
from .models import given, on_bad_file, say_layout


@click.command()
@options.folder
@options.output("The model file to write, such as pets.lattice.")
@options.layout
@options.classifier
@click.option(
    "--windows/--no-windows",
    default=None,
    help="Look for an object that fills little of the picture.  [default: cross-validated]",
)
@click.option(
    "--words",
    "n_words",
    type=click.IntRange(1),
    metavar="N",
    help="The most words of each lattice.  [default: 20000; 10000 with --paper]",
)
@click.option("--paper", is_flag=True, help="Start from the settings of the 2007 paper.")
@options.skip_bad
@options.threads
@options.scheduler
def train(
    folder: Path,
    output: Path,
    labels: Path | None,
    label_column: str | None,
    group_by: str | None,
    paper: bool,
    skip_bad: bool,
    **settings: Any,
) -> None:
    """Learn a classifier from FOLDER, which has one subfolder a class, or a table of labels.

    Masks and a test part are left out. Given a report's images.csv as --labels, it follows its
    columns label, group, part and keep. The command ends by saying what the training images chose.

    \b
    Example:
      lattice train parts -o parts.lattice --background ok --rotate
    """
    if is_image(output):
        raise ValueError(f"{output} names an image, not a model; try {output.stem}.lattice")
    options.refuse_conflicts()
    check_output(output, "model")
    model = (lc.LatticeClassifier.paper if paper else lc.LatticeClassifier)(**given(settings))
    listing = list_folder(folder, labels, label_column, group_by)
    say_layout(listing)
    entries = listing.labelled("train")
    paths, classes = [x.path for x in entries], [x.label for x in entries]
    if len(set(classes)) < 2:
        where = "its training part" if any(x.role for x in listing.entries) else "it"
        raise ValueError(
            f"{folder}: needs at least two classes, one subfolder each or in a table (--labels), "
            f"but {where} has {' '.join(map(repr, set(classes))) or 'none'}"
        )
    if tests := len(listing.labelled()) - len(entries):
        click.echo(f"Leaving out the {tests} test images", err=True)

    groups = subjects(entries)
    skip = on_bad_file(skip_bad, paths, model.new_vocabulary().reader().prepare, model.threads)
    lc.save(model.fit(paths, classes, groups, skip=skip), output)
    assert model.survey_ is not None
    used = len(model.survey_.fingerprints)
    sizes = ", ".join(f"{name} ({count})" for name, count in Counter(classes).items())
    less = "" if used == len(paths) else f", less the {len(paths) - used} that were skipped"
    click.echo(f"Trained on {used} images: {sizes}{less}", err=True)
    for topic, choice in model.choices().items():
        click.echo(f"{topic.capitalize()}: {choice}", err=True)
    click.echo(f"Wrote {output}", err=True)
