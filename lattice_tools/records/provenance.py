"""The code that computes a record: the project's commit, and the versions of its libraries."""

import subprocess
import sys
from typing import Any

from ..resources import ROOT

_LIBRARIES = (
    "faiss",
    "numba",
    "numpy",
    "PIL",
    "scipy",
    "skimage",
    "sklearn",
    "torch",
    "transformers",
)


def provenance() -> dict[str, Any]:
    """Return the commit, or None outside a checkout, and the version of each library in use."""
    loaded = {name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules}
    return {"commit": _commit(), "versions": loaded}


def _commit() -> str | None:
    if not (ROOT / ".git").exists():
        return None

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).strip()

    edited = git("status", "--porcelain", "lattice_core", "lattice_tools", "book/*.md")
    return git("rev-parse", "--short", "HEAD") + (" with changes" if edited else "")
