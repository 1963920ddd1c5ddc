"""The line above a result that says what it was computed on."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from .._base.html import render
from .._base.outputs import show
from .._base.phrases import joined


class _Heard(NamedTuple):
    #: The data set of each stored result, under its record's name.
    recorded: dict[str, str]
    #: The lines of the live results.
    live: list[str]


_heard: ContextVar[_Heard | None] = ContextVar("heard", default=None)


@contextmanager
def together() -> Iterator[None]:
    """Let one line speak for all results of a block. If any is live, the line says that."""
    heard = _Heard({}, [])
    token = _heard.set(heard)
    try:
        yield
    finally:
        _heard.reset(token)
    if heard.live:
        _show_live(heard.live[0])
    elif heard.recorded:
        _show_recorded(heard.recorded)


def say_recorded(name: str, data: str) -> None:
    """Announce a stored result."""
    if heard := _heard.get():
        heard.recorded[name] = data
    else:
        _show_recorded({name: data})


def say_live(data: str, reason: str, recorded_on: str | None) -> None:
    """Announce a result that has just been computed."""
    text = f"Computed live on {data}{reason}."
    if recorded_on:
        text += f" The text's numbers follow, but its conclusions are about {recorded_on}."
    if heard := _heard.get():
        heard.live.append(text)
    else:
        _show_live(text)


def _show_recorded(records: dict[str, str]) -> None:
    """Show readers a short line. The snapshot keeps every file's name."""
    data = joined(records.values())
    files = ", ".join(f"data/results/{name}.json" for name in records)
    brief = files if len(records) == 1 else f"{len(records)} files in data/results"
    html = render("outputs", "recorded", f"Recorded on {data} ({brief}).")
    show(html, f"Recorded on {data} ({files}).")


def _show_live(text: str) -> None:
    show(render("outputs", "live", text), text)
