"""Measurements that several notebooks make. Those of the seven questions take any `BinTable`."""

from .bags import KMeansVocabulary, sampled_descriptors
from .questions import (
    best_bins,
    compactness,
    emptiness,
    frequencies,
    on_masks,
    overlap,
    similarity,
    spread,
    thinned,
    winners,
)
from .svms import fit_svm, folds, held_out_scores
from .trials import both_descriptors, timed

__all__ = [
    "KMeansVocabulary",
    "best_bins",
    "both_descriptors",
    "compactness",
    "emptiness",
    "fit_svm",
    "folds",
    "frequencies",
    "held_out_scores",
    "on_masks",
    "overlap",
    "sampled_descriptors",
    "similarity",
    "spread",
    "thinned",
    "timed",
    "winners",
]
