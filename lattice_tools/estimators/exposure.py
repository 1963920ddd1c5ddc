"""Which of some test images a model has already seen in training, as they are or edited."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lattice_core.parallel import imap
from lattice_core.runner import Runner, map_usable

from ..retrieval import EDITED, EXACT, RELATED, Traits, recognised
from ..retrieval.fingerprints import FINGERPRINT_WORDS
from ..retrieval.scenes import best_links
from ..retrieval.search import Searcher
from .statistics import Statistics

#: An image that only has the fingerprint of a training image that could not be searched.
ALIKE = "alike"


class Exposure(NamedTuple):
    """What `exposure` found."""

    #: The places of the test images, under the strongest kind of match that each has, or `ALIKE`.
    rows: dict[str, list[int]]
    #: The number of training images that were searched.
    searched: int
    #: Whether nothing is known of the training images.
    unknown: bool


def exposure(
    statistics: Statistics | None,
    tested: Sequence[Traits],
    training: Sequence[Path],
    certain: bool,
    where: Runner,
    threads: int | None = None,
) -> Exposure:
    """Search the training images that are at hand, and fall back on fingerprints for the others.

    Unless the user is ``certain`` that the model was trained on the files ``training``, only those
    count that its fingerprints recognise.
    """
    warn = partial(logging.getLogger(__name__).warning, "Not searched: %s")
    read = map_usable(Traits.read, list(enumerate(training)), where, "reading", warn)
    known = [traits for _, traits in read]
    kinds = np.full(len(tested), "", object)
    if statistics is not None:
        stored = statistics.fingerprints
        if not certain:
            known = [x for x, used in zip(known, recognised(_prints(known), stored)[1]) if used]
        elsewhere = stored[~recognised(stored, _prints(known))[1]]
        kinds[recognised(_prints(tested), elsewhere)[1]] = ALIKE
    if known:
        find = partial(best_links, Searcher([x.sketch for x in known]), limit=1)
        for row, links in enumerate(imap(find, [x.sketch for x in tested], threads, "searching")):
            kinds[row] = links[0].kind if links else kinds[row]
    if statistics is not None:
        kinds[recognised(_prints(tested), statistics.fingerprints)[0]] = EXACT
    rows = {x: np.flatnonzero(kinds == x).tolist() for x in (EXACT, EDITED, RELATED, ALIKE)}
    return Exposure(rows, len(known), statistics is None and not known)


def _prints(traits: Sequence[Traits]) -> np.ndarray:
    return np.array([x.fingerprint for x in traits], np.uint64).reshape(-1, FINGERPRINT_WORDS)
