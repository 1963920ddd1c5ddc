"""Guessing the piece of the file names that marks a subject: a patient, a source or a session.

Every way to cut a piece out of the names is tried. A piece marks subjects if a photograph's most
similar classmate shares it far more often than chance would have it.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import chi2_contingency

from ..folders.splits import FOLDS, evenly_spaced, merged

_LEAST_GROUPS, _LEAST_HITS = 4, 6
_LEAST_EXCESS = 0.25  # the share of the way from chance to always
_LEAST_DEVIATIONS = 5.5  # many pieces are tried, and nearest neighbours come in pairs
_LEAST_SUBJECTS, _SUBJECT_DEVIATIONS = 3, 2  # so many must each beat chance on their own
_CONDITIONS = 10  # fewer values, spread evenly over all classes, are conditions and not subjects
_ROUNDS = 3
_DWARFS = 10  # real subjects differ in size, but seldom by so many times
_SAMPLED = 100  # names, to see whether a word is in nearly all
_NEARLY_ALL = 0.9


class Marker(NamedTuple):
    """A piece of the names that marks alike images."""

    #: That piece of each name, or "" if the name has none.
    values: NDArray[np.str_]
    #: The percentage of images whose most similar classmate shares it, and what chance gives.
    found: float
    chance: float


class Guess(NamedTuple):
    """What the names suggest."""

    #: The pieces that mark subjects. Each holds beyond those before it.
    markers: list[Marker]
    #: A piece that marks alike images, but would make one group of too many, if no other serves.
    failed: Marker | None = None
    #: A piece that marks alike images without a class. It may mark their subjects or their classes.
    undecided: Marker | None = None


class _Evidence(NamedTuple):
    #: How surprising the neighbours that share a piece are, or 0 if they are too few.
    strength: float = 0
    #: `Marker`'s two percentages.
    found: float = 0
    chance: float = 0
    #: How many of the piece's values have clearly more such neighbours than chance gives.
    #: One odd batch makes no rule.
    subjects: int = 0


def guess_subjects(
    stems: Sequence[str],
    labels: NDArray,
    roles: NDArray,
    known: NDArray,
    rows: NDArray,
    distances: list[NDArray],
) -> Guess:
    """Try every piece of the names.

    Parameters
    ----------
    stems, labels, roles, known
        Each image's name without its extension, its class, "train", "test" or "", and the group
        that it has without any guess.
    rows : array of int
        The images to test on. No two may be copies, which look alike whatever their names mean.
    distances : list of arrays
        How far apart those are, by each of several measures.
    """
    candidates = [x for x in _pieces(stems) if _could_mark_subjects(x, labels)]
    classmates = labels[rows, None] == labels[rows]
    _, one_of_each = np.unique(known, return_index=True)

    def tested(groups: NDArray) -> list[_Evidence]:
        """Test every candidate on the neighbours that lie outside some groups."""
        others = classmates & (groups[rows, None] != groups[rows])
        nearest = [np.where(others, x, np.inf).argmin(axis=1) for x in distances]
        return [_test(merged(x)[rows], others, nearest) for x in candidates]

    def marker_of(values: NDArray, evidence: _Evidence) -> Marker:
        share, chance = evidence.found, evidence.chance
        across = _excess_across(merged(values)[rows], roles[rows], classmates, distances)
        if across * (100 - chance) < (share - chance) / 2:  # each part numbers its subjects afresh
            values = np.where(values == "", "", np.char.add(values, np.char.add(" in ", roles)))
        return Marker(values, share, chance)

    groups = np.arange(len(stems))
    found: list[Marker] = []
    failed, alone = None, tested(groups)
    for _ in range(_ROUNDS):
        strengths = [
            now.strength if max(now.subjects, first.subjects) >= _LEAST_SUBJECTS else 0
            for now, first in zip(tested(groups) if found else alone, alone)
        ]
        for best in np.argsort(np.negative(strengths), kind="stable")[
            : np.count_nonzero(strengths)
        ]:
            marker = marker_of(candidates[best], alone[best])
            if not _swallows(merged(known, groups, marker.values)[one_of_each]):
                break
            failed = failed or marker
        else:
            break
        groups = merged(groups, marker.values)
        if len(set(groups)) == len(set(merged(marker.values))):
            found.clear()
        found.append(marker)
    return Guess(found, None if found else failed)


def _swallows(groups: NDArray) -> bool:
    """Say whether one group would fill two folds, or fills one and dwarfs the usual group."""
    sizes, fold = np.bincount(groups), len(groups) / FOLDS
    if sizes.max() <= max(fold, 1):
        return False
    return bool(sizes.max() > min(2 * fold, _DWARFS * np.median(sizes[sizes > 1])))


def _pieces(stems: Sequence[str]) -> list[NDArray[np.str_]]:
    """Cut the names in every way. A word that nearly all of them hold tells none apart."""
    some = evenly_spaced(np.array(stems), _SAMPLED).tolist()

    @cache
    def is_everywhere(word: str) -> bool:
        return sum(word in stem for stem in some) >= _NEARLY_ALL * len(some)

    def piece(pattern: re.Pattern, stem: str) -> str:
        value = match[1] if (match := pattern.search(stem)) else ""
        is_word = len(value) > 1 and value.isalpha()
        return "" if is_word and is_everywhere(value) else value

    cuts = (tuple(piece(pattern, stem) for stem in stems) for pattern in _patterns())
    return [np.array(values) for values in dict.fromkeys(cuts)]


def _patterns() -> list[re.Pattern]:
    """Return ways to cut a piece out of a name, the plainest first."""
    word, gap, number = r"[^-_. ]++", r"[-_. ]++", r"\D*+\d++"
    patterns = [rf"^((?:{number}){{{n}}})" for n in (1, 2, 3)]
    patterns += [rf"^((?:{word}{gap}){{{n}}}{word})" for n in range(6)]
    patterns += [rf"^(.+?)(?:{gap}{word}){{{n}}}$" for n in range(1, 5)]
    patterns += [rf"^(?:{word}{gap}){{{n}}}({word})" for n in range(1, 6)]
    patterns += [rf"(?<![^-_. ])({word})(?:{gap}{word}){{{n}}}$" for n in range(3)]
    patterns += [rf"^(?:{word}{gap}){{{n}}}(.+)" for n in (1, 2)]
    patterns += [rf"^(?:{number}){{{n}}}\D*+(\d++)" for n in range(3)] + [r"^([^\W\d_]++)"]
    return list(map(re.compile, patterns))


def _could_mark_subjects(values: NDArray, labels: NDArray) -> bool:
    groups = merged(values)
    sizes = np.bincount(groups)
    if np.count_nonzero(sizes > 1) < _LEAST_GROUPS or sizes.max() > len(values) / 2:
        return False
    _, classes = np.unique(labels, return_inverse=True)
    if len(sizes) >= _CONDITIONS or not classes.any():
        return True
    table = np.zeros((len(sizes), classes.max() + 1))
    np.add.at(table, (groups, classes), 1)
    return bool(chi2_contingency(table).pvalue < 0.05)


def _test(groups: NDArray, others: NDArray, nearest: list[NDArray]) -> _Evidence:
    """Return a piece's evidence by the measure of likeness that gives the most."""
    chances = np.sum(others & (groups[:, None] == groups), axis=1) / np.maximum(others.sum(1), 1)
    counted = (chances > 0) & (chances < 1)
    chances, best = chances[counted], _Evidence()
    for neighbours in nearest if counted.any() else []:
        hits = (groups[neighbours] == groups)[counted]
        excess, spread = hits.sum() - chances.sum(), np.sqrt(np.sum(chances * (1 - chances)))
        strong = excess >= max(_LEAST_EXCESS * np.sum(1 - chances), _LEAST_DEVIATIONS * spread)
        surprise = -np.log(chances[hits]).sum() if strong and hits.sum() >= _LEAST_HITS else 0
        shares = 100 * float(hits.mean()), 100 * float(chances.mean())
        excesses = np.bincount(groups[counted], hits - chances)
        spreads = np.sqrt(np.bincount(groups[counted], chances * (1 - chances)))
        subjects = np.count_nonzero(excesses > _SUBJECT_DEVIATIONS * spreads)
        best = max(best, _Evidence(float(surprise), *shares, int(subjects)))
    return best


def _excess_across(
    groups: NDArray, roles: NDArray, classmates: NDArray, distances: list[NDArray]
) -> float:
    """Say how often a test image's nearest in training is its namesake: 0 is chance, 1 always.

    With too few test images to tell, it is 1.
    """
    across = classmates & (roles[:, None] == "test") & (roles == "train")
    chances = np.sum(across & (groups[:, None] == groups), axis=1) / np.maximum(across.sum(1), 1)
    counted = (chances > 0) & (chances < 1)
    nearest = (np.where(across, x, np.inf).argmin(axis=1) for x in distances)
    hits = max(np.sum((groups[x] == groups)[counted]) for x in nearest)
    excess = hits - chances[counted].sum()
    return float(excess / np.sum(1 - chances[counted])) if counted.sum() >= 20 else 1
