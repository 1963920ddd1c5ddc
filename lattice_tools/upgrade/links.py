"""Rewriting the links to pages of the book that have moved, and their lines in ``_toc.yml``."""

import os
import re
from pathlib import Path

from .written import is_unchanged_page

_PATH = r"(?P<path>[\w./-]+?)"
_LINK = re.compile(rf"(?P<before>\]\(){_PATH}(?P<after>(?P<suffix>\.md|\.ipynb)[)#])")
_ROLE = re.compile(rf"(?P<before>\{{doc\}}`(?:[^`<]*<)?){_PATH}(?P<after>>?`)")
_ENTRY = re.compile(rf"(?P<before>^[ \t]*- file: *){_PATH}(?P<after>[ \t]*\r?$\n?)", re.MULTILINE)


def relinked(text: str, home: Path, moved: dict[str, str]) -> str:
    """Return a text from the folder ``home``, with its links led to where their pages are now."""

    def mend(found: re.Match[str]) -> str:
        suffix = found.groupdict().get("suffix", ".md")
        path = _new_path(found["path"], suffix, home, moved)
        return found["before"] + path + found["after"]

    return _ROLE.sub(mend, _LINK.sub(mend, text))


def relisted(contents: str, home: Path, moved: dict[str, str]) -> str:
    """Return a table of contents with today's names.

    Pages that were joined take the last of their places, which follows all that they need.
    """

    def new_path(found: re.Match[str]) -> str:
        return _new_path(found["path"], ".md", home, moved)

    last_place = {new_path(found): found.start() for found in _ENTRY.finditer(contents)}

    def mend(found: re.Match[str]) -> str:
        path = new_path(found)
        return found["before"] + path + found["after"] if last_place[path] == found.start() else ""

    return _ENTRY.sub(mend, contents)


def _new_path(path: str, suffix: str, home: Path, moved: dict[str, str]) -> str:
    """Return the path from ``home`` to a page's successor, or else the path as it is.

    A path to a page that the reader has changed stays, since that page is kept.
    """
    page = (home / path).resolve()
    successor = moved.get(f"{page.parent.name}/{page.name}")
    if successor is None:
        return path
    new_page = page.parents[1] / successor
    old_file, new_file = page.with_suffix(suffix), new_page.with_suffix(suffix)
    # Before the folder's update only the old file is there, and after it only the new one.
    is_replaced = is_unchanged_page(old_file) if old_file.exists() else new_file.exists()
    return Path(os.path.relpath(new_page, home.resolve())).as_posix() if is_replaced else path
