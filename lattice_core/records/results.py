"""Results as JSON values: storing them, keeping their times apart, and comparing them."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .._base.atomic import replacing
from ..resources import ROOT

#: Processors round differently. Floats agree if they differ by this share, plus `MARGIN`.
TOLERANCE = 1e-3
#: Results are rates, scores and correlations, in which this much is rounding. An SVM's solver
#: stops about this far from the optimum.
MARGIN = 2e-3


def read(name: str) -> dict[str, Any]:
    """Return the fields of a record, or none if it is missing."""
    return json.loads(_path(name).read_text("utf-8")) if _path(name).exists() else {}


def write(name: str, fields: dict[str, Any]) -> None:
    """Store a record, a field a line."""
    lines = [f' "{key}": {json.dumps(value, allow_nan=False)}' for key, value in fields.items()]
    with replacing(_path(name)) as file:
        file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def _path(name: str) -> Path:
    return Path(os.environ.get("LATTICE_RESULTS") or ROOT / "data" / "results") / f"{name}.json"


def plain(result: Any) -> Any:
    """Return a result as JSON would bring it back, with floats cut to seven digits."""
    text = json.dumps(result, default=lambda array: array.tolist())
    return json.loads(text, parse_float=lambda digits: float(f"{float(digits):.7g}"))


def take_times(result: Any, place: tuple = ()) -> list[list[Any]]:
    """Remove every entry called ``"times"`` from a result. Return them, each after its place."""
    taken = []
    if isinstance(result, dict) and "times" in result:
        taken.append([list(place), result.pop("times")])
    if isinstance(result, dict | list):
        for step in result if isinstance(result, dict) else range(len(result)):
            taken += take_times(result[step], (*place, step))
    return taken


def with_times(result: Any, times: list[list[Any]]) -> Any:
    """Undo `take_times`."""
    for place, entry in times:
        home = result
        for step in place:
            home = home[step]
        home["times"] = entry
    return result


def differences(
    old: Any, new: Any, where: str, slack: Mapping[str, float], allowed: float = 0
) -> Iterator[str]:
    """Describe where two results differ by more than rounding, or than their entry's ``slack``."""
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        for key in old:
            place = f"{where}[{key!r}]"
            yield from differences(old[key], new[key], place, slack, slack.get(key, allowed))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for n, (before, after) in enumerate(zip(old, new)):
            yield from differences(before, after, f"{where}[{n}]", slack, allowed)
    elif old != new and not _close(old, new, allowed):
        yield f"{where} was {old!r:.80}, and is now {new!r:.80}"


def _close(old: Any, new: Any, slack: float) -> bool:
    if type(old) is not type(new) or type(old) not in (int, float):
        return False
    rounding = TOLERANCE * abs(old) + MARGIN if isinstance(old, float) else 0
    return abs(new - old) <= max(rounding, slack)
