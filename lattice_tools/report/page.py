"""The report's page: it gathers the sections as they are shown, and writes them with the tables."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from lattice_core._base.atomic import check_destination, write_together

from .._base import outputs
from . import blocks
from .collection import Collection
from .notebook import MARK
from .shortcuts import Shortcut
from .summary import summarise
from .tables import findings_json, images_csv
from .validation import CrossValidation

_GENERATOR = "lattice-report"
_PAGE, _FINDINGS, _IMAGES = "report.html", "findings.json", "images.csv"


class Page:
    """The sections of one report.

    Parameters
    ----------
    data, baselines, validation
        What `Collection`, `shortcuts` and `validate` gave.
    """

    def __init__(
        self, data: Collection, baselines: dict[str, Shortcut], validation: CrossValidation
    ) -> None:
        self.data, self.validation = data, validation
        self.summary = summarise(data, baselines, validation)
        self._sections: dict[str, str] = {}

    @contextmanager
    def section(self, title: str) -> Iterator[None]:
        """Keep what a block shows, under a title. Running the block again replaces that."""
        with outputs.collecting() as shown:
            yield
        self._sections[title] = "\n".join(output.html for output in shown)
        for output in shown:
            outputs.show(output.html, output.text)

    def files(self, folder: str | os.PathLike) -> dict[Path, bytes]:
        """Return the page and the tables, under their paths in ``folder``."""
        pieces = [blocks.sections({title: html for title, html in self._sections.items() if html})]
        title = f"What is in “{self.data.root.resolve().name}”?"
        table = images_csv(self.data, self.validation, self.summary)
        images = table.encode("utf-8", "surrogateescape")
        found: dict[str, Any] = {"generator": _GENERATOR, **findings_json(self.summary)}
        found |= {"table": _digest(images)}
        return {
            Path(folder, _PAGE): blocks.page("report", title, pieces).encode("utf-8", "replace"),
            Path(folder, _FINDINGS): json.dumps(found, indent=1).encode() + b"\n",
            Path(folder, _IMAGES): images,
        }

    def write(self, folder: str | os.PathLike) -> None:
        """Write ``report.html``, ``findings.json`` and ``images.csv``: all of them, or none."""
        check_folder(folder)
        write_together(self.files(folder))


def check_folder(folder: str | os.PathLike) -> None:
    """Raise unless the page and the tables may be written here, over none but a report's own."""
    page, findings, images = (Path(folder, name) for name in (_PAGE, _FINDINGS, _IMAGES))
    for path in page, findings, images:
        check_destination(path)
    for path in page, findings:
        content = _content(path)
        is_export = path == page and MARK.encode() in content  # of the notebook, by Jupyter
        if content and not is_export and _GENERATOR.encode() not in content[:4096]:
            raise ValueError(f"{path} exists and is not a report; name another folder")
    written = None
    with suppress(ValueError, KeyError):
        written = json.loads(_content(findings))["table"]
    if _content(images) and _digest(_content(images)) != written:
        raise ValueError(f"{images} is not as a report wrote it; rename it, or name another folder")


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
