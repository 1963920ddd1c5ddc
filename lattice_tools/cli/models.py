"""What the commands share that take a classifier: opening it, and naming its bad images."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..folders import Listing, image_files
from ..folders.entries import BY_FOLDERS
from ..folders.masks import Masks, sort_out
from ..resources import model_path
from . import explain

if TYPE_CHECKING:
    from lattice_core.runner import Skip

    from ..estimators import Scorer


def open_model(model: str, maps: bool = False, **settings: Any) -> "Scorer":
    """Load a classifier from a file or by a shipped name, with those settings that were given."""
    from ..storage import load_scorer, shipped_names

    if not os.path.isfile(model) and model not in shipped_names():
        raise ValueError(f"{model}: no such model file, nor one of bike, car and person")
    scorer = load_scorer(model if os.path.isfile(model) else model_path(model), maps)
    if not maps:
        scorer.check_stride()
    return scorer.with_settings(**given(settings))


def given(settings: dict[str, Any]) -> dict[str, Any]:
    """Leave out the options that the command line did not set."""
    return {name: value for name, value in settings.items() if value is not None}


def files_in(paths: Sequence[str]) -> list[Any]:
    """Replace each folder by its photographs."""
    return [file for x in paths for file in (photographs_below(x) if os.path.isdir(x) else [x])]


def photographs_below(folder: str | os.PathLike) -> list[Path]:
    """List the photographs below a folder, and name the masks that are left out."""
    photographs, masks = sort_out(image_files(folder), Path(folder))
    say_masks(masks)
    if not photographs:
        raise ValueError(f"{folder}: there are only masks here")
    return photographs


def say_masks(masks: Masks) -> None:
    """Say which files were taken for masks."""
    if masks.left_out:
        click.echo(
            f"Leaving out {len(masks.left_out)} masks, such as {masks.left_out[0]}", err=True
        )


def say_layout(listing: Listing) -> None:
    """Say what was taken from the folder's files, what was assumed, and what was left out."""
    sources = {
        "Labels": listing.labelled_by,
        "Groups": listing.grouped_by,
        "Split": listing.split_by,
    }
    lines = [f"{topic}: {x}" for topic, x in sources.items() if x not in ("", BY_FOLDERS)]
    lines += listing.notes + listing.unused
    unlabelled = [x.path for x in listing.entries if not x.label]
    if unlabelled and not listing.doubt:
        lines.append(f"Leaving out {len(unlabelled)} images with no class, such as {unlabelled[0]}")
    if listing.absent:
        lines.append(f"Rows that name no image: {len(listing.absent)}, such as {listing.absent[0]}")
    if listing.empty:
        lines.append(f"Folders with no photograph: {', '.join(listing.empty)}")
    for line in lines:
        click.echo(line, err=True)
    say_masks(listing.masks)


def on_bad_file(
    skip_bad: bool, paths: Sequence[Any], read: Callable[[Any], Any], threads: int | None
) -> "Skip":
    """Return what to do about an unusable file: name it and carry on, or name all such and stop."""
    from lattice_core.runner import Threads, map_usable

    def skip(error: Exception) -> None:
        click.echo(f"Skipped {explain(error)}", err=True)

    def stop(first: Exception) -> None:
        errors: list[Exception] = []
        everything = list(enumerate(paths))
        for _ in map_usable(read, everything, Threads(threads), "checking", errors.append):
            pass
        *others, last = map(explain, errors or [first])
        for text in others:
            click.echo(f"Error: {text}", err=True)
        if len(errors) < len(paths):
            last += f" (--skip-bad carries on without {len(others) + 1} of {len(paths)} files)"
        raise ValueError(last)

    return skip if skip_bad else stop
