"""Results as JSON values: storing them, keeping their times apart, and comparing them."""

import json
import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lattice_core._base.atomic import replacing

from ..resources import ROOT

#: Processors round differently. Floats agree if they differ by this share, plus `MARGIN`.
TOLERANCE = 1e-3
#: Results are rates, scores and correlations, in which this much is rounding. An SVM's solver
#: stops about this far from the optimum.
MARGIN = 2e-3
#: A check whose tolerance reaches this share of its largest number says too little to keep.
_LAX = 0.25


@dataclass(frozen=True)
class Share:
    """A tolerance for answers: this share of them, rounded up, may differ by any amount."""

    share: float


Tolerance = float | Share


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
    old: Any, new: Any, where: str, tolerances: Mapping[str, Tolerance], allowed: Tolerance = 0
) -> Iterator[str]:
    """Describe where two results differ by more than rounding, or than their key's tolerance."""
    if isinstance(allowed, Share):
        before, after = _leaves(old), _leaves(new)
        moved = sum(not _close(*pair, 0) for pair in zip(before, after))
        if len(before) != len(after) or moved > math.ceil(allowed.share * len(before)):
            yield f"{where} has {len(after)} entries, and {moved} of the {len(before)} have changed"
    elif isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        for key in old:
            place, own = f"{where}[{key!r}]", tolerances.get(key, allowed)
            yield from differences(old[key], new[key], place, tolerances, own)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for n, (before, after) in enumerate(zip(old, new)):
            yield from differences(before, after, f"{where}[{n}]", tolerances, allowed)
    elif not _close(old, new, allowed):
        yield f"{where} was {old!r:.80}, and is now {new!r:.80}"


def weaknesses(result: Any, tolerances: Mapping[str, Tolerance]) -> Iterator[str]:
    """Describe why a comparison with this result could hardly fail, if that is so."""
    if not _numbers(result):
        yield "there is no number to compare"
    for key, tolerance in tolerances.items():
        if numbers := _numbers(_under(key, result)):
            share = tolerance.share if isinstance(tolerance, Share) else 0
            amount = 0 if isinstance(tolerance, Share) else tolerance
            if share >= _LAX or amount > _LAX * max(map(abs, numbers)):
                yield f"the tolerance of {key!r} is too near the size of its numbers"


def _under(key: str, result: Any) -> list[Any]:
    """List the entries of a result that lie under a key, at any depth."""
    if isinstance(result, dict):
        return [x if name == key else _under(key, x) for name, x in result.items()]
    return [_under(key, x) for x in result] if isinstance(result, list) else []


def _leaves(result: Any) -> list[Any]:
    if not isinstance(result, dict | list):
        return [result]
    branches = result.values() if isinstance(result, dict) else result
    return [leaf for branch in branches for leaf in _leaves(branch)]


def _numbers(result: Any) -> list[float]:
    return [leaf for leaf in _leaves(result) if isinstance(leaf, int | float)]


def _close(old: Any, new: Any, tolerance: float) -> bool:
    if type(old) is not type(new) or type(old) not in (int, float):
        return old == new
    rounding = TOLERANCE * abs(old) + MARGIN if isinstance(old, float) else 0
    return abs(new - old) <= max(rounding, tolerance)
