"""Progress bars, for people and not for log files."""

import sys
from typing import Any

from tqdm import tqdm


def watched() -> bool:
    """Say whether standard error goes to a terminal or a notebook."""
    return "ipykernel" in sys.modules or sys.stderr is not None and sys.stderr.isatty()


def progress_bar(total: int | None, label: str) -> tqdm:
    """Return a bar that appears once the work has lasted two seconds."""
    hidden: dict[str, Any] = {} if watched() else {"disable": True}  # TQDM_DISABLE must still count
    return tqdm(total=total, desc=label, delay=2, leave=False, **hidden)
