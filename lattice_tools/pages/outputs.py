"""The kinds of output that a cell gives, and the ones that a reader sees."""

import re
from itertools import groupby
from typing import Any, NamedTuple

from nbformat import NotebookNode
from nbformat.v4 import new_output

from .._base.html import render
from .._base.phrases import joined, parted

Output = dict[str, Any]

_RECORDED = re.compile(r"Recorded on (.+) \((data/results/.+)\)\.")


class Origin(NamedTuple):
    """What a "Recorded on" line names."""

    data_sets: list[str]
    files: list[str]


def is_picture(output: Output) -> bool:
    """Tell whether an output is a figure or a slider, also in a snapshot that has only its text."""
    drawn = any(kind.startswith("image/") for kind in output.get("data", {}))
    return drawn or _plain_text(output).startswith(("<Figure", "<slider"))


def is_unseen(output: Output) -> bool:
    """Tell whether an output is there only for the prose or for nbval."""
    return 'class="unseen"' in output.get("data", {}).get("text/html", "")[:20]


def origin_in(output: Output) -> Origin | None:
    """Return what an output names, if it is a "Recorded on" line."""
    found = _RECORDED.fullmatch(_plain_text(output))
    return Origin(parted(found[1]), found[2].split(", ")) if found else None


def one_line(origins: list[Origin]) -> dict[str, str]:
    """Join several lines into one, as text and as HTML. The tooltip names the files."""
    data_sets = joined(name for origin in origins for name in origin.data_sets)
    files = list(dict.fromkeys(file for origin in origins for file in origin.files))
    place = f"{len(files)} files in data/results" if len(files) > 1 else files[0]
    text = f"Recorded on {data_sets} ({place})."
    html = render("outputs", "recorded", text, tooltip=", ".join(files))
    return {"text/plain": text, "text/html": html}


def for_reader(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Leave out a cell's unseen outputs, and join its consecutive "Recorded on" lines."""
    seen = [output for output in outputs if not is_unseen(output)]
    shown = []
    for are_origins, group in groupby(seen, key=lambda output: bool(origin_in(output))):
        run = list(group)
        if are_origins and len(run) > 1:
            origins = [origin for origin in map(origin_in, run) if origin]
            run = [new_output("display_data", one_line(origins))]
        shown += run
    return shown


def _plain_text(output: Output) -> str:
    return "".join(output.get("data", {}).get("text/plain", ""))
