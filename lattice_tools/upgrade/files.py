"""Finding a reader's scripts and notebooks, and upgrading their text."""

import json
import os
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from typing import Any

from ..report import notebook as reports
from ..resources import moved_pages
from .imports import upgraded
from .links import relinked, relisted

_SUFFIXES = ".py", ".ipynb", ".md", ".yml"
# A file with none of these has no import, link or table of contents to upgrade.
_SIGNS = "lattice_", "](", "{doc}", "- file:"
_BYTE_ORDER_MARK = "\ufeff"
# Installed packages, built pages and this library are not the reader's programs.
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_SKIPPED_FOLDERS = {"_build", "site-packages", "lattice_core", "lattice_tools"}
# The cells of the two sections that a report's notebook no longer has, if nobody has changed them.
_GONE_FROM_REPORTS = {
    "## The seven questions",
    'with page.section("The seven questions"):\n    if not quick:\n'
    "        show.questions(report.seven_questions(data, lattice), lattice)",
    "## What quantization loses here",
    'with page.section("What quantization loses here"):\n    if not quick:\n'
    "        show.repainted(data, sizes=[32, 512, 2048, None])",
}


def programs_in(path: Path) -> Iterator[Path]:
    """Yield a file, or the scripts, notebooks and chapters below a folder."""
    if not path.is_dir():
        yield path
    for home, folders, names in os.walk(path):
        if _ENVIRONMENT_MARKS.intersection(folders + names):
            folders.clear()
            continue
        folders[:] = sorted(x for x in folders if x[0] != "." and x not in _SKIPPED_FOLDERS)
        yield from (Path(home, name) for name in sorted(names) if name.endswith(_SUFFIXES))


def upgraded_file(path: Path) -> bytes | None:
    """Return what a file should hold, or None if it needs no change."""
    text = path.read_bytes().decode("utf-8", "surrogateescape")  # which keeps any other encoding
    if not any(sign in text for sign in _SIGNS):
        return None
    mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
    text = text.removeprefix(mark)
    new = _upgraded_notebook(text, path) if path.suffix == ".ipynb" else _upgraded([text], path)[0]
    return None if new == text else (mark + new).encode("utf-8", "surrogateescape")


def needs_upgrade(path: Path) -> bool:
    """Say whether a file is a program that `upgraded_file` would change."""
    try:
        return path.suffix in _SUFFIXES and upgraded_file(path) is not None
    except ValueError:  # a damaged notebook, which no upgrade can mend
        return False


def _upgraded(sources: list[str], path: Path) -> list[str]:
    """Upgrade the pieces of one file."""
    mend = relisted if path.name == "_toc.yml" else relinked
    moved = moved_pages()
    return [mend(source, path.parent, moved) for source in upgraded(sources)]


def _upgraded_notebook(text: str, path: Path) -> str:
    try:
        notebook: dict[str, Any] = json.loads(text)
        old = ["".join(cell["source"]) for cell in notebook["cells"]]
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{path}: damaged, or not a notebook") from None
    new = _upgraded(old, path)
    kept = [reports.MARK not in text or source not in _GONE_FROM_REPORTS for source in new]
    if new == old and all(kept):
        return text
    is_unedited_report = reports.is_as_written(notebook)
    for cell, source in zip(notebook["cells"], new):
        cell["source"] = source.splitlines(keepends=True)
    notebook["cells"] = list(compress(notebook["cells"], kept))
    if is_unedited_report:  # so that the next report still replaces it
        reports.mark_as_written(notebook)
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
