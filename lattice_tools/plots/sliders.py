"""Sliders over precomputed frames, which work in a static page."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from .._base.html import data_url, render
from .._base.outputs import show

_GAP = 6  # pixels between the pictures of one frame


def frame_url(frame: Any) -> str:
    """Return the address of a figure, which it closes, or of arrays on a 0-255 scale."""
    if isinstance(frame, list):
        spaced = [np.insert(x, [0] * _GAP, 255, axis=1) for x in frame]
        frame = np.hstack(spaced)[:, _GAP:]
    if isinstance(frame, Figure):
        drawn = io.BytesIO()
        frame.savefig(drawn, format="rgba", dpi=frame.dpi)
        plt.close(frame)
        picture = Image.frombytes("RGBA", frame.canvas.get_width_height(), drawn.getvalue())
    else:
        picture = Image.fromarray(np.clip(np.rint(frame), 0, 255).astype(np.uint8))
    return data_url(picture.convert("RGB"), "WEBP", quality=88, method=2)


def slider(frames: Iterable[Any], values: Sequence[Any], label: str, start: int = 0) -> None:
    """Show one of several frames, chosen by a slider that works in a static page.

    Parameters
    ----------
    frames : iterable of matplotlib figures, or of arrays on a 0-255 scale
        A list of arrays is shown side by side.
    values : sequence
        What to show beside the slider for each frame.
    label : str
        What the slider changes.
    start : int
        The frame shown first.
    """
    shown = list(zip(map(frame_url, frames), values, strict=True))
    html = render("outputs", "slider", shown, label, start)
    show(html, f"<slider: {label}, {len(shown)} frames>")
