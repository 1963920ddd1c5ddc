"""Checks on a reader's answer to one of the book's problems, and the verdict on it."""

import copy
import functools
import inspect
import traceback
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

PASSED = "Passed."
#: A hint shows an answer only if it has no more numbers than this.
MOST_SHOWN = 8


def grade(
    check: Callable[[Any], None], answer: Any, then: Callable[[Any], object] | None = None
) -> None:
    """Run ``check(answer)``, and print whether it passed. A failure does not stop the notebook.

    An answer that passes is given to ``then``, which puts it to use.
    """
    found = verdict(check, answer)
    print(found)
    if found == PASSED and then is not None:
        then(answer)


def verdict(check: Callable[[Any], None], answer: Any) -> str:
    """Return `PASSED`, or a hint at what is wrong with the answer."""
    results = []

    @functools.wraps(answer)
    def watched(*arguments: Any, **options: Any) -> Any:
        results.append("unfinished")
        results[-1] = answer(*arguments, **options)
        return results[-1]

    try:
        with np.errstate(all="ignore"):
            check(watched if inspect.isfunction(answer) else answer)
    except NotImplementedError:
        return "Not yet: the starter is waiting for your code."
    except Exception as failure:
        if results and results[-1] is None:
            return "Not yet: your function returned None. Is a `return` missing?"
        return f"Not yet: {_explain(failure, answer)}"
    return PASSED


def _explain(failure: Exception, answer: Any) -> str:
    """Return a check's own hint, or say which error arose and where in the answer."""
    error = f"{type(failure).__name__}: {failure}"
    frames = traceback.walk_tb(failure.__traceback__)
    code = getattr(answer, "__code__", None)
    lines = [line - frame.f_code.co_firstlineno for frame, line in frames if frame.f_code is code]
    if lines:
        return f"line {lines[-1] + 1} of your function raised {error}"
    if isinstance(failure, AssertionError):
        return str(failure)
    return f"the check could not use your answer. Has it the right type and shape? {error}"


def compare(
    answer: Callable[..., Any],
    right: Callable[..., Any],
    cases: Iterable[tuple[Any, ...]],
    mistakes: Mapping[str, Callable[..., Any]] | None = None,
    tolerance: float = 1e-6,
) -> None:
    """Require ``answer(*case)`` to equal ``right(*case)`` in every case, as `expect` does.

    ``mistakes`` maps hints to wrong functions. A hint is given only if the answer agrees with
    that function in every case. Each call gets its own copy of the arguments.
    """
    cases = list(cases)

    def results(function: Callable[..., Any]) -> list[Any]:
        return [function(*copy.deepcopy(case)) for case in cases]

    found, expected = results(answer), results(right)
    if _close(tuple(found), tuple(expected), tolerance):
        return
    for hint, mistake in (mistakes or {}).items():
        assert not _close(tuple(found), tuple(results(mistake)), tolerance), hint
    for one, wanted in zip(found, expected):
        expect(one, wanted, tolerance)


def expect(found: Any, expected: Any, tolerance: float = 1e-6) -> None:
    """Raise an `AssertionError` that says how a number, an array or a tuple of them differs."""
    if isinstance(expected, tuple):
        several = isinstance(found, tuple | list | np.ndarray) and len(found) == len(expected)
        assert several, f"return {len(expected)} things."
        for one, wanted in zip(found, expected):
            expect(one, wanted, tolerance)
        return
    assert found is not None, "your function returned None. Is a `return` missing?"
    found, expected = np.asarray(found), np.asarray(expected)
    assert found.shape == expected.shape, f"expected {_kind(expected)}, and got {_kind(found)}."
    wrong = ~np.isclose(found, expected, rtol=0, atol=tolerance)
    if not wrong.any():
        return
    assert np.isfinite(found[wrong]).all(), "your answer holds NaN or infinity."
    if expected.size > MOST_SHOWN:
        raise AssertionError(f"{wrong.sum():,} of {wrong.size:,} numbers are wrong.")
    with np.printoptions(precision=4, suppress=True):
        raise AssertionError(
            f"expected {np.array2string(expected)}, and got {np.array2string(found)}."
        )


def _kind(array: np.ndarray) -> str:
    return f"an array of shape {array.shape}" if array.ndim else "a single number"


def _close(found: Any, expected: Any, tolerance: float) -> bool:
    try:
        expect(found, expected, tolerance)
    except AssertionError:
        return False
    return True
