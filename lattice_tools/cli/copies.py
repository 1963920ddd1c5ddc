"""``lattice copies``."""

import csv
import io
import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lattice_core._base.atomic import write_together

from .._base.csvtext import as_text
from . import options
from .destinations import check_outputs
from .models import on_bad_file, photographs_below

if TYPE_CHECKING:
    from ..retrieval.members import Group
    from ..retrieval.search import Link

#: The columns of the table.
HEADER = (
    *("path", "group", "kind", "match", "score"),
    *("photograph", "keep", "weakest_kind", "weakest_score"),
)

_FILE = click.Path(dir_okay=False, path_type=Path)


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

    Writes CSV, with a row for each image that has a match. Its kind is exact, edited (the same
    photograph) or related (another shot of the same thing). The column "keep" is 0 where a kept
    copy shows all that this image does.

    \b
    Examples:
      lattice copies photos --page copies.html
      lattice copies test --in train
    """
    from ..preparation import Prepared
    from ..retrieval import ImageIndex
    from ..retrieval.members import groups_of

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
    groups = groups_of(index.joined_with(files, skip) if others else index)

    listed = set(files)
    table = _table(groups, listed)
    summary = _summary(groups, listed, len(files) if others else len(index))
    texts = {output: table.encode("utf-8", "surrogateescape")} if output else {}
    if page:
        from ..report.copies_page import copies_page

        texts[page] = copies_page(groups, summary, threads).encode("utf-8", "replace")
    write_together(texts)
    if not output:
        options.write_result(table)
    click.echo(summary, err=True)


def _photographs(paths: Sequence[str], without: Collection[str] = ()) -> list[str]:
    """List the images below some paths. A file that two paths lead to is no copy of itself."""
    found: dict[str, str] = {}
    for path in paths:
        for file in photographs_below(path) if os.path.isdir(path) else [path]:
            found.setdefault(_entry(file), str(file))
    taken = set(map(_entry, without))
    return [file for entry, file in found.items() if entry not in taken]


def _entry(file: str | Path) -> str:
    """Return what deleting a file would remove. A symbolic link is an entry of its own."""
    folder, name = os.path.split(file)
    return os.path.join(os.path.realpath(folder), name)


def _table(groups: list["Group"], listed: set[str]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(HEADER)
    for number, group in enumerate(groups, 1):
        weakest = [group.weakest.kind, f"{group.weakest.score:.3f}"]
        for member in group.members:
            if member.path in listed:
                own, other = as_text(member.path, guard="./"), as_text(member.match, guard="./")
                match = [member.link.kind, other, f"{member.link.score:.3f}"]
                choice = [member.photograph, int(member.keep)]
                writer.writerow([own, number, *match, *choice, *weakest])
    return text.getvalue()


def _summary(groups: list["Group"], listed: set[str], searched: int) -> str:
    members = [member for group in groups for member in group.members if member.path in listed]
    text = f"Images with a match: {len(members):,} of {searched:,}"
    if not groups:
        return f"{text}. Groups: 0."
    number, loosest = max(enumerate(groups, 1), key=lambda pair: pair[1].weakest.rank)
    text += (
        f" ({_by_kind(member.link for member in members)}). Groups: {len(groups):,}"
        f" (by their weakest link, {_by_kind(group.weakest for group in groups)})."
    )
    if loosest.weakest.kind != "exact":
        link = loosest.weakest
        text += f" The weakest of all is in group {number}: {link.kind}, {link.score:.2f}."
    text += f" Files that need not be kept: {sum(not member.keep for member in members):,}."
    if loosest.weakest.kind == "related":
        text += " Related shots are not copies to delete."
    return text


def _by_kind(links: Iterable["Link"]) -> str:
    counts = Counter(link.kind for link in sorted(links, key=lambda link: link.rank))
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
