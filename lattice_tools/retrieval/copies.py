"""The copies within one collection of images, and the groups that they form."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from lattice_core.parallel import imap

from ..folders.splits import linked_groups, merged
from .comparison import EDITED, FRAMING, KINDS, RELATED
from .search import Link, Searcher
from .sketches import Sketch
from .warping import corners, scaling

#: So many different pictures of one size and one view are the frames of a fixed camera.
SCENE = 8


class Copies:
    """How some images match each other. A few links an image are kept, and never all pairs.

    Parameters
    ----------
    sketches : sequence of Sketch
        The images. A number is a place among them.
    threads : int, optional
        By default ``LATTICE_THREADS``, or all cores. The result does not depend on it.

    Attributes
    ----------
    pairs : ndarray of int
        The two images of each link.
    kinds : ndarray of str
        The kind of each link.
    best : dict
        The strongest `Link` of each image that has a match, under its number.
    in_scene : ndarray of bool
        Which images are frames of a fixed camera.
    """

    def __init__(self, sketches: Sequence[Sketch], threads: int | None = None) -> None:
        numbers = range(len(sketches))
        found = imap(Searcher(sketches).neighbours, numbers, threads, "matching")
        links = [(number, link) for number, own in zip(numbers, found) for link in own]
        self.pairs = np.array([(number, link.other) for number, link in links], int).reshape(-1, 2)

        still = np.array([_is_still(sketches[n], sketches[x.other], x) for n, x in links], bool)
        views = linked_groups(len(sketches), self.pairs[still])
        self.in_scene = np.bincount(views)[views] >= SCENE
        for row in np.flatnonzero(still & self.in_scene[self.pairs[:, 0]]):
            number, link = links[row]
            links[row] = number, link._replace(kind=RELATED)
        self.kinds = np.array([link.kind for _, link in links], str)

        self.best: dict[int, Link] = {}
        for number, link in sorted(links, key=lambda pair: pair[1].rank):
            self.best.setdefault(number, link)
            if link.other not in self.best:
                back = np.linalg.inv(link.transform)
                self.best[link.other] = link._replace(other=number, transform=back)
        self.best = dict(sorted(self.best.items()))

    def groups(self, weakest: str = RELATED) -> NDArray[np.intp]:
        """Number the images so that those joined by links of this kind, or stronger, share one."""
        if weakest not in KINDS:
            raise ValueError(f"a kind of match is one of {', '.join(KINDS)}, not {weakest!r}")
        strong = np.isin(self.kinds, KINDS[: KINDS.index(weakest) + 1])
        return linked_groups(len(self.in_scene), self.pairs[strong])

    def for_folds(self, labels: NDArray[np.intp], *subjects: NDArray) -> NDArray[np.intp]:
        """Return the groups to keep within one fold, given each image's class number and subject.

        Related shots stay together, unless they fill over half of several classes. Then they are
        the setting of the task, as a fixed camera's scene is, and only true copies are joined.
        """
        related, copies = self.groups(RELATED), self.groups(EDITED)
        (groups, classes), sizes = np.unique([related, labels], axis=1, return_counts=True)
        filled = np.bincount(groups[sizes > np.bincount(labels)[classes] / 2])
        settings = np.flatnonzero(filled >= min(2, len(set(classes))))
        mixed = np.where(np.isin(related, settings), len(related) + copies, related)
        return merged(mixed, *subjects)


def best_links(searcher: Searcher, query: Sketch, limit: int) -> list[Link]:
    """Return a query's strongest matches. If it is a frame of a fixed camera, they are related."""
    links, sketches = searcher.find(query, max(limit, SCENE + 2)), searcher.sketches
    still = [_is_still(query, sketches[link.other], link) for link in links]
    frames = {sketches[link.other].digest for link in compress(links, still)}
    if len(frames) + 1 >= SCENE:
        links = [x._replace(kind=RELATED) if same else x for x, same in zip(links, still)]
    return sorted(links, key=lambda link: link.rank)[:limit]


def _is_still(one: Sketch, other: Sketch, link: Link) -> bool:
    """Say whether two pictures that are not exact copies have the same size and the same view."""
    if one.shape != other.shape or one.digest == other.digest:
        return False
    shape = one.thumbnail.shape
    to_unit = scaling(shape, (1, 1))
    moves = corners(shape, to_unit @ link.transform) - corners(shape, to_unit)
    return bool(np.all(abs(moves) < FRAMING))
