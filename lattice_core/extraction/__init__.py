"""From pixels to descriptors: where patches lie, and what is measured in them."""

from .colour import Colours
from .descriptor import Descriptor
from .gradients import ORIENTATIONS, Gradients
from .grid import Grid

__all__ = ["ORIENTATIONS", "Colours", "Descriptor", "Gradients", "Grid"]
