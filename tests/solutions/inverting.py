"""Solutions to "Inverting HOG, and asking people"."""

from collections import defaultdict

import numpy as np

from lattice_tools.study.store import Answer


def by_example(
    descriptors: np.ndarray, known: np.ndarray, pictures: np.ndarray, k: int
) -> np.ndarray:
    # A descriptor's own squared length is the same for all its neighbours, so it can be left out.
    distances = np.sum(known**2, axis=1) - 2 * descriptors @ known.T
    neighbours = np.argsort(distances, axis=1)[:, :k]
    return np.array([pictures[chosen].mean(axis=0) for chosen in neighbours])


def word_pictures(words: np.ndarray, pictures: np.ndarray, n_words: int) -> np.ndarray:
    means = np.zeros((n_words, *pictures.shape[1:]))
    for word in np.unique(words):
        means[word] = pictures[words == word].mean(axis=0)
    return means


def recognition(answers: list[Answer]) -> dict[str, float]:
    marks: dict = defaultdict(lambda: defaultdict(list))
    for row in answers:
        marks[row.level][row.truth].append(row.answer == row.truth)
    return {
        level: 100 * np.mean([np.mean(right) for right in by_class.values()])
        for level, by_class in marks.items()
    }
