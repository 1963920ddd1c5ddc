"""The step of an assignment that waits for all of the reader's functions."""

from collections.abc import Callable, Mapping
from typing import Any

from .problems import PASSED, verdict


def all_pass(answers: Mapping[Callable[[Any], None], Callable[..., Any]]) -> bool:
    """Say whether every check passes its answer, and print the names of the answers that fail."""
    waiting = [x.__name__ for check, x in answers.items() if verdict(check, x) != PASSED]
    if waiting:
        print(f"Not yet: the result waits for {', '.join(waiting)}.")
    return not waiting
