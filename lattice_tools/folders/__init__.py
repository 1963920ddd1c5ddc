"""What a folder holds: images with their classes, parts and masks, and ways to split them."""

from .entries import Entry, Listing, subjects
from .files import (
    BACKGROUND_NAMES,
    background_among,
    image_files,
    is_image,
    subfolders,
    walk,
)
from .listing import list_folder, photographs_in

__all__ = [
    "BACKGROUND_NAMES",
    "Entry",
    "Listing",
    "background_among",
    "image_files",
    "is_image",
    "list_folder",
    "photographs_in",
    "subfolders",
    "subjects",
    "walk",
]
