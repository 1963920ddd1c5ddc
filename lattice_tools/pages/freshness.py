"""Which pages a build must run again although their source is unchanged."""

import hashlib
import logging
import os
from collections.abc import Iterable
from importlib.metadata import distributions
from pathlib import Path

from sphinx.application import Sphinx

import lattice_core

from ..resources import ROOT

_PACKAGES = Path(lattice_core.__file__).parent, Path(__file__).parents[1]


def _contents(files: Iterable[Path]) -> list[object]:
    return [(file, hashlib.sha256(file.read_bytes()).digest()) for file in sorted(files)]


def _surroundings(source: Path) -> list[object]:
    """List what any code can depend on: the library, the records, settings and packages."""
    settings = {name: text for name, text in os.environ.items() if name.startswith("LATTICE_")}
    folders = {ROOT / "data", source / "data"}
    files = [file for package in _PACKAGES for file in package.rglob("*.py")]
    files += _PACKAGES[1].glob("templates/*.html")
    files += [file for data in folders for file in data.rglob("*.*")]
    # A setting may name a file of answers, or a folder that has since gained a data set.
    named = [Path(text).expanduser() for text in settings.values() if text]
    named += [entry for folder in named if folder.is_dir() for entry in folder.iterdir()]
    times = sorted((path, path.stat().st_mtime_ns) for path in named if path.exists())
    packages = sorted({f"{package.name} {package.version}" for package in distributions()})
    return [_contents(files), sorted(settings.items()), times, packages]


class Freshness(logging.Handler):
    """Stamps each page that is read without a warning with all that it depends on.

    A page with another stamp, or none, is read again. So a page that failed fails again.
    """

    def __init__(self, app: Sphinx) -> None:
        super().__init__(logging.WARNING)
        self.surroundings = _surroundings(Path(app.srcdir))
        self.snapshots = _contents((ROOT / "book").glob("**/[!.]*.ipynb"))
        self.warned = False
        app.connect("env-get-outdated", self.outdated)
        app.connect("source-read", self.begin)
        app.connect("doctree-read", self.end, priority=900)
        # Writing is quick, and finds the links that an edit to another page has broken.
        app.connect("env-updated", lambda app, env: sorted(env.found_docs))

    def stamp(self, app: Sphinx, page: str) -> str:
        text = Path(app.env.doc2path(page)).read_text("utf-8")
        inputs = [
            self.surroundings if "{code-cell}" in text or "{eval-rst}" in text else None,
            self.snapshots if "quoted" in text and "{code-cell}" in text else None,
        ]
        return hashlib.sha256(repr([text, inputs]).encode()).hexdigest()

    def outdated(self, app: Sphinx, *_: object) -> list[str]:
        stamps = {page: app.env.metadata[page].get("stamp") for page in app.env.found_docs}
        return [page for page, stamp in stamps.items() if stamp != self.stamp(app, page)]

    def begin(self, app: Sphinx, page: str, _: object) -> None:
        self.warned, self.reading = False, self.stamp(app, page)
        logging.getLogger("sphinx").addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self.warned = True

    def end(self, app: Sphinx, _: object) -> None:
        logging.getLogger("sphinx").removeHandler(self)
        if not self.warned:
            app.env.metadata[app.env.docname]["stamp"] = self.reading
