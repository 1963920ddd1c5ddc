"""The one rule for what a command may replace: never an input, and only its own kind of file."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from lattice_core._base.atomic import check_destination

from ..folders.files import is_own_output


def check_output(path: Path, kind: str, *inputs: str | Path) -> None:
    """Raise unless a file of this kind, such as a "model" or a "picture", may be written there."""
    check_outputs({path: kind}, inputs)


def check_outputs(kinds: Mapping[Path, str], inputs: Iterable[str | Path]) -> None:
    """Do `check_output` for several files."""
    taken = {_identity(given) for given in inputs if os.path.exists(given)}
    for path, kind in kinds.items():
        check_destination(path)
        target = Path(os.path.realpath(path))  # as the write will see it, even through "typo/.."
        if not target.exists():
            continue
        if _identity(target) in taken:
            raise ValueError(f"{path} is this command's input; name another file")
        if target.stat().st_size and not _KINDS[kind](target):
            raise ValueError(
                f"{path} exists and is not a {kind} that lattice wrote; "
                "name another file, or delete it first"
            )


def _identity(path: str | Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino


def _starts_with(mark: bytes) -> Callable[[Path], bool]:
    """Return a test for files that have this mark in their first 4,096 bytes."""

    def test(path: Path) -> bool:
        with path.open("rb") as file:
            return mark in file.read(4096)

    return test


def _is_model(path: Path) -> bool:
    from ..storage import load_scorer

    try:
        load_scorer(path, maps=False)
    except ValueError:
        return False
    return True


def _is_answers(path: Path) -> bool:
    from ..study.results import to_csv

    header = to_csv([], "").strip().encode()
    with path.open("rb") as file:
        return file.readline(200).removeprefix(b"\xef\xbb\xbf").strip() == header


def _is_predictions(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.readline(1 << 20).strip()
    return header.startswith(b"path,label,score,") and header.endswith(b",flag")


_KINDS: dict[str, Callable[[Path], bool]] = {
    "model": _is_model,
    "picture": is_own_output,
    "table of answers": _is_answers,
    "table of predictions": _is_predictions,
    "NumPy array": is_own_output,
    "table of copies": _starts_with(b"path,group,kind,match,score"),
    "page of copies": _starts_with(b"lattice-copies"),
}
