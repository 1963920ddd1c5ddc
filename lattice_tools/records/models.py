"""The models that a record trains. Only ``make models`` lets them replace the shipped ones."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lattice_core._base.atomic import replacing

from ..resources import model_path
from ..storage import save

_dock: ContextVar[Path | None] = ContextVar("dock", default=None)


def ship(model: Any, name: str) -> None:
    """Declare, inside a recorded function, that ``model`` is the one that ships as ``name``.

    The record then holds the hash of its file. No shipped model changes, except under
    ``make models``.
    """
    if dock := _dock.get():
        save(model, dock / f"{name}.lattice")


@contextmanager
def collecting() -> Iterator[dict[str, str]]:
    """Yield a dict that gets the hash of each model given to `ship`, once the block has ended."""
    hashes: dict[str, str] = {}
    with TemporaryDirectory() as dock:
        token = _dock.set(Path(dock))
        try:
            yield hashes
        finally:
            _dock.reset(token)
        for file in sorted(Path(dock).iterdir()):
            hashes[file.stem] = _hash(file)
            if folder := os.environ.get("LATTICE_SHIP_TO"):
                with file.open("rb") as source, replacing(Path(folder, file.name)) as target:
                    shutil.copyfileobj(source, target)


def replaced(hashes: dict[str, str]) -> list[str]:
    """List the models whose shipped file is not the one that was hashed."""
    files = {name: model_path(name) for name in hashes}
    return [name for name, x in files.items() if not x.exists() or _hash(x) != hashes[name]]


def _hash(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
