"""Finding a picture among sketches: votes of rare words, then their geometry, then the detail."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .comparison import EXACT, KINDS, RELATED, UNMOVED, compare
from .geometry import consensus
from .postings import WORDS, Hits, Postings
from .sketches import Sketch
from .words import Words, index_words, query_words, repetition, upright_hashes

_SHORTLIST = 6  # so many more pictures get the geometric check than may be compared
_LEAST_WEIGHT = 3.0  # of the words that line up; unrelated pictures usually have less
_TRIES, _ENOUGH = 3, 2  # to group a picture, on each side: the most comparisons, and matches
_CROWD = 4  # so many other pictures show which of a picture's words are not its own
_EVERY, _MANY_WORDS = 8, 10  # of every eighth word, they share so many
_FEW_WORDS, _REPEATED = 4000, 0.88  # a regular pattern has fewer words, and repeats them more


class Link(NamedTuple):
    """A match of one picture with another."""

    #: The number of the other picture.
    other: int
    #: One of `KINDS`.
    kind: str
    #: The strength, from 0 to 1.
    score: float
    #: From this picture's thumbnail to the other's.
    transform: NDArray[np.floating]

    @property
    def rank(self) -> tuple[int, float]:
        """A key that sorts the strongest link first."""
        return KINDS.index(self.kind), -self.score

    def back_to(self, number: int) -> "Link":
        """Return the same link from the other end, given this picture's number."""
        return self._replace(other=number, transform=np.linalg.inv(self.transform))


class Searcher:
    """Some sketches, with the inverted index of their words. Threads may share it.

    Of exact copies only the first is indexed, and stands for all.
    """

    def __init__(self, sketches: Sequence[Sketch]) -> None:
        self.sketches = sketches
        self._twins: dict[tuple, list[int]] = defaultdict(list)
        for number, sketch in enumerate(sketches):
            self._twins[sketch.identity].append(number)
        self._words = {first: sketches[first].words for first, *_ in self._twins.values()}
        self._postings = Postings(self._words)
        if distinctive := dict(self._distinctive_words()):
            self._words |= distinctive
            self._postings = Postings(self._words)

    def find(self, query: Sketch, limit: int) -> list[Link]:
        """Return the matches among the ``limit`` best candidates, and all exact copies of those."""
        same = self._twins.get(query.identity, [])
        words, hits, votes = self._vote(query)
        votes[same[:1]] = 0
        found = self._checked(query, words, hits, votes, max(limit, _TRIES))
        return [
            link._replace(other=twin)
            for link in [*map(_exact, same[:1]), *found]
            for twin in self._twins[self.sketches[link.other].identity]
        ]

    def neighbours(self, number: int) -> list[Link]:
        """Return a few matches of one of the sketches, which suffice to join its group.

        Earlier and later pictures are searched apart. So two clusters of copies are still joined
        when each picture's best matches lie in its own: the first of a cluster must look outside.
        """
        query = self.sketches[number]
        if (first := self._twins[query.identity][0]) != number:
            return [_exact(first)]
        words, hits, votes = self._vote(query)
        earlier, later = votes[:number], np.where(np.arange(len(votes)) > number, votes, 0)
        return [
            link
            for side in (earlier, later)
            for link in islice(self._checked(query, words, hits, side, _TRIES), _ENOUGH)
        ]

    def _distinctive_words(self) -> Iterator[tuple[int, Words]]:
        """Choose the words anew for each picture that shares many of them with several others.

        The best words of a fixed camera's frame are all backdrop, and would not lead to its copy.
        """

        @lru_cache(maxsize=64)
        def all_words(number: int) -> NDArray[np.uint32]:
            return upright_hashes(self.sketches[number].thumbnail)

        for number, words in self._words.items():
            sample = Words(words.hashes[::_EVERY].copy(), words.places[::_EVERY])
            if np.count_nonzero(self._postings.frequencies(sample) > _CROWD) < _MANY_WORDS:
                continue
            holders = self._postings.vote(sample)[0].pictures
            others, counts = np.unique(holders[holders != number], return_counts=True)
            if np.count_nonzero(counts >= _MANY_WORDS) > 1:  # a single one is just its copy
                crowd = others[np.argsort(-counts, kind="stable")[:_CROWD]].tolist()
                hashes, held = np.unique(np.hstack([*map(all_words, crowd)]), return_counts=True)
                yield number, index_words(self.sketches[number].thumbnail, WORDS, hashes[held > 1])

    def _vote(self, query: Sketch) -> tuple[Words, Hits, NDArray]:
        words = query_words(query.thumbnail)
        return words, *self._postings.vote(words)

    def _checked(
        self, query: Sketch, words: Words, hits: Hits, votes: NDArray, tries: int
    ) -> Iterator[Link]:
        """Yield the matches among the pictures with the most votes, likeliest first."""
        voted = np.flatnonzero(votes >= _LEAST_WEIGHT)
        candidates = []
        for other in voted[np.argsort(-votes[voted], kind="stable")[: tries + _SHORTLIST]].tolist():
            own = np.flatnonzero(hits.pictures == other)
            places = self._words[other].places[hits.held[own]].astype(np.float32)
            transform, weight = consensus(words.places[hits.asked[own]], places, hits.weights[own])
            if weight >= _LEAST_WEIGHT:
                candidates.append((-weight, other, transform))
        for _, other, transform in sorted(candidates)[:tries]:
            comparison = compare(query, self.sketches[other], transform)
            if comparison and comparison.kind:
                # A piece of a regular pattern fits any picture of it, so only the whole is a copy.
                is_piece = comparison.displacement > UNMOVED and _is_pattern(query, words)
                kind = RELATED if is_piece else comparison.kind
                yield Link(other, kind, comparison.score, comparison.transform)


def _is_pattern(query: Sketch, words: Words) -> bool:
    """Say whether a picture only repeats itself, as a chequerboard does."""
    return len(words.hashes) < _FEW_WORDS and repetition(query.thumbnail) > _REPEATED


def _exact(other: int) -> Link:
    return Link(other, EXACT, 1.0, np.eye(3))
