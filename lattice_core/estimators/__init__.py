"""Image classification with lattice words and a linear SVM (lattice paper, section 4.2)."""

from .classifier import DEFAULT_LATTICES, MAX_IMAGES, LatticeClassifier
from .features import word_features
from .windows import window_counts

__all__ = ["DEFAULT_LATTICES", "MAX_IMAGES", "LatticeClassifier", "window_counts", "word_features"]
