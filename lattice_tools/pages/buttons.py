"""The buttons above a built page: the repository, Binder, and the chapter's notebook."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import nbformat
from sphinx.application import Sphinx

from .notebooks import for_download

_BINDER = "https://mybinder.org/v2"
_BINDER_NOTEBOOKS = "notebooks"  # where postBuild writes them


def offer_notebook(app: Sphinx, page: str, _: str, context: dict[str, Any], __: object) -> None:
    """Put a chapter's executed notebook behind the download button."""
    if not _is_chapter(app, page):
        return
    executed = nbformat.read(Path(app.outdir).parent / "jupyter_execute" / f"{page}.ipynb", 4)
    source, book = Path(app.env.doc2path(page)), Path(app.srcdir, "book")
    notebook = for_download(executed, source, book, app.config.repository_url)
    file = Path(app.outdir, "_sources", f"{page}.ipynb")
    file.parent.mkdir(parents=True, exist_ok=True)
    text = nbformat.writes(notebook)
    file.write_text(text, "utf-8")
    # A page opened as a file may neither fetch nor download another file, but may load a script.
    script = f"saveText({json.dumps(file.name)}, {json.dumps(text)});"
    file.with_suffix(".ipynb.js").write_text(script, "utf-8")
    url = context["pathto"](f"_sources/{page}.ipynb", 1)
    _add_button(context, "download-notebook", url, "download", "Download this notebook")


def offer_binder(app: Sphinx, page: str, _: str, context: dict[str, Any], __: object) -> None:
    """Add a button that runs a chapter on Binder, if the settings give the repository's address."""
    if app.config.repository_url and _is_chapter(app, page):
        url = binder_address(app.config.repository_url, page)
        _add_button(context, "binder", url, "rocket", "Run this notebook on Binder")


def binder_address(repository: str, page: str) -> str:
    """Return the address at which Binder opens the reader's copy of a page, as in ``book/index``.

    The theme's own button would open the page's source, or its snapshot.
    """
    parts = urlsplit(repository)
    if parts.hostname == "github.com":
        source = f"gh/{parts.path.strip('/').removesuffix('.git')}"
    else:
        source = f"git/{quote(repository, safe='')}"
    notebook = f"{_BINDER_NOTEBOOKS}/{page.removeprefix('book/')}.ipynb"
    return f"{_BINDER}/{source}/HEAD?{urlencode({'urlpath': f'lab/tree/{notebook}'})}"


def link_repository(app: Sphinx, page: str, _: str, context: dict[str, Any], __: object) -> None:
    """Add a button that leads to the repository, if the settings give its address."""
    url = app.config.repository_url
    if url and "header_buttons" in context:
        _add_button(context, "source-repository", url, "code-branch", "Source repository")


def _is_chapter(app: Sphinx, page: str) -> bool:
    return "kernelspec" in app.env.metadata.get(page, {})


def _add_button(context: dict[str, Any], name: str, url: str, icon: str, tooltip: str) -> None:
    button = {
        "type": "link",
        "url": url,
        "icon": f"fas fa-{icon}",
        "tooltip": tooltip,
        "label": f"{name}-button",
    }
    context["header_buttons"].insert(0, button)
