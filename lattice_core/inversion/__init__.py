"""HOG descriptors, their codebooks, and the way back to pixels."""

from .canvas import Canvas, integrate, stretch
from .codebook import Codebook
from .hog import Hog
from .inverters import NetworkInverter, PairedDictionary, RidgeInverter
from .painting import WORDS, invert, paint
from .patches import correlation, resize, sample, standardise

__all__ = [
    "WORDS",
    "Canvas",
    "Codebook",
    "Hog",
    "NetworkInverter",
    "PairedDictionary",
    "RidgeInverter",
    "correlation",
    "integrate",
    "invert",
    "paint",
    "resize",
    "sample",
    "standardise",
    "stretch",
]
