"""The text of every section, for the search page.

Sphinx's own search fetches each page for its excerpt, which a page opened as a file may not do.
It also ignores the order of the words. ``book/_static/search.js`` takes its place.
"""

import json
import re
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.utils.math import tex2unichar
from sphinx import addnodes
from sphinx.application import Sphinx

_SCRIPT = "search-sections.js"
_SYMBOLS = tex2unichar.mathalpha | tex2unichar.mathbin | tex2unichar.mathrel


def _is_entry(node: nodes.Node) -> bool:
    """Tell whether a node gets a result: a section, a defined term or an object of the library."""
    return isinstance(node, nodes.section | addnodes.desc) or _is_definition(node)


def _is_definition(node: nodes.Node) -> bool:
    return isinstance(node, nodes.definition_list_item) and "myst" in node.parent["classes"]


def _is_code(node: nodes.Node) -> bool:
    return isinstance(node, nodes.literal_block | nodes.doctest_block | addnodes.desc_signature)


def _is_unsearched(node: nodes.Node) -> bool:
    """Tell whether a node is an inner entry, an HTML output, a comment or a solution."""
    is_solution = isinstance(node, nodes.Element) and "tag_solution" in node["classes"]
    return _is_entry(node) or is_solution or isinstance(node, nodes.raw | nodes.comment)


def _readable(formula: str) -> str:
    """Return a formula that needs no typesetting as text, and a mark of omission for any other."""
    text = re.sub(r"\\([A-Za-z]+)", lambda name: _SYMBOLS.get(name[1], name[0]), formula)
    return "[…]" if re.search(r"[\\{}^_]", text) else text


def _gather(node: nodes.Node, prose: list[str], code: list[str]) -> None:
    """Add the pieces of a node's text to the two lists."""
    if _is_unsearched(node):
        return
    if _is_code(node):
        code.append(f"{node.astext()} ")
    elif isinstance(node, nodes.math | nodes.math_block):
        prose.append(_readable(node.astext()))
    elif isinstance(node, nodes.Text):
        prose.append(node.astext())
    else:
        for child in node.children:
            _gather(child, prose, code)
    if not isinstance(node, nodes.Inline | nodes.Text):
        prose.append(" ")


def _text(pieces: list[str]) -> str:
    return " ".join("".join(pieces).split())


def _entry(node: Any) -> dict[str, str]:
    """Return the anchor, the heading, the prose and the code of an entry."""
    heading, *body = node.children
    title: list[str] = []
    prose: list[str] = []
    code: list[str] = []
    _gather(heading, title, code)
    for child in body:
        _gather(child, prose, code)
    anchor = next(iter(heading["ids"] + node["ids"]), "")
    name = anchor if isinstance(node, addnodes.desc) else _text(title)
    return {"anchor": anchor, "heading": name, "prose": _text(prose), "code": _text(code)}


def anchor_definitions(app: Sphinx, tree: nodes.document, page: str) -> None:
    """Give each defined term an address, such as ``glossary.html#term-stride``."""
    for definition in tree.findall(nodes.definition_list_item):
        if _is_definition(definition):
            term = definition.next_node(nodes.term)
            term["ids"] = [nodes.make_id(f"term-{term.astext()}")]


class SectionIndex:
    """Gathers the sections as the pages are written. Every build writes every page."""

    def __init__(self, app: Sphinx) -> None:
        self.sections: list[dict[str, str]] = []
        app.connect("doctree-resolved", anchor_definitions)
        app.connect("html-page-context", self.add_page)
        app.connect("build-finished", self.write)

    def add_page(
        self, app: Sphinx, page: str, _: str, __: object, tree: nodes.document | None
    ) -> None:
        if page == "search":
            app.add_js_file(_SCRIPT, defer="defer")
            app.add_js_file("search.js", defer="defer")
        if tree is None:
            return
        place = {"url": app.builder.get_target_uri(page), "page": app.env.titles[page].astext()}
        self.sections += [place | _entry(node) for node in tree.findall(_is_entry)]

    def write(self, app: Sphinx, error: Exception | None) -> None:
        if self.sections:
            script = f"const SECTIONS = {json.dumps(self.sections)};"
            Path(app.outdir, "_static", _SCRIPT).write_text(script, "utf-8")
