"""What a user's folder holds: photographs with their classes, groups, parts and masks."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import columns
from .files import image_files, is_table, subfolders
from .layout import Place, is_container, part_named, places
from .masks import Masks, sort_out
from .splits import merged
from .tables import Names, Table, read_table

#: A regular expression, a column of the table, a dict under paths within the folder, or a function
#: of such a path. Images with the same value are a group.
GroupBy = str | Mapping[str, Any] | Callable[[str], Any]

_MOST_TABLES = 12  # a folder with more has one for each image, which holds no classes
_OWN_TABLES = "path,group,kind,match,score", "path,label,score", "path,label,group,fold"


class Entry(NamedTuple):
    """One photograph of a folder. A field that it lacks is ""."""

    #: Its file.
    path: Path
    #: Its class.
    label: str
    #: The subfolder of its class that it lies in.
    subfolder: str
    #: The subject that the user or a table gives it.
    group: str
    #: The part that it lies in: "train", "validation", "test" or "unlabelled".
    part: str
    #: "train" or "test", if the folder is split. Validation trains if there is a labelled test.
    role: str = ""


def subjects(entries: Sequence[Entry], subfolders: bool = True) -> NDArray[np.intp]:
    """Number some photographs so that those of one subject share a number.

    A subject is a group that the user or a table gives, or a subfolder of a class. This is the one
    rule of every command and data set. `Copies.for_folds` adds the copies to it.
    """
    return merged([x.group for x in entries], [x.subfolder if subfolders else "" for x in entries])


@dataclass
class Listing:
    """What `list_folder` found."""

    root: Path
    entries: list[Entry]
    masks: Masks
    #: Where the labels come from, and the groups if any are given, in words.
    labelled_by: str = "its folders"
    grouped_by: str = ""
    #: Why a table's labels could not be used, and how to settle that.
    doubt: str = ""
    #: The names in a table of labels that are no image here.
    absent: list[str] = field(default_factory=list)
    #: The folders beside the classes that hold no photograph.
    empty: list[str] = field(default_factory=list)
    #: A sentence, with the reason, for each thing that looks like labels or a split and is unused.
    unused: list[str] = field(default_factory=list)
    #: A sentence for each thing that was assumed, such as a table's encoding.
    notes: list[str] = field(default_factory=list)

    def labelled(self, *roles: str) -> list[Entry]:
        """Return the entries with a class, and with one of these roles if the folder is split."""
        if self.doubt:
            raise ValueError(self.doubt)
        return [x for x in self.entries if x.label and (not roles or x.role in (*roles, ""))]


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
        It has one subfolder a class, perhaps within parts such as ``train`` and ``test``, or a
        table that names its images. One with neither is a single class.
    labels : path, optional
        The table. By default it is any in the folder, or in its parts, that names its images.
    label_column : str, optional
        The heading or the number of the table's column of classes.
    group_by : str, dict or callable, optional
        See `GroupBy`. By default it is a table's column with a heading such as ``patient_id``.
    """
    root = Path(folder)
    photographs, masks = sort_out(image_files(root), root)
    if not photographs:
        raise ValueError(f"{root}: there are only masks here")
    located = places([x.relative_to(root).parts[:-1] for x in photographs])
    if not any(map(any, located)):
        located = [Place("", root.resolve().name, "")] * len(located)
    entries = [Entry(x, at.label, at.subfolder, "", at.part) for x, at in zip(photographs, located)]
    listing = Listing(root, entries, masks, empty=_empty_folders(root, photographs, masks))

    tables = _tables(listing, labels)
    if label_column is not None and not tables:
        raise ValueError(f"{root}: --label-column needs a table that names its images")
    parts = {path: part for table in tables for path, part in columns.parts_in(table).items()}
    listing.entries = [x._replace(part=x.part or parts.get(x.path, "")) for x in listing.entries]
    _take_groups(listing, tables, group_by)
    if isinstance(group_by, str) and group_by != label_column:
        tables = [table.without(group_by) for table in tables]
    _take_labels(listing, tables, label_column, asked=labels is not None)
    listing.entries = _with_roles(listing.entries)
    return listing


def photographs_in(folder: str | os.PathLike) -> list[Path]:
    """List all images below a folder, however they are laid out, but not the masks."""
    return sort_out(image_files(folder), Path(folder))[0]


def _empty_folders(root: Path, photographs: list[Path], masks: Masks) -> list[str]:
    files = [*photographs, *(file for own in masks.files.values() for file in own)]
    used = {file.relative_to(root).parts[0] for file in files}
    return [home.name for home in subfolders(root) if home.name not in used]


def _tables(listing: Listing, given: str | os.PathLike | None) -> list[Table]:
    root, images = listing.root, [x.path for x in listing.entries]
    paths = [Path(given)] if given is not None else list(_possible_tables(root))
    if not paths:
        return []
    names = Names(images)
    if given is not None:
        if (table := read_table(paths[0], names)) is None:
            raise ValueError(
                f"{given} is no table in plain text with a column that names images of {root}, "
                "and another beside it. A spreadsheet can save one as CSV"
            )
        return [table]
    tables = []
    for path in paths:
        try:
            table = read_table(path, names)
        except ValueError:
            if _has_class_folders(listing):  # nobody asked for this file, and it is not needed
                continue
            raise
        if table and len(set(table.images)) >= max(2, min(len(table.absent), len(images) / 2)):
            tables.append(table)
    return tables


def _has_class_folders(listing: Listing) -> bool:
    return len({x.label for x in listing.entries if x.label and not is_container(x.label)}) > 1


def _possible_tables(root: Path, depth: int = 2) -> Iterator[Path]:
    """Yield the tables near the top, but no answers that a command or a competition wrote."""
    files = [x for x in sorted(root.iterdir()) if is_table(x) or x.suffix.lower() == ".txt"]
    for file in files if len(files) <= _MOST_TABLES else filter(is_table, files[:_MOST_TABLES]):
        with suppress(OSError), file.open(encoding="utf-8-sig", errors="replace") as text:
            foreign = not text.readline(200).startswith(_OWN_TABLES)
            if foreign and not re.search(r"^\.|submission|readme|licen[cs]e", file.name.lower()):
                yield file
    below = subfolders(root) if depth else []
    for home in below:
        if len(below) <= 3 or part_named(home.name):
            yield from _possible_tables(home, depth - 1)


def _take_labels(listing: Listing, tables: list[Table], column: str | None, asked: bool) -> None:
    """Let the tables give the classes, unless they are vaguer than the folders."""
    needed = asked or column is not None or not _has_class_folders(listing)
    found, doubts = {}, []
    for table in [x for x in tables if column is None or x.find(column)] or tables:
        try:
            found[table.path] = table, columns.labels_in(table, column)
        except columns.LabelsInDoubt as doubt:
            doubts.append(str(doubt))
    stated = [(table, x) for table, x in found.values() if x.stated and x.labels]
    chosen = stated or [(table, x) for table, x in found.values() if needed and x.labels]
    if stated or not needed:
        doubts = []

    labels: dict[Path, str] = {}
    for table, labelling in chosen:
        if any(labels.setdefault(path, x) != x for path, x in labelling.labels.items()):
            doubts.append(f"{table.path.name} and another table disagree. Choose one with --labels")
        listing.absent += table.absent
    if doubts:
        listing.doubt, listing.labelled_by = doubts[0], ""
        listing.entries = [x._replace(label="") for x in listing.entries]
    elif labels:
        sources = dict.fromkeys(f"{table.path.name}, {x.source}" for table, x in chosen)
        listing.labelled_by = "; ".join(sources)
        listing.entries = _relabelled(listing.entries, labels)


def _relabelled(entries: list[Entry], labels: dict[Path, str]) -> list[Entry]:
    """Give entries a table's classes. Folders that outnumber those are taken for subjects."""
    classes = set(labels.values())
    folders = {x.label for x in entries if x.label and not is_container(x.label)}
    are_subjects = len(folders - classes) > len(classes)
    return [
        x._replace(
            label=labels.get(x.path, x.label if x.label in classes else ""),
            subfolder=x.label if are_subjects else x.subfolder,
        )
        for x in entries
    ]


def _take_groups(listing: Listing, tables: list[Table], group_by: GroupBy | None) -> None:
    names = {x.path: x.path.relative_to(listing.root).as_posix() for x in listing.entries}
    if group_by is None or isinstance(group_by, str):
        find = columns.group_column if group_by is None else lambda x: x.find(group_by)
        headings = [(table, heading) for table in tables if (heading := find(table))]
        groups: dict[Path, Any] = {}
        for table, heading in headings:
            groups |= columns.values_in(table, heading)
            listing.grouped_by = f"column {heading} of {table.path.name}"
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


def _with_roles(entries: list[Entry]) -> list[Entry]:
    if not any(x.part for x in entries):
        return entries
    known = {x.label for x in entries if x.part == "train"}
    tested = {x.label for x in entries if x.part == "test"}
    if (
        known
        and len(tested) == 1
        and not tested & known
        and re.match("un(known|label)", min(tested))
    ):
        entries = [x._replace(label="") if x.part == "test" else x for x in entries]
    labelled = Counter(x.part for x in entries if x.label)
    between = "train" if labelled["test"] else "test"
    roles = {"train": "train", "validation": between, "test": "test"}
    return [x._replace(role=roles.get(x.part, "test" if x.part else "train")) for x in entries]
