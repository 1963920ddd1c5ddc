"""The report as a notebook: its cells, and running them."""

import hashlib
import json
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from .._base import outputs

#: The notebook holds these words, and so does a page that it is exported to.
MARK = "Written by lattice-report"

_IMPORTS = f"""\
# {MARK}. Change the next cell, or any other, and run all.
import lattice_core as lc
from lattice_tools import report
from lattice_tools.folders import list_folder
from lattice_tools.report import show"""

# What each parameter means, in the order of the cell.
_PARAMETERS = {
    "folder": "",
    "labels": "a table of labels; by default any in the folder",
    "label_column": "its column of classes, by heading or number",
    "group_by": "your groups: a column, a pattern, or a dict or function of a path in the folder",
    "groups": "whether subfolders and names may make groups too",
    "quick": "whether to audit without classifying",
    "probe": "whether to add a linear probe of DINOv2, and rank the labels by it",
}
_STEPS = {
    "Listing the folder": "listing = list_folder(folder, labels, label_column, group_by)\n"
    "report.check(listing, model, probe)",
    "Reading the images, and finding their groups": "data = report.Collection(listing, groups)",
    "Trying shortcuts": "baselines = report.shortcuts(data)",
    "Cross-validating": "validation = report.validate(data, model, quick, probe)",
    "Drawing": "page = report.Page(data, baselines, validation)",
}
_SECTIONS = {
    "Verdict": ["show.findings(data, baselines, validation)"],
    "Leaks": ["show.leaks(data)"],
    "The data": ["show.contents(data)", "show.copies(data)"],
    "Flagged images": ["show.flagged(data, validation)"],
    "Shortcuts": ["show.shortcuts(data, baselines, validation)"],
    "Classification": ["show.classification(data, validation)"],
    "What the classifier goes by": ["show.words(validation)", "show.maps(data, validation)"],
    "Going further": ["show.further_reading()"],
}
_WRITE = 'page.write(".")  # report.html, findings.json and images.csv, beside this notebook'


def new_report(parameters: dict[str, Any], settings: dict[str, Any]) -> NotebookNode:
    """Return the notebook, not yet run. Names enter its code only as Python literals."""
    arguments = ", ".join(f"{name}={value!r}" for name, value in settings.items())
    lines = [
        f"{name} = {parameters[name]!r}" + (f"  # {meaning}" if meaning else "")
        for name, meaning in _PARAMETERS.items()
    ]
    lines += [f"model = lc.LatticeClassifier({arguments})"]
    cells = [
        new_markdown_cell(f"# What is in these images?\n\n<!-- {MARK} -->"),
        new_code_cell(_IMPORTS),
        new_code_cell("\n".join(lines), metadata={"tags": ["parameters"]}),
        *(new_code_cell(code) for code in _STEPS.values()),
    ]
    for title, body in _SECTIONS.items():
        code = "\n    ".join([f'with page.section("{title}"):', *body])
        cells += [new_markdown_cell(f"## {title}"), new_code_cell(code)]
    cells += [new_markdown_cell("## Writing the page and the tables"), new_code_cell(_WRITE)]
    for n, cell in enumerate(cells):
        cell.id = f"cell-{n}"
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel})
    mark_as_written(notebook)
    return notebook


def mark_as_written(notebook: dict[str, Any]) -> None:
    """Note a notebook's cells, so that a later report can tell whether the user changed them."""
    notebook["metadata"]["written"] = _digest(notebook["cells"])


def is_as_written(notebook: dict[str, Any]) -> bool:
    """Say whether a notebook is a report whose cells nobody has changed."""
    return notebook.get("metadata", {}).get("written") == _digest(notebook["cells"])


def free_name(folder: Path) -> Path:
    """Return ``report.ipynb``, or a name beside it if the user has made that file their own."""
    names = (f"report-{n}.ipynb" if n > 1 else "report.ipynb" for n in count(1))
    return next(folder / name for name in names if not is_edited(folder / name))


def is_edited(path: Path) -> bool:
    """Say whether a file holds anything but the cells that were written."""
    if not path.exists() or not path.stat().st_size:
        return False
    try:
        return not is_as_written(json.loads(path.read_bytes()))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return True


def run(notebook: NotebookNode, say: Callable[[str], None]) -> Any:
    """Run all but the last cell in this process, and store their outputs. Return the `Page`.

    Each long step is told to ``say``.
    """
    names: dict[str, Any] = {}
    steps = {code: step for step, code in _STEPS.items()} | {_IMPORTS: "Loading the library"}
    for number, cell in enumerate((x for x in notebook.cells[:-1] if x.cell_type == "code"), 1):
        if cell.source in steps:
            say(steps[cell.source])
        with outputs.collecting() as shown:
            exec(cell.source, names)
        cell.execution_count = number
        cell.outputs = [
            new_output("display_data", {"text/html": x.html, "text/plain": x.text}) for x in shown
        ]
    return names["page"]


def _digest(cells: list) -> str:
    sources = ("".join(cell["source"]) for cell in cells)
    return hashlib.sha256(json.dumps(list(filter(None, sources))).encode()).hexdigest()
