"""``lattice study``: run the observer study and export its answers."""

import csv
import hashlib
import io
import os
from contextlib import closing
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from . import options
from .destinations import check_output
from .models import say_layout

_database = click.option(
    "--database",
    "-d",
    type=click.Path(dir_okay=False, path_type=Path),
    default="study.sqlite",
    help="The study's file: pictures, participants and answers.",
)


@click.group(context_settings={"show_default": True})
def study() -> None:
    """Ask people to classify repainted photographs."""


@study.command()
@click.argument(
    "folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@_database
@click.option("--host", default="127.0.0.1", help="0.0.0.0 lets other machines take part.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 picks a free one.")
@click.option("--trials", type=click.IntRange(1, 2000), default=60, help="Pictures a participant.")
@click.option(
    "--photographs", type=click.IntRange(1), default=10, help="Photographs a class, for trials."
)
@click.option("--examples", type=click.IntRange(1, 12), default=3, help="Examples a class.")
@click.option(
    "--size", type=click.IntRange(64, 1024), default=256, help="Side of every picture, in pixels."
)
@click.option("--method", default="average", help="How to paint, as in `lattice invert`.")
@click.option(
    "--from-histogram",
    is_flag=True,
    help="Add a seventh level: 2048 words, in places guessed from their counts.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Decides the photographs drawn.")
def serve(folder: Path | None, database: Path, host: str, port: int, **settings: Any) -> None:
    """Serve a study of FOLDER (one subfolder a class), or else of 15 Scenes.

    The first run draws the photographs and paints them at every level into the database.
    Later runs carry on with that study, and need neither FOLDER nor the settings.
    """
    from ..study import server, store

    if not host:
        raise ValueError("--host is empty; use 127.0.0.1, or 0.0.0.0 to let other machines in")
    if not database.exists():
        _prepare(folder, database, settings)
    with closing(store.Study(database)) as running:
        source = click.get_current_context().get_parameter_source
        advice = "leave it out to carry on, or name a new --database"
        for name, value in settings.items():
            if source(name) is not ParameterSource.DEFAULT and value != running.settings[name]:
                option = "--" + name.replace("_", "-")
                has = f"no {option}" if value is True else f"{option} {running.settings[name]}"
                raise ValueError(f"{database} has {has}; {advice}")
        if folder and _listing(folder) != running.settings["listing"]:
            raise ValueError(f"{database} was made from other files than {folder} holds; {advice}")
        summary = f"{len(running.classes)} classes, {running.trials} trials a participant"
        click.echo(f"{database}: {summary}, {len(running.answers())} answers so far", err=True)
        server.serve(
            running, host, port, lambda url: click.echo(f"Serving on {url} (Ctrl-C stops)")
        )


def _prepare(folder: Path | None, database: Path, settings: dict[str, Any]) -> None:
    from lattice_core._base.atomic import check_destination

    from ..datasets import scenes15
    from ..study import pictures, store

    check_destination(database)
    click.echo(f"{database}: drawing and painting the photographs, which is done once", err=True)
    if folder:
        classes = _classes_in(folder)
    else:
        scenes = scenes15()
        folder, classes = scenes.root, {name: [] for name in scenes.classes}
        for path, label in zip(scenes.paths, scenes.labels):
            classes[scenes.classes[label]].append(path)
    examples, tested = settings["examples"], settings["photographs"]
    chosen = pictures.choose(classes, examples + tested, settings["seed"])
    manner = settings["method"], settings["size"], settings["from_histogram"]
    painted = pictures.paint(chosen, folder, examples, tested, *manner)
    names = [pictures.legible(name) for name in classes]
    store.create(database, names, painted, settings | {"listing": _listing(folder)})


def _classes_in(folder: Path) -> dict[str, list[Path]]:
    """List the photographs of each class, from all parts of the folder and without masks."""
    from ..folders import list_folder

    classes: dict[str, list[Path]] = {}
    listing = list_folder(folder)
    say_layout(listing)
    for entry in listing.labelled():
        classes.setdefault(entry.label, []).append(entry.path)
    if len(classes) < 2:
        raise ValueError(f"{folder}: needs at least 2 classes, one subfolder each")
    return dict(sorted(classes.items()))


def _listing(root: Path) -> str:
    """Return a digest of the images' names, which holds when their folder moves."""
    from ..folders import is_image, walk

    names = sorted(path.relative_to(root).as_posix() for path in walk(root) if is_image(path))
    return hashlib.sha256(os.fsencode("\0".join(names))).hexdigest()


@study.command()
@_database
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write to this file, not to standard output. It may hold an earlier export of this study.",
)
def export(database: Path, output: Path | None) -> None:
    """Write a study's answers as CSV, one row each. The server may be running."""
    from lattice_core._base.atomic import check_destination, replacing

    from ..study import results, store

    with closing(store.Study(database)) as finished:
        method = finished.settings["method"]
        text = results.to_csv(finished.answers(), method, len(finished.classes))
    if output is None:
        options.write_result(text.encode())
        return
    check_destination(output)
    target = Path(os.path.realpath(output))
    if target.exists() and not _is_contained(target, text):
        # An input, or a file of another kind, is refused in the words that all commands use.
        check_output(output, "table of answers", database)
        raise ValueError(
            f"{output} holds answers that {database} does not; "
            "name another file, or delete it first"
        )
    with replacing(output) as file:
        file.write(text.encode("utf-8-sig"))  # Excel needs the mark to read UTF-8


def _is_contained(path: Path, table: str) -> bool:
    """Say whether a new CSV table has every column and row of a file, so that nothing is lost."""
    new = csv.DictReader(io.StringIO(table, newline=""))
    with path.open(encoding="utf-8-sig", newline="") as file:
        old = csv.reader(file)
        try:
            columns = next(old, [])
            if not set(columns) <= set(new.fieldnames or []):
                return False
            kept = {tuple(row[name] for name in columns) for row in new}
            return all(tuple(row) in kept for row in old if row)
        except (csv.Error, UnicodeDecodeError):
            return False
