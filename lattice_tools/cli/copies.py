"""``lattice copies``."""

import csv
import io
import os
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lattice_core._base.atomic import write_together

from .._base.csvtext import as_text
from . import options
from .destinations import check_outputs
from .models import on_bad_file

if TYPE_CHECKING:
    from ..retrieval import Match

#: The columns of the table.
HEADER = "path", "group", "kind", "match", "score"

_FILE = click.Path(dir_okay=False, path_type=Path)

#: The images of one group: each one's path, and its best match.
Group = list[tuple[str, "Match"]]


@click.command()
@options.paths
@click.option(
    "--in",
    "others",
    metavar="PATH",
    multiple=True,
    type=click.Path(exists=True),
    help="List only the images that occur in this folder. May be repeated.",
)
@click.option("-o", "--output", type=_FILE, help="Write to this file, not to standard output.")
@click.option("--page", type=_FILE, help="Also draw the groups on a page, such as copies.html.")
@options.skip_bad
@options.threads
@options.scheduler
def copies(
    paths: Sequence[str],
    others: Sequence[str],
    output: Path | None,
    page: Path | None,
    skip_bad: bool,
    threads: int | None,
    scheduler: str | None,
) -> None:
    """Find copies among images, even cropped, turned or captioned ones. Nothing is deleted.

    Writes CSV, with a row for each image that has a match: path, group, kind, match and score.
    The kind is exact, edited (the same photograph) or related (another shot of the same thing).

    \b
    Examples:
      lattice copies photos --page copies.html
      lattice copies test --in train
    """
    from ..preparation import Prepared
    from ..retrieval import ImageIndex

    if output and page and output.resolve() == page.resolve():
        raise click.UsageError("-o and --page name the same file")
    files = _photographs(paths)
    known = _photographs(others, without=files) if others else files
    if not known:
        raise ValueError("--in holds no image beside those that are searched for")
    kinds = {output: "table of copies", page: "page of copies"}
    check_outputs({path: kind for path, kind in kinds.items() if path}, files + known)

    skip = on_bad_file(skip_bad, list(dict.fromkeys(files + known)), Prepared, threads)
    index = ImageIndex(threads, scheduler).add(known, skip=skip)
    if others:
        by_match: dict[int, Group] = {}
        for row, matches in index.search_all(files, skip=skip):
            for match in matches:
                by_match.setdefault(match.number, []).append((files[row], match))
        groups, searched, frames = list(by_match.values()), len(files), 0
    else:
        best = index.best_matches()
        groups = [[(index.names[n], best[n]) for n in members] for members in index.groups()]
        searched, frames = len(index), int(index.copies.in_scene.sum())

    table, summary = _table(groups), _summary(groups, searched, frames)
    texts = {output: table.encode("utf-8", "surrogateescape")} if output else {}
    if page:
        from ..report.copies_page import copies_page

        texts[page] = copies_page(groups, summary).encode("utf-8", "replace")
    write_together(texts)
    if not output:
        options.write_result(table)
    click.echo(summary, err=True)


def _photographs(paths: Sequence[str], without: Collection[str] = ()) -> list[str]:
    """List the images below some paths. A file that two paths lead to is no copy of itself."""
    from ..folders import photographs_in

    found: dict[str, str] = {}
    for path in paths:
        for file in photographs_in(path) if os.path.isdir(path) else [path]:
            found.setdefault(os.path.realpath(file), str(file))
    taken = set(map(os.path.realpath, without))
    return [file for real, file in found.items() if real not in taken]


def _table(groups: list[Group]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(HEADER)
    for number, group in enumerate(groups, 1):
        for path, match in group:
            own, other = as_text(path, guard="./"), as_text(match.name, guard="./")
            writer.writerow([own, number, match.kind, other, f"{match.score:.3f}"])
    return text.getvalue()


def _summary(groups: list[Group], searched: int, frames: int) -> str:
    from ..retrieval import KINDS

    counts = Counter(match.kind for group in groups for _, match in group)
    text = f"Images with a match: {counts.total():,} of {searched:,}"
    if groups:
        text += f" ({', '.join(f'{counts[x]:,} {x}' for x in KINDS if counts[x])})"
    text += f". Groups: {len(groups):,}."
    if frames:
        text += f" {frames:,} images are shots of one scene from a fixed camera, or of several."
    if counts["related"]:
        text += " Related shots are not copies to delete."
    return text
