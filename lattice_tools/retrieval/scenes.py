"""What many pictures share is no evidence that two of them are one photograph.

The frames of a fixed camera agree nearly everywhere, and so do the forms of one template. Such
pictures are a *scene*. Within it a pair is judged by what the rest does not share, as idf does for
words: it is one photograph if it differs nowhere, or if it agrees where the others differ.
"""

from collections.abc import Sequence
from functools import partial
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
    if not any(link.kind == EDITED for own in links for link in own):
        return list(links)
    every = [(number, link) for number, own in enumerate(links) for link in own]
    pairs = np.array([(number, link.other) for number, link in every], int).reshape(-1, 2)
    still = np.array([_is_still(sketches, *pair) for pair in every], bool)
    framings = linked_groups(len(sketches), pairs[still])
    edited = np.array([link.kind == EDITED for _, link in every], bool)
    found = np.full(len(pairs), Verdict.MARKED)

    def look_closer(rows: NDArray[np.bool_], thorough: bool) -> None:
        """Judge all links of the pictures that have one in these rows."""
        if numbers := np.unique(pairs[rows, 0]).tolist():
            judge = partial(verdicts, sketches, links, thorough=thorough)
            results = imap(judge, numbers, threads, "comparing")
            found[np.isin(pairs[:, 0], numbers)] = np.concatenate(list(results))

    # A closer look is worth its time only in a crowd of one framing, or on blank paper.
    crowded = np.bincount(framings)[framings] >= SCENE
    look_closer(edited & crowded[pairs].any(axis=1), thorough=False)
    photographs = linked_groups(len(sketches), pairs[still & (found == Verdict.SAME)])
    in_scene = _count_distinct(framings, photographs)[framings] >= SCENE
    touches_scene = in_scene[pairs].any(axis=1)
    on_paper = edited & ~touches_scene & (found == Verdict.MARKED)
    on_paper[on_paper] = [is_mostly_blank(sketches[n]) for n in pairs[on_paper, 0]]
    look_closer(on_paper, thorough=True)

    same = found == Verdict.SAME
    refuted = edited & np.where(touches_scene, ~same, found == Verdict.OTHER)
    refuted[edited & same] = _is_ambiguous(pairs[edited & same], in_scene, photographs)
    result: list[list[Link]] = [[] for _ in links]
    for (number, link), is_refuted in zip(every, refuted):
        result[number].append(link._replace(kind=RELATED) if is_refuted else link)
    return result


def best_links(searcher: Searcher, query: Sketch, limit: int) -> list[Link]:
    """Return a query's strongest matches. They are judged as a small collection of their own."""
    found = searcher.find(query, max(limit, 2 * _SAMPLE))
    identities = [searcher.sketches[link.other].identity for link in found]
    distinct = {key: link for key, link in zip(identities, found) if link.kind != EXACT}
    if any(link.kind == EDITED for link in found):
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


def _is_ambiguous(pairs: NDArray, in_scene: NDArray, photographs: NDArray) -> NDArray[np.bool_]:
    """Say which pairs have a crop that fits several photographs: it shows only what they share."""
    ambiguous = in_scene[pairs].sum(axis=1) == 1
    if len(ends := pairs[ambiguous]):
        crops, wholes = ends[~in_scene[ends]], ends[in_scene[ends]]
        ambiguous[ambiguous] = _count_distinct(crops, photographs[wholes])[crops] > 1
    return ambiguous


def _count_distinct(groups: NDArray, values: NDArray) -> NDArray[np.intp]:
    """Count the different values in each group."""
    return np.bincount(np.unique([groups, values], axis=1)[0])
