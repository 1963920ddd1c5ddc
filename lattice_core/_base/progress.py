"""Progress bars, for people and not for log files."""

import sys
from typing import Any
from weakref import WeakSet

from tqdm import tqdm

_bars: WeakSet[tqdm] = WeakSet()


def watched() -> bool:
    """Say whether standard error goes to a terminal or a notebook."""
    return "ipykernel" in sys.modules or sys.stderr is not None and sys.stderr.isatty()


def progress_bar(total: int | None, label: str) -> tqdm:
    """Return a bar that appears once the work has lasted two seconds."""
    hidden: dict[str, Any] = {} if watched() else {"disable": True}  # TQDM_DISABLE must still count
    bar = tqdm(total=total, desc=label, delay=2, leave=False, **hidden)
    _bars.add(bar)
    return bar


def restart_clocks() -> None:
    """Let every bar forget the time since it was last drawn, which went on something else."""
    for bar in list(_bars):
        bar.unpause()
