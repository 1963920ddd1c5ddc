"""What many pictures share is no evidence that two of them are one photograph.

The frames of a fixed camera agree nearly everywhere, and so do the forms of one template. Such
pictures are a *scene*. Within it a pair is judged by what the rest does not share, as idf does for
words: it is one photograph if it differs nowhere, or if it agrees where the others differ.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from lattice_core.parallel import imap

from ..folders.splits import linked_groups
from .comparison import EDITED, EXACT, FRAMING, RELATED
from .search import Link, Searcher
from .sketches import Sketch
from .verdicts import Verdict, is_mostly_blank, verdicts
from .warping import displacement

#: So many different photographs with one framing are a scene. Fewer may be a picture, and its
#: copies with a caption and with a watermark.
SCENE = 4

_SAMPLE = 5  # so many of a query's matches are compared with each other, to see if they are a scene


def judged(
    sketches: Sequence[Sketch], links: Sequence[list[Link]], threads: int | None = None
) -> list[list[Link]]:
    """Return each picture's links, with `RELATED` for those that only a scene made `EDITED`."""
    every = [(number, link) for number, own in enumerate(links) for link in own]
    pairs = np.array([(number, link.other) for number, link in every], int).reshape(-1, 2)
    still = np.array([_is_still(sketches, *pair) for pair in every], bool)
    framings = linked_groups(len(sketches), pairs[still])

    # A closer look is worth its time only in a crowd of one framing, or on blank paper.
    crowded = np.bincount(framings)[framings] >= SCENE
    edited = np.array([link.kind == EDITED for _, link in every], bool)
    doubted = edited & crowded[pairs].any(axis=1)
    for row in np.flatnonzero(edited & still & ~doubted):
        doubted[row] = is_mostly_blank(sketches[pairs[row, 0]])
    if not doubted.any():
        return list(links)

    def look_closer(number: int) -> list[Verdict]:
        return verdicts(sketches[number], links[number], sketches, crowded[number])

    numbers = np.unique(pairs[doubted, 0]).tolist()
    found = np.full(len(pairs), Verdict.MARKED)
    looked_at = np.isin(pairs[:, 0], numbers)
    found[looked_at] = np.concatenate(list(imap(look_closer, numbers, threads, "comparing")))
    refuted = doubted & _refuted(pairs, found, still, framings)

    result: list[list[Link]] = [[] for _ in links]
    for (number, link), is_refuted in zip(every, refuted):
        result[number].append(link._replace(kind=RELATED) if is_refuted else link)
    return result


def best_links(searcher: Searcher, query: Sketch, limit: int) -> list[Link]:
    """Return a query's strongest matches. They are judged as a small collection of their own."""
    found = searcher.find(query, max(limit, 2 * _SAMPLE))
    identities = [searcher.sketches[link.other].identity for link in found]
    distinct = {key: link for key, link in zip(identities, found) if link.kind != EXACT}
    if len(distinct) + 1 >= SCENE:
        matches = list(distinct.values())
        sketches = [query, *(searcher.sketches[link.other] for link in matches)]
        own = [link._replace(other=n) for n, link in enumerate(matches, 1)]
        links: list[list[Link]] = [own, *([] for _ in own)]
        for one, other in combinations(own[:_SAMPLE], 2):
            between = other.transform @ np.linalg.inv(one.transform)
            links[one.other].append(other._replace(kind=EDITED, transform=between))
        kinds = {key: link.kind for key, link in zip(distinct, judged(sketches, links, 1)[0])}
        found = [link._replace(kind=kinds.get(key, EXACT)) for key, link in zip(identities, found)]
    return sorted(found, key=lambda link: link.rank)[:limit]


def _is_still(sketches: Sequence[Sketch], number: int, link: Link) -> bool:
    """Say whether two pictures that are not exact copies have the same framing."""
    shapes = sketches[number].thumbnail.shape, sketches[link.other].thumbnail.shape
    return link.kind != EXACT and displacement(*shapes, link.transform) < FRAMING


def _refuted(
    pairs: NDArray, found: NDArray, still: NDArray, framings: NDArray
) -> NDArray[np.bool_]:
    """Say which links join two photographs, given the verdict on each."""
    same = found == Verdict.SAME
    photographs = linked_groups(len(framings), pairs[still & same])
    in_scene = _count_distinct(framings, photographs)[framings] >= SCENE
    refuted = np.where(in_scene[pairs].any(axis=1), ~same, found == Verdict.OTHER)

    # A crop that fits several photographs of a scene shows only what they share.
    crossing = same & (in_scene[pairs].sum(axis=1) == 1)
    if crossing.any():
        ends = pairs[crossing]
        crops, wholes = ends[~in_scene[ends]], ends[in_scene[ends]]
        refuted[crossing] = _count_distinct(crops, photographs[wholes])[crops] > 1
    return refuted


def _count_distinct(groups: NDArray, values: NDArray) -> NDArray[np.intp]:
    """Count the different values in each group."""
    return np.bincount(np.unique([groups, values], axis=1)[0])
