"""Data sets behind one interface: the papers' three, six more, any folder, and a small sample."""

from .base import DataSet, Part
from .folder import Folder
from .graz import Graz02, graz02
from .msrc2 import MSRC, msrc
from .photographs import (
    PHOTOGRAPHS,
    SCENES,
    campus_paths,
    photograph,
    photograph_path,
    read_photo,
    scene_path,
)
from .plain import brain_scans, caltech101, flowers, kth_tips, malaria, potato
from .published import Published, available
from .sampled import sample, write_sample
from .scenes import Scenes15, scenes15

#: The loaders of all the book's data sets.
LOADERS = graz02, msrc, scenes15, kth_tips, flowers, caltech101, brain_scans, malaria, potato

__all__ = [
    "LOADERS",
    "MSRC",
    "PHOTOGRAPHS",
    "SCENES",
    "DataSet",
    "Folder",
    "Graz02",
    "Part",
    "Published",
    "Scenes15",
    "available",
    "brain_scans",
    "caltech101",
    "campus_paths",
    "flowers",
    "graz02",
    "kth_tips",
    "malaria",
    "msrc",
    "photograph",
    "photograph_path",
    "potato",
    "read_photo",
    "sample",
    "scene_path",
    "scenes15",
    "write_sample",
]
