"""The copies within one collection of images, and the groups that they form."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lattice_core.parallel import imap

from ..folders.splits import linked_groups, merged
from .comparison import EDITED, EXACT, KINDS, RELATED
from .keeping import agree_everywhere, kept
from .scenes import judged
from .search import Link, Searcher
from .sketches import Sketch


class Copies:
    """How some images match each other. A few links an image are kept, and never all pairs.

    Parameters
    ----------
    sketches : sequence of Sketch
        The images. A number is a place among them.
    threads : int, optional
        By default ``LATTICE_THREADS``, or all cores. The result does not depend on it.
    links : sequence of list of Link, optional
        Each image's matches, if they are known already.

    Attributes
    ----------
    sketches : sequence of Sketch
        As given.
    pairs : ndarray of int
        The two images of each link.
    kinds : ndarray of str
        The kind of each link.
    best : dict
        The strongest `Link` of each image that has a match, under its number.
    """

    def __init__(
        self,
        sketches: Sequence[Sketch],
        threads: int | None = None,
        links: Sequence[list[Link]] | None = None,
    ) -> None:
        self.sketches, self._threads = sketches, threads
        if links is None:
            found = imap(Searcher(sketches).neighbours, range(len(sketches)), threads, "matching")
            links = judged(sketches, list(found), threads)
        every = [(number, link) for number, own in enumerate(links) for link in own]
        self.pairs = np.array([(number, link.other) for number, link in every], int).reshape(-1, 2)
        self.kinds = np.array([link.kind for _, link in every], str)

        self._ranked = sorted(every, key=lambda pair: pair[1].rank)
        self.best: dict[int, Link] = {}
        for number, link in self._ranked:
            self.best.setdefault(number, link)
            if link.other not in self.best:
                self.best[link.other] = link.back_to(number)
        self.best = dict(sorted(self.best.items()))

    def groups(self, weakest: str = RELATED) -> NDArray[np.intp]:
        """Number the images so that those joined by links of this kind, or stronger, share one."""
        strong = np.isin(self.kinds, _at_least(weakest))
        return linked_groups(len(self.sketches), self.pairs[strong])

    def for_folds(self, labels: NDArray[np.intp], *subjects: NDArray) -> NDArray[np.intp]:
        """Return the groups to keep within one fold, given each image's class number and subject.

        Copies always stay together. So do related shots, unless they fill over half of several
        classes. Then they are the setting of the task, as a fixed camera's scene is.
        """
        related, copies = self.groups(RELATED), self.groups(EDITED)
        (groups, classes), sizes = np.unique([related, labels], axis=1, return_counts=True)
        filled = np.bincount(groups[sizes > np.bincount(labels)[classes] / 2])
        settings = np.flatnonzero(filled >= min(2, len(set(classes))))
        mixed = np.where(np.isin(related, settings), len(related) + copies, related)
        return merged(mixed, *subjects)

    def weakest_links(self, weakest: str = RELATED) -> dict[int, tuple[int, Link]]:
        """Return for each of `groups` the weakest link that it needs, and that link's image."""
        groups, kinds = self.groups(weakest).tolist(), _at_least(weakest)
        return {groups[n]: (n, link) for n, link in self._forest if link.kind in kinds}

    def agreeing_groups(self) -> NDArray[np.intp]:
        """Number the images so that only copies which agree everywhere share one.

        They may differ in size, tone, compression and which way up they lie. A crop or a mark
        parts them, since it may be what a label is about.
        """
        edited = {frozenset([n, x.other]): (n, x) for n, x in self._ranked if x.kind == EDITED}

        def agrees(pair: tuple[int, Link]) -> bool:
            number, link = pair
            ends = self.sketches[number], self.sketches[link.other]
            return agree_everywhere(*ends, link.transform)

        verdicts = imap(agrees, list(edited.values()), self._threads, "comparing")
        pairs = [list(ends) for ends, verdict in zip(edited, verdicts) if verdict]
        pairs += self.pairs[self.kinds == EXACT].tolist()
        return linked_groups(len(self.sketches), np.array(pairs, int).reshape(-1, 2))

    def keep(self, sizes: Sequence[int]) -> NDArray[np.bool_]:
        """Say which images to keep, given the bytes of each: all but those that a kept one holds.

        Of files that hold each other, the one with the most pixels is kept, and then the one with
        the most bytes. Where none holds all the others, as with two crops, several are kept.
        """

        def keepers(placements: dict[int, NDArray]) -> list[int]:
            order = sorted(placements, key=lambda n: (-np.prod(sketches[n].shape), -sizes[n], n))
            places = kept([sketches[n] for n in order], [placements[n] for n in order])
            return [order[place] for place in places]

        sketches, photographs = self.sketches, self._placements()
        keep = np.ones(len(sketches), bool)
        chosen = imap(keepers, photographs, self._threads, "choosing")
        for members, numbers in zip(photographs, chosen):
            keep[list(members)] = False
            keep[numbers] = True
        return keep

    @cached_property
    def _forest(self) -> list[tuple[int, Link]]:
        """The strongest links that suffice to join each group, in order (Kruskal's algorithm)."""
        from scipy.cluster.hierarchy import DisjointSet  # slow to import

        joined = DisjointSet(self.best)
        return [(number, link) for number, link in self._ranked if joined.merge(number, link.other)]

    def _placements(self) -> list[dict[int, NDArray]]:
        """Return for each photograph the transforms from one of its thumbnails to all of them."""
        neighbours = defaultdict(list)
        for number, link in self._forest:
            if link.kind != RELATED:
                neighbours[number].append(link)
                neighbours[link.other].append(link.back_to(number))
        photographs = []
        while neighbours:
            waiting = [next(reversed(neighbours))]
            placements = {waiting[0]: np.eye(3)}
            while waiting:
                number = waiting.pop()
                for link in neighbours.pop(number):
                    if link.other not in placements:
                        placements[link.other] = link.transform @ placements[number]
                        waiting.append(link.other)
            photographs.append(placements)
        return photographs


def _at_least(weakest: str) -> tuple[str, ...]:
    """Return this kind of match, and the stronger ones."""
    if weakest not in KINDS:
        raise ValueError(f"a kind of match is one of {', '.join(KINDS)}, not {weakest!r}")
    return KINDS[: KINDS.index(weakest) + 1]
