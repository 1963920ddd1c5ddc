"""The page of ``lattice copies``."""

import os
from collections.abc import Sequence

from lattice_core.parallel import imap

from .._base.html import data_url, render
from ..retrieval.members import Group
from .blocks import page, text
from .pictures import thumbnail

_PICTURES = 3000  # any further files are listed without one
_SIDE = 200  # pixels


def copies_page(groups: Sequence[Group], summary: str, threads: int | None = None) -> str:
    """Show each file of each group once, with the copies of one photograph side by side."""
    paths = [member.path for group in groups for member in group.members]
    pictures = dict(zip(paths, imap(_picture, paths[:_PICTURES], threads, "drawing")))
    sizes = {path: os.path.getsize(path) for path in paths}
    pieces = [text(summary), render("copies", "key")]
    if len(paths) > _PICTURES:
        pieces.append(text(f"The first {_PICTURES:,} files have a picture."))
    for number, group in enumerate(groups, 1):
        members = sorted(group.members, key=lambda x: (x.photograph, not x.keep))
        pieces.append(render("copies", "group", number, group, members, pictures, sizes))
    return page("copies", "Copies", pieces)


def _picture(path: str) -> str:
    picture = thumbnail(path).convert("RGB")
    picture.thumbnail((_SIDE, _SIDE))
    return data_url(picture, "JPEG", quality=75)
