"""What the papers' data sets share: finding their files under ``LATTICE_DATA``.

Files are matched by stem at any depth, so the owners' archives and re-encoded copies both load.
Nothing here downloads.
"""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from ..folders import walk
from .base import DataSet


class Published(DataSet):
    """A complete data set in a folder: the given one, or its own under ``LATTICE_DATA``.

    Raises FileNotFoundError, naming what is missing and where to get it, if it is not complete.
    """

    #: The name of its folder, and its name for ``lattice data fetch``.
    key: str
    #: Where its owners publish it.
    home: str
    _official_folder: str
    _landmark: str  # a subfolder that shows the set to be unpacked straight into LATTICE_DATA

    def __init__(self, root: str | os.PathLike | None = None) -> None:
        self.root = self._find() if root is None else Path(root)
        self._files: list[Path] = []
        self._index(list(walk(self.root)))

    def _index(self, found: list[Path]) -> None:
        """Pick this set's files out of those found, and list them in ``_files``."""
        raise NotImplementedError

    def _find(self) -> Path:
        if not os.environ.get("LATTICE_DATA"):
            raise self._missing("needs LATTICE_DATA to name the folder of the data sets")
        data = Path(os.environ["LATTICE_DATA"]).expanduser().absolute()
        for name in self.key, self._official_folder:
            if (data / name).is_dir():
                return data / name
        if (data / self._landmark).is_dir():
            return data
        raise self._missing(f"is missing: there is no folder {data / self.key}")

    def _require(self, names: Sequence[str]) -> None:
        if names:
            shown = ", ".join(names[:3]) + (", ..." if len(names) > 3 else "")
            raise self._missing(f"in {self.root} lacks {len(names)} file(s): {shown}")

    def _missing(self, problem: str) -> FileNotFoundError:
        return FileNotFoundError(
            f"{self.name} {problem}; get it with `lattice data fetch {self.key}` from {self.home}"
        )


def available(loader: Callable[[], object]) -> bool:
    """Say whether a loader, such as `graz02`, finds its whole data set."""
    try:
        loader()
    except FileNotFoundError:
        return False
    return True


def anchor_data_folder() -> None:
    """Make ``LATTICE_DATA`` absolute, for the notebooks, which each run in their own folder."""
    if folder := os.environ.get("LATTICE_DATA"):
        os.environ["LATTICE_DATA"] = str(Path(folder).expanduser().absolute())
