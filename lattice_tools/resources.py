"""Where the book, its records and its models are, in a checkout and in an installed wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parent


def model_path(name: str) -> Path:
    """Return the file of a shipped model, such as ``"bike"``."""
    return ROOT / "data" / "models" / f"{name}.lattice"
