"""What the names of folders say: which are parts of a split, which classes, and which subjects."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_WORDS = {
    "train": "train|training|trainval|trn|learn|learning",
    "validation": "val|valid|validate|validation|dev|devel",
    "test": "test|testing|tst|eval|evaluation|hold_?out|held_?out",
    "unlabelled": "pred|predict|prediction|predictions|single_prediction|unlabell?ed|inference",
}
_FILLER = "set|sets|data|dataset|images?|imgs?|split|seg|samples?|files?|new|final|public"
_PARTS = {
    part: re.compile(rf"(({_FILLER})_?)*({words})(_?({_FILLER}|\d+))*")
    for part, words in _WORDS.items()
}
_CONTAINER = re.compile(r"(.*_)?(jpeg)?(images?|imgs?|data|files|photos|pictures)(_?part)?_?\d*")
_UNLABELLED = re.compile(r"no_?labels?|not_labell?ed|un(labell?ed|annotated|sorted)")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")  # also within trainLabels and val2017
_PLAIN = {"images", "image", "imgs", "img", "data", "files", "photos", "pictures"}

#: The names of the folders that lead to a file.
Folders = tuple[str, ...]


class Place(NamedTuple):
    """Where a file lies. Each field is "" if the layout has no such level."""

    #: "train", "validation", "test" or "unlabelled".
    part: str
    #: The folder that names its class.
    label: str
    #: The folder within that.
    subfolder: str


def part_named(name: str) -> str:
    """Return the part that a name such as ``training_set`` or ``dev`` stands for, or ""."""
    return next((part for part, words in _PARTS.items() if words.fullmatch(_plain(name))), "")


def part_in(name: str) -> str:
    """Return the one part that a word of a name such as ``instances_val2017`` stands for, or ""."""
    parts = set(map(part_named, _WORD.findall(name))) - {"", "unlabelled"}
    return parts.pop() if len(parts) == 1 else ""


def without_part(name: str) -> str:
    """Drop the words of a name that stand for a part."""
    return _WORD.sub(lambda word: "" if part_named(word[0]) else word[0], name)


def means_unlabelled(name: str) -> bool:
    """Say whether a name such as ``no_label`` stands for the lack of a class."""
    return bool(_UNLABELLED.fullmatch(_plain(name)))


def is_container(name: str) -> bool:
    """Say whether a folder's name, such as ``images``, says nothing of what they show."""
    return bool(_CONTAINER.fullmatch(_plain(name)))


def places(paths: Sequence[Folders]) -> list[Place]:
    """Read the layout of a whole folder, given the folders between it and each photograph."""
    found = _places(_unwrapped(list(paths)))
    homes = {(x.label, x.subfolder) for x in found}
    if len(homes) == len({label for label, _ in homes}):  # they divide no class
        return [x._replace(subfolder="") for x in found]
    return found


def _places(paths: list[Folders]) -> list[Place]:
    parts = _parts_among(paths)
    if not parts and all(len(x) > 1 and part_named(x[1]) for x in paths):  # cats/train, cats/test
        swapped = [(x[1], x[0], *x[2:]) for x in paths]
        if parts := _parts_among(swapped):
            paths = swapped
    if not parts:
        return [_place("", x) for x in paths]

    found: dict[Folders, Place] = {}
    for name in {x[:1] for x in paths}:
        below = {x: x[1:] for x in paths if x[:1] == name}
        part = parts.get(name[0], "unlabelled") if name else "unlabelled"
        while len(firsts := {x[:1] for x in below.values()}) == 1 and any(first := firsts.pop()):
            if not (is_container(first[0]) or part_named(first[0]) == part):
                break
            below = {path: rest[1:] for path, rest in below.items()}
        found |= {path: _place(part, rest) for path, rest in below.items()}
    return [found[x] for x in paths]


def _plain(name: str) -> str:
    return re.sub(r"[-. ]+", "_", name.strip().lower())


def _unwrapped(paths: list[Folders]) -> list[Folders]:
    """Drop the folders that hold everything but loose pictures, as an unpacked archive has them."""
    while len({x[0] for x in paths if x}) == 1 and all(len(x) > 1 for x in paths if x):
        paths = [x[1:] for x in paths]
    return paths


def _parts_among(paths: list[Folders]) -> dict[str, str]:
    """Return the part under the name of each top folder that is one, if the folder is split."""
    below: dict[str, set[str]] = {}
    for path in filter(None, paths):
        below.setdefault(path[0], set()).update(path[1:2])
    parts = {name: part_named(name) for name in below if part_named(name)}
    classes = set().union(*(below[name] for name, part in parts.items() if part == "train"))
    others = [name for name in below if name not in parts]
    if len(classes) > 1 and len(others) <= 2:  # a class of railway trains has more company
        parts |= {name: "test" for name in others if below[name] and below[name] <= classes}
        return parts
    return parts if len(set(parts.values())) > 1 else {}


def _place(part: str, folders: Folders) -> Place:
    inner = [x for x in folders[1:] if x.lower() not in _PLAIN]  # but img_03 may be a subject
    label = "".join(folders[:1]) if part != "unlabelled" else ""
    return Place(part, label, "".join(inner[:1]))
