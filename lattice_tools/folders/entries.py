"""What a user's folder holds: photographs with their classes, groups, parts and masks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .masks import Masks
from .splits import merged

#: The source of the labels or the parts, if that is the layout alone.
BY_FOLDERS = "its folders"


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
    labelled_by: str = BY_FOLDERS
    grouped_by: str = ""
    #: Where the parts come from, if the folder is split.
    split_by: str = ""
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


def in_short(sources: Sequence[str], most: int = 4) -> str:
    """Join the names of some tables, and count those beyond the first few."""
    more = f"; {len(sources) - most:,} more" if len(sources) > most else ""
    return "; ".join(sources[:most]) + more
