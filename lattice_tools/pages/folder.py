"""The folder that ``lattice book`` writes: the book's sources and records, for a reader."""

import json
from pathlib import Path

from lattice_core._base.atomic import replacing

from ..folders import walk
from ..resources import ROOT
from ..upgrade.written import MANIFEST, content_hash, file_hash, read_manifest
from .update import Update

_RETIRED = ".retired.json"

# The folders that have no manifest are known by this page, under the name that it had then.
_FIRST_MARK = "book/lattice/keys.md"

_PAGE_SUFFIXES = ".md", ".ipynb"


def write_folder(folder: Path, root: Path = ROOT) -> Update:
    """Write the book into a folder, or bring it up to date. Changed files are never touched."""
    update = Update()
    if folder.resolve() == root:
        return update
    _check_folder(folder)
    written = read_manifest(folder)
    sources = _sources(root)
    for name, content in sources.items():
        current, wanted = file_hash(folder / name), content_hash(content)
        if current not in (None, wanted, written.get(name)):
            update.kept.append(name)
        elif current != wanted:
            if current is None and name in written and (folder / MANIFEST).exists():
                update.restored.append(name)
            _write(folder / name, content)
    former = {name: digest for name, digest in written.items() if name not in sources}
    _clear_away(folder, former, update)
    hashes = {name: content_hash(content) for name, content in sources.items()}
    _write(folder / MANIFEST, json.dumps(former | hashes, indent=0).encode())
    _write(folder / _RETIRED, json.dumps(update.retired, indent=0).encode())
    return update


def read_retired(folder: Path) -> list[str]:
    """Name the files that the reader has changed and the book no longer has."""
    listing = folder / _RETIRED
    return json.loads(listing.read_bytes()) if listing.exists() else []


def _check_folder(folder: Path) -> None:
    has_book = (folder / _FIRST_MARK).exists() and (folder / "data/results").is_dir()
    is_ours = has_book or (folder / MANIFEST).exists()
    if folder.exists() and not is_ours and any(folder.iterdir()):
        raise ValueError(f"{folder} holds other files; name a new or empty folder")


def _clear_away(folder: Path, former: dict[str, str], update: Update) -> None:
    """Remove the unchanged files that have left the book, and note the changed ones."""
    present = [name for name in former if (folder / name).is_file()]
    unchanged = [name for name in present if file_hash(folder / name) == former[name]]
    update.retired = [name for name in present if name not in unchanged]
    # A changed page may still use a record or a picture that the book has given up.
    has_changed_page = any(name.endswith(_PAGE_SUFFIXES) for name in update.kept + update.retired)
    for name in unchanged:
        if name.endswith(_PAGE_SUFFIXES) or not has_changed_page:
            update.remove(folder, name)
    for name in update.removed:
        if name.endswith(".md"):
            (folder / "_build/html" / name).with_suffix(".html").unlink(missing_ok=True)


def _sources(root: Path) -> dict[str, bytes]:
    files = [*walk(root / "book"), *sorted((root / "data" / "results").glob("*.json"))]
    files += [root / "_toc.yml", root / "_config.yml"]
    wanted = [file for file in files if file.parent.name != "__pycache__"]
    return {file.relative_to(root).as_posix(): file.read_bytes() for file in wanted}


def _write(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file) as target:
        target.write(content)
