"""Builds of a reader's folder, whose changed pages may come from an earlier edition of the book.

Such a page can link to a page or a heading that has gone, or name a figure that has moved.
Neither fails the reader's build. In the book's own checkout, both do.
"""

import os
from logging import LogRecord
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util import docname_join, logging

from .._base.html import render
from ..resources import moved_pages
from ..upgrade.written import MANIFEST, read_manifest
from .folder import read_retired

_LOGGER = logging.getLogger(__name__)


class OutdatedLinks(SphinxPostTransform):
    """Leads a link to an absent page to its successor, or else turns it into text.

    A link to an absent heading leads to the top of its page.
    """

    default_priority = 5  # MyST resolves links at 9

    def run(self, **kwargs: Any) -> None:
        names = read_manifest(Path(self.env.srcdir))
        ours = {name.removesuffix(".md") for name in names if name.endswith(".md")}
        moved = moved_pages(Path(self.env.srcdir))
        successors = {f"book/{old}": f"book/{new}" for old, new in moved.items()}
        for link in list(self.document.findall(pending_xref)):
            page = self.linked_page(link)
            if page not in ours:
                continue
            if page not in self.env.found_docs and successors.get(page) in self.env.found_docs:
                page = successors[page]
                link.attributes |= {"reftype": "myst", "refdomain": "doc", "reftarget": page}
            if page not in self.env.found_docs:
                _LOGGER.info(f"{self.env.docname} links to {page}, which is not in this build")
                link.replace_self(nodes.emphasis(text=link.astext() or page))
            elif link.get("reftargetid") not in self.env.metadata[page].get("myst_slugs", {}):
                link["reftargetid"] = None

    def linked_page(self, link: pending_xref) -> str | None:
        if link["reftype"] not in ("doc", "myst"):
            return None
        if link["refdomain"] == "doc":  # MyST has found the file
            return link["reftarget"]
        path = link["reftarget"].partition("#")[0]
        return docname_join(link["refdoc"], path.removesuffix(".md"))


def unlist_removed_pages(app: Sphinx, config: Config) -> None:
    """Take the pages that were removed out of a table of contents that the reader has changed."""
    folder = Path(app.srcdir)
    absent = [name for name in read_manifest(folder) if not (folder / name).exists()]
    removed = {name.removesuffix(".md") for name in absent}
    for page in config.external_site_map.values():
        for part in page.subtrees:
            part.items = [item for item in part.items if str(item) not in removed]


def link_retired_pages(app: Sphinx, page: str, _: str, context: dict[str, Any], __: object) -> None:
    """List on the front page the changed files that have left the book."""
    if page != app.config.root_doc:
        return
    folder = Path(app.srcdir)
    links = {}
    for name in read_retired(folder):
        is_built = name.removesuffix(".md") in app.env.found_docs
        if (folder / name).exists() and not is_built:
            path = Path(os.path.relpath(folder / name, Path(app.outdir, page).parent))
            links[name] = path.as_posix()
    if links:
        context["body"] = render("pages", "retired", links) + context["body"]


def is_not_about_a_repeated_label(record: LogRecord) -> bool:
    return not str(record.msg).startswith("duplicate label")


def allow_earlier_editions(app: Sphinx) -> None:
    """Set all this up if ``lattice book`` wrote the folder that is being built."""
    if not Path(app.srcdir, MANIFEST).exists():
        return
    app.add_post_transform(OutdatedLinks)
    app.connect("config-inited", unlist_removed_pages, priority=920)  # the contents are read at 900
    app.connect("html-page-context", link_retired_pages)
    logging.getLogger("sphinx.domains.std").logger.addFilter(is_not_about_a_repeated_label)
