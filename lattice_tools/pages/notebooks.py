"""A page as a notebook that reads well: for JupyterLab with MyST, or for any viewer."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from myst_parser.mdit_to_docutils.base import default_slugify
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from ..plots.page import quotes_in
from . import blocks, sources
from .citations import Bibliography
from .outputs import for_reader, is_picture

_CITE = re.compile(r"\{cite:([tp])\}`([^`]+)`")
_DOC = re.compile(r"\{doc\}`(?:([^`<]+?)\s*<)?([^`<>]+)>?`")
_LINK = re.compile(r"\[([^\[\]]*)\]\(([\w./-]+\.md)?(?:#([^)\s]+))?(?<!\()\)")
_EVAL = re.compile(r"\{eval\}`(plots\.said\.(\w+))`")
_AUTODOC = re.compile(r"```\{eval-rst\}\n(.*?)```", re.DOTALL)
_FOLDED = {"hide-input", "hide-cell", "remove-input", "remove-cell"}

_SOLUTION = ":::{{dropdown}} Solution\n```python\n{code}\n```\n:::"

_INSTALL_FROM_CLONE = 'get a clone of the book\'s repository and run `pip install ".[lab]"` there'
_INSTALL_FROM_URL = 'run `pip install "lattice-core[lab] @ git+{url}"`'
_DOWNLOAD_NOTE = """\
> This is a chapter of the book *Visual Words*, with its output. To run it,
> {install}.
> The project is not on PyPI. Sliders work once you run or trust the notebook.
>
> The numbers in the text are those of this output, and **do not follow your changes**. They do in
> the notebooks that `lattice lab` opens."""


def for_lab(page: Path, book: Path) -> NotebookNode:
    """Return a page, not yet run, whose links lead to other notebooks and whose numbers are live.

    Until the first run, the numbers are those of the page's snapshot.
    """
    snapshot = page.with_suffix(".ipynb")
    earlier = json.loads(snapshot.read_text("utf-8")) if snapshot.exists() else {"cells": []}
    quotes = quotes_in(earlier)
    blank = {
        "".join(cell["source"])
        for cell in earlier["cells"]
        if not any(map(is_picture, cell.get("outputs", [])))
    }
    cells: list[NotebookNode] = []
    for cell in sources.read(page).cells:
        maybe = ", if the cell above draws one" if cell.source in blank else ""
        cells += _cells(cell, f"Figure{maybe}.")
    notebook = _notebook(cells, page, book)
    for cell in _prose(notebook):
        cell.source = _LINK.sub(_link_to_notebook, cell.source)
        cell.metadata.user_expressions = [
            {"expression": expression, "result": _result(quotes.get(name, "…"))}
            for expression, name in _EVAL.findall(cell.source)
        ]
    return notebook


def for_download(executed: NotebookNode, page: Path, book: Path, repository: str) -> NotebookNode:
    """Return an executed page that needs neither MyST nor the other pages.

    ``repository`` is the address to install the library from, or empty if there is none.
    """
    quotes = quotes_in(executed)
    cells: list[NotebookNode] = []
    for cell in executed.cells:
        cells += _cells(cell, "Figure." if any(map(is_picture, cell.get("outputs", []))) else "")
    notebook = _notebook(cells, page, book)
    for cell in _prose(notebook):
        text = _EVAL.sub(lambda found: _literal(quotes.get(found[2], "…")), cell.source)
        cell.source = blocks.plain(_LINK.sub(r"*\1*", text))
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = for_reader(cell.outputs)
    install = _INSTALL_FROM_URL.format(url=repository) if repository else _INSTALL_FROM_CLONE
    note = _DOWNLOAD_NOTE.format(install=install)
    notebook.cells.insert(1, new_markdown_cell(note, id="about-this-file"))
    notebook.metadata.language_info = executed.metadata.get("language_info", {"name": "python"})
    return notebook


def _cells(cell: NotebookNode, label: str) -> Iterator[NotebookNode]:
    """Yield a cell's sections, or its code and then its caption under ``label``."""
    if cell.cell_type == "markdown":
        for n, piece in enumerate(_AUTODOC.split(cell.source)):
            if n % 2:  # only Sphinx can show docstrings in prose
                names = re.findall(r"\.\. auto\w+:: (\S+)", piece)
                yield from (new_code_cell(f'help("{name}")') for name in names)
            else:
                yield from map(new_markdown_cell, blocks.sections(piece))
        return
    tags = cell.metadata.get("tags", [])
    if "solution" in tags:
        # As text it stays folded in any viewer, and prints no "Passed." under the reader's check.
        yield new_markdown_cell(_SOLUTION.format(code=cell.source))
        return
    code = new_code_cell(cell.source, execution_count=cell.execution_count, outputs=cell.outputs)
    if "parameters" in tags:
        code.metadata.tags = ["parameters"]
    elif _FOLDED.intersection(tags):
        code.metadata.jupyter = {"source_hidden": True}
    if "hide-output" in tags:
        code.metadata.scrolled = True  # a run would unfold a folded output
    yield code
    caption = cell.metadata.get("mystnb", {}).get("figure", {}).get("caption")
    if caption and label:
        yield new_markdown_cell(f"***{label}*** {caption}")


def _notebook(cells: list[NotebookNode], page: Path, book: Path) -> NotebookNode:
    """Resolve citations and page titles, list the works cited, and name cells after headings."""
    bibliography, cited = Bibliography(book / "references.bib"), []

    def citation(found: re.Match[str]) -> str:
        keys = [key.strip() for key in found[2].split(",")]
        cited.extend(keys)
        return bibliography.cite(keys, in_brackets=found[1] == "p")

    def link(found: re.Match[str]) -> str:
        return f"[{found[1] or sources.title(page.parent / f'{found[2]}.md')}]({found[2]}.md)"

    for cell in cells:
        if cell.cell_type == "markdown":
            cell.source = _DOC.sub(link, _CITE.sub(citation, cell.source))
            if "```{bibliography}\n```" in cell.source:
                everything = bibliography.listing(bibliography.entries)
                cell.source = cell.source.replace("```{bibliography}\n```", everything)
    if cited:
        cells.append(new_markdown_cell(f"## References\n\n{bibliography.listing(cited)}"))
    taken = set()
    for n, cell in enumerate(cells):
        heading = cell.cell_type == "markdown" and re.match(r"#+ (.*)", cell.source)
        name = _cell_id(default_slugify(heading[1])) if heading else ""
        cell.id = name if name and name not in taken else f"cell-{n}"
        taken.add(cell.id)
    return new_notebook(cells=cells, metadata={"kernelspec": sources.KERNEL})


def _prose(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "markdown"]


def _cell_id(slug: str) -> str:
    return re.sub(r"[^a-zA-Z0-9-]", "_", slug)[:64]


def _link_to_notebook(found: re.Match[str]) -> str:
    text, file, slug = found.groups("")
    place = f"#cell-id={_cell_id(slug)}" if slug else ""
    return f"[{text}]({re.sub(r'.md$', '.ipynb', file)}{place})"


def _result(text: str) -> dict[str, object]:
    return {"status": "ok", "data": {"text/plain": text}, "metadata": {}}


def _literal(text: str) -> str:
    """Keep Markdown from reading a quoted text as markup."""
    return re.sub(r"[\\`*_\[\]<>|$&]", lambda found: f"&#{ord(found[0])};", text)
