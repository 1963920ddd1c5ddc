"""The reader's own copies of the notebooks."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from lattice_core._base.atomic import replacing

from ..resources import ROOT
from ..upgrade.written import first_manifest, is_changed_copy, json_hash, text_hash
from . import sources
from .notebooks import for_lab
from .start_page import start_page
from .update import Update

START = "start.ipynb"

#: In the folder, the names of the notebooks that we have written and not removed.
_LISTING = ".notebooks.json"


@dataclass
class Copies(Update):
    """An update of the copies, with the name of the page to start on."""

    start: str = START


def write_copies(folder: str | os.PathLike, root: Path = ROOT) -> Copies:
    """Write the book's pages into ``folder`` as notebooks, or bring them up to date.

    A copy counts as changed once the text of its cells differs from what was written, and is then
    never touched. Any other copy keeps its output until its page changes or leaves the book.
    """
    folder, book = Path(folder), root / "book"
    if folder.resolve().is_relative_to(book.resolve()):
        raise ValueError(f"{folder} is among the book's sources; name a folder outside {book}")
    parts = sources.parts(root)
    pages = [page for part in parts.values() for page in part]
    names = {page: page.relative_to(book).with_suffix(".ipynb").as_posix() for page in pages}
    listed = _listed(folder)
    former = [name for name in listed or _first_listing() if name not in names.values()]
    missing = [name for name in listed if not (folder / name).exists()]

    copies = Copies()
    copies.start, start = _choose_start(folder, parts, names, former)
    notebooks = {copies.start: start}
    for page, following in zip(pages, [*pages[1:], None]):
        notebooks[names[page]] = notebook = for_lab(page, book)
        top = "../" * names[page].count("/")
        links = f"[All chapters]({top}{copies.start})"
        if following:
            links += f" · Next: [{sources.title(following)}]({top}{names[following]})"
        notebook.cells.append(new_markdown_cell(links, id="where-next"))

    for name, notebook in notebooks.items():
        if is_changed_copy(folder / name):
            copies.kept.append(name)
        else:
            if name in missing:
                copies.restored.append(name)
            _write(notebook, folder / name)
    for name in former:
        if name in notebooks or not (folder / name).exists():
            continue
        if is_changed_copy(folder / name):
            copies.retired.append(name)
        else:
            copies.remove(folder, name)
    with replacing(folder / _LISTING) as file:
        file.write(json.dumps([*notebooks, *copies.retired], indent=0).encode())
    return copies


def _listed(folder: Path) -> list[str]:
    listing = folder / _LISTING
    return json.loads(listing.read_bytes()) if listing.exists() else []


def _first_listing() -> list[str]:
    """Name the notebooks of the last release whose folders had no listing."""
    pages = [Path(name) for name in first_manifest() if name.endswith(".md")]
    return [START, *(page.relative_to("book").with_suffix(".ipynb").as_posix() for page in pages)]


def _choose_start(
    folder: Path, parts: dict[str, list[Path]], names: dict[Path, str], former: list[str]
) -> tuple[str, NotebookNode]:
    """Return the start page and its name.

    If the reader has changed theirs and its links are out of date, the new one takes another name.
    """
    changed = [name for name in former if is_changed_copy(folder / name)]
    name, number = START, 1
    while True:
        notebook = start_page(parts, names, [other for other in changed if other != name])
        if not is_changed_copy(folder / name) or _stamp_in(folder / name) == _stamp(notebook):
            return name, notebook
        number += 1
        name = f"start-{number}.ipynb"


def _stamp(notebook: NotebookNode) -> dict[str, str]:
    return {"text": text_hash(notebook), "edition": json_hash(notebook)}


def _stamp_in(path: Path) -> dict[str, str] | None:
    """Return the stamp that a copy was written with, or None if we did not write this file."""
    try:
        return json.loads(path.read_bytes())["metadata"]["visual_words"]
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def _write(notebook: NotebookNode, path: Path) -> None:
    """Write a copy, unless this edition of it is there already."""
    stamp = _stamp(notebook)
    if _stamp_in(path) == stamp:
        return
    notebook.metadata.visual_words = stamp
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(nbformat.writes(notebook).encode())
