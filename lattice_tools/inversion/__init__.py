"""HOG descriptors, their codebooks, and the way back to pixels."""

from .canvas import Canvas, integrate, stretch
from .codebook import Codebook
from .hog import Hog
from .inverters import NetworkInverter, PairedDictionary, RidgeInverter
from .jigsaw import Jigsaw, neighbours_recovered
from .painting import WORDS, invert, paint, paint_words
from .patches import correlation, detail, resize, sample, standardise

__all__ = [
    "WORDS",
    "Canvas",
    "Codebook",
    "Hog",
    "Jigsaw",
    "NetworkInverter",
    "PairedDictionary",
    "RidgeInverter",
    "correlation",
    "detail",
    "integrate",
    "invert",
    "neighbours_recovered",
    "paint",
    "paint_words",
    "resize",
    "sample",
    "standardise",
    "stretch",
]
