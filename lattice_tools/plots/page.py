"""Things that go straight into the page: tables, source code and numbers quoted in prose."""

import inspect
import json
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from .._base.outputs import show
from ..resources import ROOT, moved_pages

_UNSEEN = '<span class="unseen" hidden></span>'
_QUOTED = "quoted: "

#: The texts that `quote` has been given, as attributes.
said = SimpleNamespace()


class _Text(str):
    """A string that prose shows without quotation marks."""

    def __repr__(self) -> str:
        return str(self)


def quote(**texts: object) -> None:
    """Give texts to the prose, which shows one by evaluating ``plots.said.name``.

    The reader sees no output. The chapter's snapshot keeps the texts, so nbval compares them.
    """
    vars(said).update({name: _Text(text) for name, text in texts.items()})
    show(_UNSEEN, _QUOTED + json.dumps({name: str(text) for name, text in texts.items()}))


def quotes_in(notebook: dict[str, Any]) -> dict[str, str]:
    """Return all that an executed notebook gave to `quote`."""
    texts: dict[str, str] = {}
    for cell in notebook["cells"]:
        for output in cell.get("outputs", []):
            plain = "".join(output.get("data", {}).get("text/plain", ""))
            if plain.startswith(_QUOTED):
                texts |= json.loads(plain.removeprefix(_QUOTED))
    return texts


def quoted(chapter: str) -> dict[str, str]:
    """Return what a chapter of the book, named by its path below ``book``, quotes unchanged."""
    chapter = moved_pages().get(chapter, chapter)
    return quotes_in(json.loads((ROOT / "book" / f"{chapter}.ipynb").read_text("utf-8")))


def check(*values: Any, decimals: int = 2) -> None:
    """Note numbers from a figure for nbval, which cannot compare pictures. Readers see nothing."""
    numbers = np.concatenate([np.ravel(value) for value in values]).astype(float)
    show(_UNSEEN, "checked: " + " ".join(f"{number:z.{decimals}f}" for number in numbers))


def source(*functions: Callable[..., Any]) -> None:
    """Show the code of functions from the library."""
    from pygments import highlight  # comes with the book extra
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import PythonLexer

    code = "\n\n".join(map(inspect.getsource, functions))
    names = ", ".join(function.__name__ for function in functions)
    look = HtmlFormatter(prestyles="font-size: 0.7rem; word-break: normal")
    show(highlight(code, PythonLexer(), look), f"<source of {names}>")


def table(data: Any, decimals: int = 1, index: bool = True, **frame: Any) -> None:
    """Show ``pandas.DataFrame(data, **frame)``, with floats rounded and thousands separated."""
    import pandas as pd  # comes with the book extra

    def cell(value: Any) -> str:
        if value is None:
            return "–"
        if isinstance(value, float | np.floating):
            return "–" if np.isnan(value) else f"{value:z,.{decimals}f}"
        return f"{value:,}" if isinstance(value, int | np.integer) else str(value)

    texts = pd.DataFrame(data, **frame).map(cell)
    show(texts.to_html(index=index, border=0), texts.to_string(index=index))
