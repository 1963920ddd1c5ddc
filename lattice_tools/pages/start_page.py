"""The page that JupyterLab starts on."""

from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from . import sources

_WELCOME = """\
# Start here

These notebooks are your own copy of the book. Open a chapter, and choose **Run ▸ Run All Cells** to
see its figures. Then change something, and run it again: the numbers in the text follow. Most
chapters have a short cell of parameters near the top. Click a folded cell to see its code.

A relative path in `photo` or `folder` starts from the folder of that chapter's notebook. For a
picture beside this page, write `photo = "../mine.jpg"`."""
_RETIRED = """\
## Your notebooks that the book no longer has

They are kept as you changed them.
"""
_RESTORING = """\
## Getting an original back

A notebook that you have changed is never overwritten. To have the original again, rename yours in
the file browser, or delete it, and run this cell. It writes every notebook that is missing."""
_RESTORE = """\
from pathlib import Path

from lattice_tools.pages.copies import write_copies

messages = write_copies(".").messages(Path())
print(*messages or ["No notebook is missing or changed."], sep="\\n")"""


def start_page(
    parts: dict[str, list[Path]], names: dict[Path, str], retired: list[str]
) -> NotebookNode:
    """Return a notebook that links the copy of each page, and the reader's ``retired`` ones."""
    contents = "## Contents"
    for caption, pages in parts.items():
        contents += f"\n\n**{caption}**\n" if caption else "\n"
        contents += "".join(f"\n- [{sources.title(page)}]({names[page]})" for page in pages)
    texts = [_WELCOME, contents]
    if retired:
        texts.append(_RETIRED + "".join(f"\n- [{name}]({name})" for name in retired))
    texts.append(_RESTORING)
    cells = [*map(new_markdown_cell, texts), new_code_cell(_RESTORE)]
    for n, cell in enumerate(cells):
        cell.id = f"cell-{n}"
    return new_notebook(cells=cells, metadata={"kernelspec": sources.KERNEL})
