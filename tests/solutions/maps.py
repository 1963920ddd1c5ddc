"""Solutions to "Maps from image labels"."""

import numpy as np


def word_evidence(word_lists: list[np.ndarray], has_object: np.ndarray, n_words: int) -> np.ndarray:
    holds = np.array([np.bincount(words, minlength=n_words) > 0 for words in word_lists])
    with_it, without = (
        np.log((group.sum(axis=0) + 1) / (len(group) + 2))
        for group in (holds[has_object], holds[~has_object])
    )
    return with_it - without


def covering_sums(patches: np.ndarray, votes: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Add up the votes over each pixel, with four marks a patch and two running sums."""
    marks = np.zeros(np.add(shape, 1))
    top, left, size = patches.T
    np.add.at(marks, (top, left), votes)
    np.subtract.at(marks, (top + size, left), votes)
    np.subtract.at(marks, (top, left + size), votes)
    np.add.at(marks, (top + size, left + size), votes)
    return marks.cumsum(axis=0).cumsum(axis=1)[:-1, :-1]


def mean_votes(patches: np.ndarray, votes: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    counts = covering_sums(patches, np.ones(len(votes)), shape)
    sums = covering_sums(patches, votes, shape)
    return np.divide(sums, counts, out=np.zeros(shape), where=counts > 0)


def average_precision(scores: np.ndarray, truth: np.ndarray) -> float:
    _, ranks = np.unique(-scores, return_inverse=True)
    gained = np.bincount(ranks, truth)
    precision = gained.cumsum() / np.bincount(ranks).cumsum()
    return precision @ gained / truth.sum()
