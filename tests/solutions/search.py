"""Solutions to "A search engine for copies"."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np


def unit_weights(counts: Counter, holders: Mapping, n_pictures: int) -> dict:
    """Return the tf-idf weight of each counted word, scaled to unit length."""
    frequencies = 1 + np.log(list(counts.values()))
    rarities = 1 + np.log(n_pictures / np.array([holders[word] for word in counts]))
    weights = frequencies * rarities
    return dict(zip(counts, weights / np.linalg.norm(weights)))


def build_index(word_lists: Sequence[list]) -> dict:
    holders = Counter(word for words in word_lists for word in set(words))
    index: dict = {word: {} for word in holders}
    for picture, words in enumerate(word_lists):
        for word, weight in unit_weights(Counter(words), holders, len(word_lists)).items():
            index[word][picture] = weight
    return index


def ranking_scores(words: list, index: dict, n_pictures: int) -> np.ndarray:
    counts = Counter(word for word in words if word in index)
    holders = {word: len(index[word]) for word in counts}
    cosines = np.zeros(n_pictures)
    for word, weight in unit_weights(counts, holders, n_pictures).items():
        for picture, its_weight in index[word].items():
            cosines[picture] += weight * its_weight
    return cosines


def most_votes(source: np.ndarray, target: np.ndarray, step: int) -> int:
    cells = (target - source) // step
    return max(Counter(map(tuple, cells)).values(), default=0)
