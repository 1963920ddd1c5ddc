"""Choose a study's photographs and paint them, so that only their pixels tell them apart."""

import io
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from lattice_core.images import ImageLike, as_grey
from lattice_core.parallel import imap

from .. import inversion
from ..inversion import protocol
from ..retrieval import ImageIndex
from . import ALL_LEVELS, HISTOGRAM, LEVELS
from .store import Photograph

#: The side in pixels at which the machine baseline sees photographs.
SIDE = 256


def square(image: ImageLike, side: int = SIDE) -> np.ndarray:
    """Stretch a photograph to ``side`` by ``side``. In 15 Scenes, its shape hints at its class."""
    return as_grey(np.rint(protocol.square(image, side)).astype(np.uint8))


def at_level(image: np.ndarray, level: str, method: str = "average") -> np.ndarray:
    """Return a `square` photograph as an observer sees it at one of `ALL_LEVELS`, as uint8."""
    if level not in ALL_LEVELS:
        raise ValueError(f"no level {level!r}; choose from {', '.join(ALL_LEVELS)}")
    if level == HISTOGRAM:
        image = inversion.invert(image, 2048, method=method, from_histogram=True)
    elif level != "original":
        image = inversion.invert(image, LEVELS[level], method=method)
    return np.clip(np.rint(image), 0, 255).astype(np.uint8)


def choose(classes: Mapping[str, Sequence[Path]], count: int, seed: int) -> dict[str, list[Path]]:
    """Draw up to ``count`` photographs a class, passing over copies of any drawn before.

    Other shots of the same thing are passed over too, unless several classes consist of such.
    """
    random = np.random.default_rng(seed)
    orders = [[paths[n] for n in random.permutation(len(paths))] for paths in classes.values()]
    index, labels, drawn = ImageIndex(), list[int](), list[Path]()
    chosen: list[list[Path]] = [[] for _ in orders]
    copied: dict[Path, Path] = {}
    while wanting := [n for n, own in enumerate(chosen) if len(own) < count and orders[n]]:
        for label in wanting:
            more, orders[label] = orders[label][:count], orders[label][count:]
            index.add(more)
            labels += [label] * len(more)
            drawn += more
        chosen, copied = [[] for _ in orders], {}
        firsts: dict[int, Path] = {}
        for path, label, group in zip(drawn, labels, index.copies.for_folds(np.array(labels))):
            if firsts.setdefault(group, path) != path:
                copied[path] = firsts[group]
            elif len(chosen[label]) < count:
                chosen[label].append(path)

    for path, original in copied.items():
        logging.getLogger(__name__).warning("%s: left out as a match of %s", path, original)
    for name, own in zip(classes, chosen):
        if len(own) < 2:
            raise ValueError(
                f"the class {name!r} needs two different photographs, an example and a trial"
            )
    return dict(zip(classes, chosen))


def paint(
    chosen: Mapping[str, Sequence[Path]],
    root: Path,
    examples: int,
    tested: int,
    method: str,
    side: int,
    from_histogram: bool = False,
) -> Iterator[Photograph]:
    """Yield the photographs of a study, named by their paths below ``root``.

    The first ``examples`` of each class come as originals only, and the others at the six levels,
    and with ``from_histogram`` at that one too.
    A class too small for that and ``tested`` others gives up examples, down to half its size.
    """
    shown = ALL_LEVELS if from_histogram else tuple(LEVELS)

    def one(job: tuple[int, Path, bool]) -> Photograph:
        category, path, example = job
        image = square(path, side)
        levels = ("original",) if example else shown
        pictures = {level: _png(at_level(image, level, method)) for level in levels}
        return Photograph(legible(path.relative_to(root).as_posix()), category, example, pictures)

    jobs = [
        (category, path, rank < min(examples, max(len(paths) - tested, len(paths) // 2)))
        for category, paths in enumerate(chosen.values())
        for rank, path in enumerate(paths)
    ]
    return imap(one, jobs, label="painting")


def legible(name: str) -> str:
    """Spell out those bytes of a file's name that are not UTF-8, which SQLite would refuse."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _png(picture: np.ndarray) -> bytes:
    # Compressed, a blurred picture would be shorter than a sharp one.
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "PNG", compress_level=0)
    return file.getvalue()
