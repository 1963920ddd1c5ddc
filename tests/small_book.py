"""A book of three pages that uses all the markup of the real one, and runs in seconds."""

import shutil
import subprocess
import sys

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

from lattice_tools.pages import sources
from lattice_tools.resources import ROOT

CONTENTS = """
format: jb-book
root: book/index
parts:
  - caption: The rest
    chapters:
      - file: book/more/notes
      - file: book/more/bibliography
"""
CHAPTER = """\
---
kernelspec: {name: python3, display_name: Python 3}
---
# Doubling

{cite:t}`tuytelaars2007` round descriptors {cite:p}`lowe2004,freytag2014`. See {doc}`more/notes`,
and [the evidence](more/notes.md#why-1433254).

```{code-cell} ipython3
:tags: [parameters, hide-input]

number = 21
```

```{code-cell} ipython3
---
tags: [hide-input]
mystnb:
  figure:
    name: line
    caption: >-
      A line: it "rises".
---
import matplotlib.pyplot as plt
import numpy as np

from lattice_tools import plots
from lattice_tools.plots.quiz import Question, quiz

plots.style()
plt.plot([0, number])
plots.check(number)
plots.table({"folded": [number]})
plt.show()
```

```{code-cell} ipython3
---
mystnb: {figure: {caption: Photographs of a data set.}}
---
plots.check(number)
```

## Playing

```{code-cell} ipython3
frames = [np.full((400, 400), grey) for grey in (0, 128, 255)]
plots.slider(frames, ["black", "grey", "white"], "Shade")
quiz([Question(frames[0], ["night", "day"], "night", frames[1], "of course")])
```

## Evidence

```{code-cell} ipython3
from lattice_tools.records import origin
from lattice_tools.report import blocks

with origin.together():
    origin.say_recorded("first", "MSRC")
    origin.say_recorded("second", "Graz-02")
for n in range(23):
    origin.say_recorded(f"run-{n}", "Graz-02")
    plots.check(n)
plots.table({f"column {n}": [8748, n] for n in range(12)})
origin.say_recorded("alone", "MSRC")
origin.say_live("the sample", "", "MSRC")
if number:
    blocks.emit(blocks.heading("The verdict"), blocks.text("No leak."))
blocks.emit(blocks.finding("note", "Dark.", "Look.", []), blocks.table(["class"], [["cat"]]))
```

```{code-cell} ipython3
:tags: [solution, hide-cell]

plots.grade(lambda answer: None, "my own answer")
```

```{code-cell} ipython3
:tags: [remove-cell]

plots.quote(double=f"{2 * number} *things*")
```

## The result

Twice that is {eval}`plots.said.double`.

Term
: Its meaning,
  on two lines.

:::{note}
Mind $x^2$.
:::

:::::{dropdown} Solution
Add it to itself.

```python
# not a heading
number + number
```
:::::
"""
NOTES = f"""\
# Notes

{"Filler. " * 2000}

## Why 1,433,254?

Because of the grid.

## Training on a lattice

Run `lattice train`, and then `lattice train` again. Each lattice trains on the training images.

## Spelling

A naive quantization of colour gives the neighbours $\\alpha$ and $\\frac{{a}}{{b}}$ one centre.

$$ {" + ".join(f"x_{n}" for n in range(10))} + \\text{{as far as anybody can count}} $$

$$ y = 1 $$

```python
print({".".join(["attribute"] * 20)})
```

Stride
: The distance between patches.

Tf-idf
: A word's weight.

## lattice train

Give it a folder with two classes.

```{{eval-rst}}
.. py:module:: made_up

.. autoclass:: made_up.Model
   :members:
```
"""
MODULE = '''
class Model:
    """A model.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        The weights.
    """

    def __init__(self, cells=4, sizes=(16, 32), stride=1, levels=4, homogeneity=4.0, colour=False):
        pass

    @property
    def cell(self):
        """Side of a cell: a sixth."""
'''
#: What a reader sees of the chapter's many "Recorded on" lines.
RECORDED = [
    "Recorded on MSRC and Graz-02 (25 files in data/results).",
    "Recorded on MSRC (data/results/alone.json).",
]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
expect.set_options(timeout=60_000)


def write_book(root):
    """Write the sources, and a snapshot that quotes one number."""
    shutil.copytree(ROOT / "book" / "_static", root / "book" / "_static")
    for name in "_config.yml", "book/references.bib":
        shutil.copy(ROOT / name, root / name)
    (root / "book" / "more").mkdir()
    for name, text in {
        "_toc.yml": CONTENTS,
        "made_up.py": MODULE,
        "book/index.md": CHAPTER,
        "book/more/notes.md": NOTES,
        "book/more/bibliography.md": "# Bibliography\n\n```{bibliography}\n```\n",
    }.items():
        (root / name).write_text(text, "utf-8")
    sources.normalise(root / "book" / "index.md")
    snapshot = sources.read(root / "book" / "index.md")
    for cell, text in (2, "<Figure size 880x374>"), (-2, 'quoted: {"double": "42 *things*"}'):
        snapshot.cells[cell].outputs = [
            nbformat.v4.new_output("display_data", {"text/plain": text})
        ]
    nbformat.write(snapshot, root / "book" / "index.ipynb")
    return root


def replace(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def prose(path):
    cells = nbformat.read(path, 4).cells
    return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def build(root):
    """Build as `make book` does. Return the exit status and all that was printed."""
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    command += ["build", ".", "-W", "--keep-going"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def tab():
    """A browser tab that must show no script error and ask nothing of another machine."""
    if not CHROMIUM:
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.set_default_timeout(60_000)
        errors, requests = [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        yield page
    local = "file:", "data:", "blob:", "http://127.0.0.1:"
    assert not errors and not [url for url in requests if not url.startswith(local)]
