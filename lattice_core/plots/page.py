"""Things that go straight into the page: sliders, tables and numbers quoted in prose."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure
from myst_nb import glue
from PIL import Image

_SHOW_FRAME = (
    "const frames = this.closest('.slider').querySelectorAll('img');"
    "frames.forEach((frame, n) => frame.hidden = n != this.value);"
    "this.nextElementSibling.textContent = frames[this.value].dataset.value;"
)


def quote(**texts: object) -> None:
    """Make each text available to prose as ``{glue:text}`name```."""
    for name, text in texts.items():
        glue(name, str(text), display=False)


def table(data: Any, decimals: int = 1, index: bool = True, **frame: Any) -> None:
    """Show ``pandas.DataFrame(data, **frame)``, with floats rounded and thousands separated."""

    def cell(value: Any) -> str:
        if isinstance(value, float | np.floating):
            return "–" if np.isnan(value) else f"{value:,.{decimals}f}"
        return f"{value:,}" if isinstance(value, int | np.integer) else str(value)

    texts = pd.DataFrame(data, **frame).map(cell)
    html = texts.to_html(index=index, border=0)
    display({"text/html": html, "text/plain": texts.to_string(index=index)}, raw=True)


def _webp(frame: Any) -> str:
    if isinstance(frame, Figure):
        drawn = io.BytesIO()
        frame.savefig(drawn, format="rgba", dpi=frame.dpi)
        plt.close(frame)
        picture = Image.frombytes("RGBA", frame.canvas.get_width_height(), drawn.getvalue())
    else:
        picture = Image.fromarray(np.clip(np.rint(frame), 0, 255).astype(np.uint8))
    file = io.BytesIO()
    picture.convert("RGB").save(file, "WEBP", quality=88, method=2)
    return base64.b64encode(file.getvalue()).decode()


def slider(frames: Iterable[Any], values: Sequence[Any], label: str, start: int = 0) -> None:
    """Show one of several frames, chosen by a slider that works in a static page.

    Parameters
    ----------
    frames : iterable of matplotlib figures, or of arrays on a 0-255 scale
    values : sequence
        What to show beside the slider for each frame.
    label : str
        What the slider changes.
    start : int
        The frame shown first.
    """
    names, title = [escape(str(value)) for value in values], escape(label)
    images = "".join(
        f'<img src="data:image/webp;base64,{_webp(frame)}" data-value="{name}" '
        f'alt="{title}: {name}"{"" if n == start else " hidden"}>'
        for n, (frame, name) in enumerate(zip(frames, names, strict=True))
    )
    html = (
        f'<div class="slider">{images}<label>{title} <input type="range" autocomplete="off" '
        f'min="0" max="{len(names) - 1}" value="{start}" oninput="{_SHOW_FRAME}">'
        f"<output>{names[start]}</output></label></div>"
    )
    display({"text/html": html, "text/plain": f"<slider: {label}, {len(names)} frames>"}, raw=True)
