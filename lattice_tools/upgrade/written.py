"""Telling a page as we wrote it from one that holds a reader's work."""

import hashlib
import json
from pathlib import Path
from typing import Any

#: In a folder of ``lattice book``, the hash of each file as it was written, even if it has since
#: left the book.
MANIFEST = ".written.json"

# The manifest of the last release whose folders had none.
_FIRST_MANIFEST = Path(__file__).with_name("first_manifest.json")


def read_manifest(folder: Path) -> dict[str, str]:
    """Return the hash of each file that we have ever written into a folder."""
    manifest = folder / MANIFEST
    if manifest.exists():
        return json.loads(manifest.read_bytes())
    return first_manifest() if (folder / "book").exists() else {}


def first_manifest() -> dict[str, str]:
    """Return the hash of each file of the last release whose folders had no manifest."""
    return json.loads(_FIRST_MANIFEST.read_bytes())


def is_unchanged_page(path: Path) -> bool:
    """Say whether ``lattice lab`` or ``lattice book`` wrote a file, and may replace it."""
    file = path.resolve()
    for folder in file.parents:
        if read_manifest(folder).get(file.relative_to(folder).as_posix()) == file_hash(file):
            return True
    return not is_changed_copy(file)


def is_changed_copy(path: Path) -> bool:
    """Say whether a file is there, and is anything but a notebook as ``lattice lab`` wrote it."""
    if not path.exists():
        return False
    try:
        copy = json.loads(path.read_bytes())
        return text_hash(copy) != copy["metadata"]["visual_words"]["text"]
    except (ValueError, KeyError, TypeError):  # not a file that we wrote
        return True


def content_hash(content: bytes) -> str:
    """Return 16 hexadecimal digits."""
    return hashlib.sha256(content).hexdigest()[:16]


def file_hash(file: Path) -> str | None:
    """Return the `content_hash` of a file, or None if there is none."""
    return content_hash(file.read_bytes()) if file.is_file() else None


def json_hash(value: object) -> str:
    """Return the `content_hash` of some JSON values."""
    return content_hash(json.dumps(value, sort_keys=True).encode())


def text_hash(notebook: dict[str, Any]) -> str:
    """Hash what a reader can type. JupyterLab adds an empty cell when the last one is run."""
    texts = ["".join(cell["source"]) for cell in notebook["cells"]]
    return json_hash([text for text in texts if text])
