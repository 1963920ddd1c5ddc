"""One output in two forms: HTML for readers, and text for scripts and for nbval."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(repr=False)
class _Output:
    html: str
    text: str

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return self.text


_collected: ContextVar[list[_Output] | None] = ContextVar("collected", default=None)


@contextmanager
def collecting() -> Iterator[list[_Output]]:
    """Yield a list that takes all outputs in place of the notebook."""
    shown: list[_Output] = []
    token = _collected.set(shown)
    try:
        yield shown
    finally:
        _collected.reset(token)


def show(html: str, text: str) -> None:
    """Show ``html`` in a notebook, whose snapshot keeps ``text``. A script prints ``text``."""
    if (shown := _collected.get()) is not None:
        return shown.append(_Output(html, text))
    from IPython.display import display  # comes with the book extra

    display(_Output(html, text))
