"""The verdict on a reader's answer to one of the book's problems."""

from collections.abc import Callable
from typing import Any


def grade(check: Callable[[Any], None], answer: Any) -> None:
    """Run ``check(answer)``, and print whether it passed. A failure does not stop the notebook."""
    try:
        check(answer)
    except NotImplementedError:
        print("Not yet: the starter is waiting for your code.")
    except AssertionError as failure:
        print(f"Not yet: {failure}")
    else:
        print("Passed.")
