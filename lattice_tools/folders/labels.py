"""One class for each image, from the folders and the tables. Where they disagree, the user says."""

import re
from collections.abc import Sequence
from pathlib import Path

from . import headings
from .columns import Labelling, LabelsInDoubt, group_column, labels_in, part_columns
from .entries import BY_FOLDERS, Listing, in_short
from .layout import is_container
from .names import plain
from .tables import Table

#: The class of each image that has one.
Labels = dict[Path, str]


def take_labels(
    listing: Listing,
    tables: Sequence[Table],
    doubts: Sequence[str],
    chosen: Sequence[Table] | None,
    column: str | None,
) -> None:
    """Give the entries their classes, or else say in ``listing.doubt`` what the user must choose.

    ``doubts`` tell of the tables that could not be read. ``chosen`` are those that the user asked
    for, or None. If there are none, the user asked for the folders.
    """
    in_folders = _class_folders(listing, tables)
    try:
        found = [x for table in chosen or [] if (x := _labels_of(listing, table, column))]
        others = [table for table in tables if table not in (chosen or [])]
        if found:
            _overrule(listing, _merged(listing, found), in_folders)
        if found or chosen == []:
            passed_over = [table.name for table in others if _seems_labelled(table)]
            listing.unused += [
                f"{x} gave no labels, since others were chosen." for x in passed_over
            ]
            listing.unused += [f"{doubt}." for doubt in doubts]
        else:
            _take_unasked(listing, others, list(doubts), in_folders)
    except LabelsInDoubt as doubt:
        listing.doubt, listing.labelled_by = str(doubt), ""
        listing.entries = [x._replace(label="") for x in listing.entries]


def _class_folders(listing: Listing, tables: Sequence[Table]) -> Labels:
    """Return each image's folder, if there are several and no specification makes them parts."""
    in_folders = _known(listing)
    folders = set(in_folders.values())
    specified = [table for table in tables if table.standard and table.part]
    parts = {(in_folders.get(image), table.part) for table in specified for image in table.images}
    homes_of_parts = len(parts) == len(folders) and dict(parts).keys() == folders
    are_parts = homes_of_parts and len({part for _, part in parts}) > 1
    return in_folders if len(folders) > 1 and not are_parts else {}


def _known(listing: Listing) -> Labels:
    """Return the classes so far. The name of a folder such as ``images`` is none."""
    by_table = not listing.labelled_by.startswith(BY_FOLDERS)
    labelled = [x for x in listing.entries if x.label]
    return {x.path: x.label for x in labelled if by_table or not is_container(x.label)}


def _take_unasked(
    listing: Listing, tables: Sequence[Table], doubts: list[str], in_folders: Labels
) -> None:
    """Use what is stated to be classes. Other columns only add to that, unless they are all."""
    found: list[Labelling] = []
    for table in tables:
        try:
            found += filter(None, [_labels_of(listing, table)])
        except LabelsInDoubt as doubt:
            doubts.append(str(doubt))
    firm = [x for x in found if x.stated]
    if not firm and not in_folders:
        if doubts:
            listing.unused += [f"{doubt}." for doubt in doubts[1:]]
            raise LabelsInDoubt(doubts[0])
        firm = found
    listing.unused += [f"{doubt}." for doubt in doubts]

    if firm:
        stated = _merged(listing, firm)
        if not in_folders or _are_no_classes(in_folders, stated.labels):
            _overrule(listing, stated, in_folders)
        elif not _add(listing, stated):
            _ask_if_rivals(listing, stated, in_folders)
    for labelling in found:
        if labelling not in firm:
            _add(listing, labelling)


def _labels_of(listing: Listing, table: Table, column: str | None = None) -> Labelling | None:
    if (labelling := labels_in(table, column)) is not None:
        listing.absent += table.absent
    elif not (table.part or part_columns(table) or group_column(table)):
        listing.unused.append(
            f"{table.name} names images, but no column of it looks like classes or a split. "
            "--label-column chooses one."
        )
    return labelling


def _seems_labelled(table: Table) -> bool:
    try:
        return labels_in(table) is not None
    except LabelsInDoubt:
        return True


def _merged(listing: Listing, found: list[Labelling]) -> Labelling:
    """Join the classes of several tables, with names in place of numbers if both are given."""
    mixed = frozenset().union(*(x.mixed for x in found))
    labels: Labels = {}
    sources: list[str] = []
    for labelling in sorted(found, key=lambda x: _are_numbers(x.labels)):
        own = {image: label for image, label in labelling.labels.items() if image not in mixed}
        translated = _translated(own, labels)
        if translated is None or labels and _are_numbers(translated) > _are_numbers(labels):
            raise LabelsInDoubt(
                f"The classes in {labelling.source} ({_some(own)}) disagree with those in "
                f"{in_short(sources)} ({_some(labels)}). Choose one table with --labels"
            )
        labels |= translated
        sources.append(labelling.source)
    if mixed:
        listing.notes.append(
            f"Objects of several classes leave {len(mixed):,} images without a label, "
            f"such as {min(mixed).name}."
        )
    return Labelling(labels, in_short(sources), stated=True, mixed=mixed)


def _translated(labels: Labels, known: Labels) -> Labels | None:
    """Put labels into the names of known ones. Return None if the two disagree on an image.

    Two names mean one class if they are spelt alike, or else if they mark the same images.
    """
    labels = _respelt(labels, known)
    pairs = {(label, known[image]) for image, label in labels.items() if image in known}
    renamed = {own: other for own, other in pairs if own != other}
    is_one_to_one = len(pairs) == len(dict(pairs)) == len({other for _, other in pairs})
    is_taken = renamed.keys() & known.values() or set(renamed.values()) & set(labels.values())
    if is_taken or not is_one_to_one:
        return None
    return {image: renamed.get(label, label) for image, label in labels.items()}


def _respelt(labels: Labels, known: Labels) -> Labels:
    classes = set(known.values())
    spellings = {plain(name): name for name in sorted(classes)}
    names = {x: x if x in classes else spellings.get(plain(x), x) for x in set(labels.values())}
    return {image: names[label] for image, label in labels.items()}


def _add(listing: Listing, labelling: Labelling) -> bool:
    """Label the images that have no class yet, if a table agrees with the classes so far."""
    known = _known(listing)
    labels = _translated(labelling.labels, known)
    if labels is None or not set(labels.values()) & set(known.values()):
        listing.unused.append(
            f"The values in {labelling.source} ({_some(labelling.labels)}) were not used, since "
            f"they do not match the classes ({_some(known)}). --labels chooses them."
        )
        return False
    if labels.keys() - known.keys():
        listing.labelled_by += f"; {labelling.source}"
        listing.entries = [x._replace(label=labels.get(x.path, x.label)) for x in listing.entries]
    return True


def _ask_if_rivals(listing: Listing, stated: Labelling, in_folders: Labels) -> None:
    """Raise if a table sorts the images of the class folders otherwise, or labels more images."""
    shared = {image: x for image, x in stated.labels.items() if image in in_folders}
    sorts_them = len(set(shared.values())) > 1 or set(shared.values()) & set(in_folders.values())
    if sorts_them or len(stated.labels) > len(in_folders):
        listing.unused.pop()  # the doubt says it
        raise LabelsInDoubt(
            f"The folders ({_some(in_folders)}) and {stated.source} ({_some(stated.labels)}) give "
            "different classes. Give --labels that file, or the folder itself for its subfolders"
        )


def _are_no_classes(in_folders: Labels, labels: Labels) -> bool:
    """Say whether folders are sets or subjects: numbered alike, or several within one class."""
    folders, classes = set(in_folders.values()), set(_respelt(labels, in_folders).values())
    pairs = {(folder, labels[image]) for image, folder in in_folders.items() if image in labels}
    if folders & classes or len(classes) < 2 or _translated(labels, in_folders) is not None:
        return False
    word, *others = {re.sub(r"[\W\d_]+", "", folder) for folder in folders}
    is_numbered = bool(word) and not others and not headings.LABEL.fullmatch(word)
    return is_numbered or len(pairs) == len(dict(pairs)) == len(folders)


def _overrule(listing: Listing, labelling: Labelling, in_folders: Labels) -> None:
    """Give entries a table's classes. Folders that outnumber those are taken for subjects."""
    labels = _respelt(labelling.labels, in_folders)
    folders, classes = set(in_folders.values()), set(labels.values())
    are_subjects = not folders & classes and len(folders) > len(classes)
    if folders & classes:  # the table corrects the folders, and need not name every image
        labels = {x: y for x, y in in_folders.items() if x not in labelling.mixed} | labels
    if changed := sum(labels.get(image) != folder for image, folder in in_folders.items()):
        listing.notes.append(
            f"For {changed:,} images, the folders' names ({_some(in_folders)}) give way to the "
            f"classes in {labelling.source}. Give --labels the folder itself to keep them."
        )
    listing.labelled_by = labelling.source
    listing.entries = [
        x._replace(label=labels.get(x.path, ""), subfolder=x.label if are_subjects else x.subfolder)
        for x in listing.entries
    ]


def _are_numbers(labels: Labels) -> bool:
    return bool(labels) and all(map(str.isdecimal, labels.values()))


def _some(labels: Labels) -> str:
    classes = sorted(set(labels.values()))
    return ", ".join(classes[:4] + ["..."] * (len(classes) > 4))
