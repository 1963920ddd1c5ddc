"""Where the book, its records and its models are, in a checkout and in an installed wheel."""

import json
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parent


def moved_pages(root: Path = ROOT) -> dict[str, str]:
    """Return today's name for each page that an earlier release had under another.

    A name is a path below ``book``, without a suffix. Pages that were joined have one successor.
    """
    table = root / "book" / "moved.json"
    return json.loads(table.read_bytes()) if table.exists() else {}


def model_path(name: str) -> Path:
    """Return the file of a shipped model, such as ``"bike"``."""
    return ROOT / "data" / "models" / f"{name}.lattice"
