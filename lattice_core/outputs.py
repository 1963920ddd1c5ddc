"""One output in two forms: HTML for readers, and text for scripts and for nbval."""

from dataclasses import dataclass


@dataclass(repr=False)
class _Output:
    html: str
    text: str

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return self.text


def show(html: str, text: str) -> None:
    """Show ``html`` in a notebook, whose snapshot keeps ``text``. A script prints ``text``."""
    from IPython.display import display  # comes with the book extra

    display(_Output(html, text))
