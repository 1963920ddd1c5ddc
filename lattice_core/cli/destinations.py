"""The one rule for what a command may replace: never an input, or a file of another kind."""

import os
from collections.abc import Callable
from pathlib import Path

from .._base.atomic import check_destination


def check_output(path: Path, kind: str, *inputs: str | Path) -> None:
    """Raise unless a "model", a "picture" or a "table of answers" may be written at ``path``."""
    check_destination(path)
    target = Path(os.path.realpath(path))  # as the write will see it, even through "typo/.."
    if not target.exists():
        return
    if any(os.path.exists(given) and target.samefile(given) for given in inputs):
        raise ValueError(f"{path} is this command's input; name another file")
    if target.stat().st_size and not _KINDS[kind](target):
        raise ValueError(
            f"{path} exists and is not a {kind}; name another file, or delete it first"
        )


def _is_model(path: Path) -> bool:
    from ..estimators import LatticeClassifier
    from ..storage import load

    try:
        return isinstance(load(path), LatticeClassifier)
    except ValueError:
        return False


def _is_picture(path: Path) -> bool:
    from PIL import Image

    try:
        with Image.open(path):
            return True
    except (OSError, ValueError, Image.DecompressionBombError):
        return False


def _is_answers(path: Path) -> bool:
    from ..study.results import to_csv

    header = to_csv([], "").strip().encode()
    with path.open("rb") as file:
        return file.readline(200).removeprefix(b"\xef\xbb\xbf").strip() == header


_KINDS: dict[str, Callable[[Path], bool]] = {
    "model": _is_model,
    "picture": _is_picture,
    "table of answers": _is_answers,
}
