"""Finding the image that a cell of a table names."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

from .files import is_image
from .layout import part_in, part_named


class Namesakes(ValueError):
    """A name fits several images."""


class Names:
    """Finds images below ``root`` by path, address, name or stem, as any system writes them."""

    def __init__(self, images: Sequence[Path], root: Path) -> None:
        self.images, self.root = images, root
        self._files: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for image in images:
            *folders, name = _steps(os.fsencode(image.absolute()).decode(errors="replace"))
            for last in {name, _stem(name)}:
                for start in range(len(folders) + 1):
                    self._files[(*folders[start:], last)].append(image)

    def fitting(self, cell: str) -> list[Path]:
        """Return the images whose paths end most like a cell."""
        for spelling in dict.fromkeys([cell, unquote(cell).replace("=", "/")]):
            *folders, name = _steps(spelling)
            for last in name, _stem(name):
                for start in range(len(folders) + 1):
                    if found := self._files.get((*folders[start:], last)):
                        return found
        return []

    def find(self, cell: str, table: Path) -> list[Path]:
        """Return the image that a table means, in each of its formats. Raise if two could be."""
        found = self.fitting(cell)
        if len(found) < 2:
            return found
        exact = [image for image in found if image in (table.parent / cell, self.root / cell)]
        nearness = {image: self._nearness(image, table) for image in exact or found}
        nearest = max(nearness.values())
        found = [image for image in nearness if nearness[image] == nearest]
        if len({image.with_suffix("") for image in found}) > 1:
            first, second = (self.shown(image) for image in found[:2])
            raise Namesakes(f"{cell!r} could be {first} or {second}, so put the folders into it")
        return found

    def find_all(self, cells: Iterable[str], table: Path) -> dict[str, list[Path]]:
        """Do `find` for a column, so that the row of a missing file labels no namesake."""
        homes = {cell: cell.replace("\\", "/").rpartition("/")[0] for cell in cells}
        true = {x for x, home in homes.items() if home and self._lies_in(x, home, table)}
        found = {
            x: [] if true and homes[x] and x not in true else self.find(x, table) for x in homes
        }
        preferred = [own[0] for x, own in found.items() if 0 < len(own) < len(self.fitting(x))]
        if true or not preferred:
            return found
        least = min(self._nearness(image, table) for image in preferred)
        return {
            x: [y for y in own if self._nearness(y, table) >= least] for x, own in found.items()
        }

    def shown(self, path: Path) -> str:
        """Return a path as messages give it: from the root, if it lies below that."""
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def _lies_in(self, cell: str, home: str, table: Path) -> bool:
        return any(x.parent in (table.parent / home, self.root / home) for x in self.fitting(cell))

    def _nearness(self, image: Path, table: Path) -> tuple[int, bool]:
        """Count their shared folders, and say whether the table is named for one of the image's."""
        part, title = part_in(table.stem), _words(table.stem)
        folders = image.relative_to(self.root).parts[:-1]
        is_named = any(_words(x) in title or part and part == part_named(x) for x in folders)
        return shared_folders(image, table), is_named


def shared_folders(one: Path, other: Path) -> int:
    """Count the folders that two files both lie below."""
    homes = [file.absolute().parent.parts for file in (one, other)]
    return len(os.path.commonprefix(homes))


def plain(text: str) -> str:
    """Give text one spelling, whatever its case and its spaces, or a number's leading zeros."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return text.lstrip("0") or "0" if text.isdecimal() else text


def _steps(path: str) -> list[str]:
    *folders, name = map(plain, path.replace("\\", "/").split("/"))
    return [folder for folder in folders if folder not in ("", ".", "..")] + [name]


def _stem(name: str) -> str:
    return plain(name.rpartition(".")[0]) if is_image(name) else name


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", f" {name.casefold()} ")
