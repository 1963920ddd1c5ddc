"""The book's Sphinx extension."""

import os
from importlib import import_module
from typing import Any

import myst_nb.sphinx_
from sphinx.application import Sphinx
from sphinx.config import Config

from ..datasets.published import anchor_data_folder
from .buttons import link_repository, offer_binder, offer_notebook
from .editions import allow_earlier_editions
from .freshness import Freshness
from .rendering import Renderer
from .search import SectionIndex

# They are in book/_static. A reader's changed _config.yml would not list a new one.
_SCRIPTS = "code.js", "figures.js", "scrolling.js"


def keep_colons(app: Sphinx, kind: str, name: str, _: Any, __: Any, lines: list[str]) -> None:
    """Give an attribute an empty type, or Napoleon takes all before the first colon for one."""
    if lines and kind in ("attribute", "data", "property"):
        lines[0] = f": {lines[0]}"


def read_only_listed_pages(app: Sphinx, config: Config) -> None:
    """Jupyter Book's ``only_build_toc_files`` fails if the folder's path has brackets."""
    pages = [*config.external_site_map, *config.external_site_map.globs()]
    config.include_patterns = [pattern for page in pages for pattern in (page, f"{page}.*")]


def setup(app: Sphinx) -> None:
    # Whatever a cell writes to standard error fails the build. Progress bars would, and so would
    # matplotlib's notice that it is building its font cache, if a cell were the first to import it.
    os.environ["TQDM_DISABLE"] = "1"
    import_module("matplotlib.font_manager")
    myst_nb.sphinx_.SphinxNbRenderer = Renderer  # MyST-NB has no setting for this
    anchor_data_folder()
    Freshness(app)
    SectionIndex(app)
    allow_earlier_editions(app)
    app.add_config_value("repository_url", "", "html")
    for script in _SCRIPTS:
        app.add_js_file(script)
    app.connect("config-inited", read_only_listed_pages, priority=950)
    app.connect("autodoc-process-docstring", keep_colons, priority=400)
    app.connect("html-page-context", offer_notebook, priority=600)
    app.connect("html-page-context", offer_binder, priority=601)
    app.connect("html-page-context", link_repository, priority=602)
