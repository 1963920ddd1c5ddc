"""Find the images in a folder."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

#: Labels that mark the class without an object, in any case.
BACKGROUND_NAMES = ("background", "bg", "negative", "none", "other")

#: What the commands put after the last byte of a picture or an array. Readers of those formats
#: ignore it, and an editor that saves the file again drops it.
OWN_MARK = b"\nWritten by lattice-core.\n"

_READABLE = "jpg jpeg jpe jfif png tif tiff webp avif gif bmp pbm pgm ppm pnm"
# Listed as images, so that reading them fails by name and a class does not shrink unnoticed.
_UNREADABLE = "heic heif jxl jp2 dng cr2 cr3 nef arw raf orf rw2"
_SUFFIXES = tuple(f".{suffix}" for suffix in f"{_READABLE} {_UNREADABLE}".split())
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "@eadir"}


def background_among(names: Iterable[str]) -> str | None:
    """Return the first name that is one of `BACKGROUND_NAMES`, if there is one."""
    return next((name for name in names if name.lower() in BACKGROUND_NAMES), None)


def _entries(folder: Path) -> list[Path]:
    names = sorted(os.listdir(folder))
    return [folder / name for name in names if name[0] != "." and name.lower() not in _CLUTTER]


def walk(folder: Path, _above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield the files below a folder in order of name, leaving out hidden and system files."""
    real = folder.resolve()
    if real in _above:  # a link back up the tree
        return
    for entry in _entries(folder):
        if entry.is_dir():
            yield from walk(entry, (*_above, real))
        else:
            yield entry


def is_image(path: str | os.PathLike) -> bool:
    """Say whether a file's extension, in any case, is that of an image."""
    return os.fspath(path).lower().endswith(_SUFFIXES)


def is_table(path: Path) -> bool:
    """Say whether a file's extension is that of a table in plain text."""
    return path.suffix.lower() in (".csv", ".tsv")


def is_own_output(path: Path) -> bool:
    """Say whether a file ends with `OWN_MARK`."""
    with suppress(OSError), path.open("rb") as file:  # reading it as an image will name the fault
        file.seek(-len(OWN_MARK), os.SEEK_END)
        return file.read() == OWN_MARK
    return False


def natural_order(name: str) -> list[str | int]:
    """Return a key that sorts ``img2`` before ``img10``."""
    return [int(x) if n % 2 else x for n, x in enumerate(re.split("([0-9]+)", name))]


def image_files(folder: str | os.PathLike) -> list[Path]:
    """List the images in a folder and its subfolders, in order of name.

    Hidden and system files are passed over. Files that are neither images nor tables are counted
    in a logged warning, and so are the commands' own pictures. A folder with no image raises
    ValueError.
    """
    return images_among(list(walk(Path(folder))), folder)


def images_among(files: Sequence[Path], folder: str | os.PathLike) -> list[Path]:
    """Do `image_files` for some files of a folder."""
    own = dict.fromkeys(file for file in files if is_image(file) and is_own_output(file))
    images = [file for file in files if is_image(file) and file not in own]
    if own:
        message = "%s: skipped %d picture(s) that lattice wrote, such as %s"
        logging.getLogger(__name__).warning(message, folder, len(own), next(iter(own)).name)
    if not images:
        raise ValueError(f"{folder}: no images here (looked for {_READABLE.replace(' ', ', ')})")
    if others := [file.name for file in files if not is_image(file) and not is_table(file)]:
        logging.getLogger(__name__).warning(
            "%s: skipped %d file(s) with no image extension, such as %s",
            *(folder, len(others), others[0]),
        )
    return images


def subfolders(folder: Path) -> list[Path]:
    """List the folders in a folder, leaving out hidden and system ones."""
    return [entry for entry in _entries(folder) if entry.is_dir()]
