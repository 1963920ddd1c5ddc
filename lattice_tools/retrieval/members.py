"""The groups of some files, with all that ``lattice copies`` says of each."""

from typing import NamedTuple

from .comparison import EDITED
from .index import ImageIndex
from .keeping import stored_bytes
from .search import Link


class Member(NamedTuple):
    """A file that has a match."""

    path: str
    #: Its rows and columns.
    shape: tuple[int, ...]
    #: The path of its best match, and the link to that.
    match: str
    link: Link
    #: A number that only exact and edited copies share, from 1.
    photograph: int
    #: False if a kept file shows all that this one does.
    keep: bool


class Group(NamedTuple):
    """Files that a chain of matches joins."""

    members: list[Member]
    #: The weakest link that the chain needs, and the paths at its ends.
    weakest: Link
    ends: tuple[str, str]


def groups_of(index: ImageIndex) -> list[Group]:
    """Describe the groups of an index whose names are the paths of files."""
    copies, paths = index.copies, index.names
    keep, edited = copies.keep(stored_bytes(paths)), copies.groups(EDITED)
    labels, weakest = copies.groups(), copies.weakest_links()
    photographs: dict[int, int] = {}

    def member(number: int) -> Member:
        link, shape = copies.best[number], copies.sketches[number].shape
        photograph = photographs.setdefault(edited[number], len(photographs) + 1)
        return Member(paths[number], shape, paths[link.other], link, photograph, bool(keep[number]))

    groups = []
    for numbers in index.groups():
        end, link = weakest[labels[numbers[0]]]
        groups.append(Group(list(map(member, numbers)), link, (paths[end], paths[link.other])))
    return groups
