"""Listing a folder: its layout, then the groups, the labels and the parts that its files give."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from . import columns
from .entries import Entry, Listing
from .files import image_files, images_among, subfolders, walk
from .labels import take_labels
from .layout import Place, means_unlabelled, part_named, places
from .masks import sort_out
from .names import Names, plain
from .parts import family, take_parts, with_roles
from .sources import SUFFIXES, TEXT, Sources
from .tables import Table

GroupBy = str | Mapping[str, Any] | Callable[[str], Any]

_MOST_UNUSED = 20
_AUDIT_COLUMNS = {"label", "group", "part", "keep"}  # a table with these is a report's images.csv


def list_folder(
    folder: str | os.PathLike,
    labels: str | os.PathLike | None = None,
    label_column: str | None = None,
    group_by: GroupBy | None = None,
) -> Listing:
    """List the photographs in a folder, with what its layout and its tables say of them.

    Parameters
    ----------
    folder : path
        It has one subfolder a class, perhaps within parts such as ``train`` and ``test``, or tables
        or annotations that name its images. One with neither is a single class.
    labels : path, optional
        Where the classes are: a table, a file of COCO, a report's ``images.csv``, a folder of
        annotations, or ``folder`` itself for its subfolders. By default all that agree are used.
    label_column : str, optional
        The heading or the number of the table's column of classes.
    group_by : str, dict or callable, optional
        A regular expression, a column of the table, a dict under paths within the folder, or a
        function of such a path. Images with the same value are a group. By default it is a
        table's column with a heading such as ``patient_id``.
    """
    root, given = Path(folder), None if labels is None else Path(labels)
    files = list(walk(root))
    listing = _by_layout(root, files)
    if given and given.is_dir() and not given.resolve().is_relative_to(root.resolve()):
        files += [x for x in walk(given) if not x.resolve().is_relative_to(root.resolve())]
    files = [x for x in files if x.suffix.lower() in SUFFIXES]
    names = Names([x.path for x in listing.entries] if files or given else [], root)
    given_table = None if given is None or given.is_dir() else given
    sources = Sources(files, names, given_table)
    tables = sources.tables
    homes_of_tables = {home for table in tables for home in table.path.parents}
    listing.empty = [name for name in listing.empty if root / name not in homes_of_tables]
    if given_table and tables[0].columns.keys() >= _AUDIT_COLUMNS and label_column is None:
        listing.notes = [x for x in sources.notes if x.startswith(tables[0].name)]
        _follow_audit(listing, tables[0], group_by)
        return listing

    listing.unused += sources.unused
    listing.notes += sources.notes
    _take_groups(listing, tables[::-1], group_by)  # the last table wins, so the given one
    if isinstance(group_by, str) and group_by != label_column:
        tables = [table.without(group_by) for table in tables]
    chosen = _chosen(root, tables, given, label_column)
    take_labels(listing, tables, sources.doubts, chosen, label_column)
    take_parts(listing, tables, chosen if given and chosen else [])
    listing.absent = list(dict.fromkeys(listing.absent))
    if (more := len(listing.unused) - _MOST_UNUSED) > 1:
        listing.unused[_MOST_UNUSED:] = [f"{more:,} more tables or columns were not used."]
    return listing


def photographs_in(folder: str | os.PathLike) -> list[Path]:
    """List all images below a folder, however they are laid out, but not the masks."""
    return sort_out(image_files(folder), Path(folder))[0]


def _by_layout(root: Path, files: list[Path]) -> Listing:
    """List the photographs with what the names of their folders say."""
    images = images_among([x for x in files if x.suffix.lower() not in TEXT], root)
    photographs, masks = sort_out(images, root)
    if not photographs:
        raise ValueError(f"{root}: there are only masks here")
    located = places([x.relative_to(root).parts[:-1] for x in photographs])
    if not any(map(any, located)):
        located = [Place("", root.resolve().name, "")] * len(located)
    no_classes = sorted(filter(means_unlabelled, {at.label for at in located}))
    entries = [
        Entry(x, "" if at.label in no_classes else at.label, at.subfolder, "", at.part)
        for x, at in zip(photographs, located)
    ]
    used = {file.relative_to(root).parts[0] for file in images}
    empty = [home.name for home in subfolders(root) if home.name not in used]
    notes = [f"The images in {x} have no class. Rename it if it is one." for x in no_classes]
    return Listing(root, entries, masks, empty=empty, notes=notes)


def _chosen(
    root: Path, tables: list[Table], given: Path | None, column: str | None
) -> list[Table] | None:
    """Return the tables that the user's options choose, or None if there are no such options."""
    if given is None and column is None:
        return None
    if given is not None and given.is_dir():
        if given.samefile(root) and column is None:
            return []
        tables = [x for x in tables if x.path.parent.resolve().is_relative_to(given.resolve())]
        if not tables:
            raise ValueError(f"--labels: {given} holds no annotations of the images in {root}")
    elif given is not None:
        first, *others = tables
        alike = [x for x in others if x.columns.keys() == first.columns.keys()]
        tables = [first, *(x for x in alike if first.part and family(x) == family(first))]
    if not tables:
        raise ValueError(f"{root}: --label-column needs a table that names its images")
    return [x for x in tables if column is None or x.find(column)] or tables


def _follow_audit(listing: Listing, table: Table, group_by: GroupBy | None) -> None:
    """Take the images that a report's table keeps, with its labels, its groups and its parts."""
    spellings = {plain(x.label): x.label for x in listing.entries}
    classes = {x.label for x in listing.entries}
    rows = zip(table.images, *(table.columns[x] for x in ("label", "group", "part", "keep")))
    kept = {}
    for image, label, group, part, keep in rows:
        if not columns.is_mark(keep) or part and not part_named(part):
            raise ValueError(
                f"{table.name}: {image.name} has keep {keep!r} and part {part!r}; "
                "keep must be 1 or 0, and part train, test or empty"
            )
        if columns.is_yes(keep):
            label = label if label in classes else spellings.get(plain(label), label)
            kept[image] = Entry(image, label, "", group, part_named(part))
    if not kept:
        raise ValueError(f"{table.name} keeps no image")
    if left_out := [x.path for x in listing.entries if x.path not in kept]:
        listing.notes.append(
            f"{table.name} does not keep {len(left_out):,} images, such as {left_out[0].name}. "
            "They are left out."
        )
    listing.entries = with_roles([kept[x.path] for x in listing.entries if x.path in kept])
    listing.absent = table.absent
    listing.labelled_by = f"{table.name}, column label"
    listing.grouped_by = f"column group of {table.name}"
    listing.split_by = f"{table.name}, column part" if listing.entries[0].role else ""
    if group_by is not None:
        _take_groups(listing, [table], group_by)


def _take_groups(listing: Listing, tables: list[Table], group_by: GroupBy | None) -> None:
    names = {x.path: x.path.relative_to(listing.root).as_posix() for x in listing.entries}
    if group_by is None or isinstance(group_by, str):
        find = columns.group_column if group_by is None else lambda x: x.find(group_by)
        headings = [(table, heading) for table in tables if (heading := find(table))]
        groups: dict[Path, Any] = {}
        for table, heading in headings:
            groups |= columns.values_in(table, heading)
            listing.grouped_by = f"column {heading} of {table.name}"
        if group_by is not None and not headings:
            groups, listing.grouped_by = _matched(group_by, names), f"the pattern {group_by}"
    else:
        value_of = group_by.get if isinstance(group_by, Mapping) else group_by
        groups = {path: value_of(name) for path, name in names.items()}
        listing.grouped_by = "your groups"
    groups = {path: str(value) for path, value in groups.items() if value is not None}
    if group_by is not None and not groups:
        raise ValueError(
            f"--group-by: {listing.grouped_by} is no column of a table, and fits no name such as "
            f"{next(iter(names.values()))}"
        )
    listing.entries = [x._replace(group=groups.get(x.path, "")) for x in listing.entries]


def _matched(pattern: str, names: dict[Path, str]) -> dict[Path, str]:
    """Search each file's name, or else its path. Brackets pick a piece of the match."""
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise ValueError(f"--group-by: {pattern} is no regular expression ({error})") from None
    found = {x: expression.search(x.name) or expression.search(name) for x, name in names.items()}
    return {x: "/".join(filter(None, y.groups())) or y[0] for x, y in found.items() if y}
