"""What a folder holds: images with their classes, parts and masks, and ways to split them."""

from .files import (
    BACKGROUND_NAMES,
    background_among,
    image_files,
    is_image,
    subfolders,
    walk,
)
from .listing import Entry, Listing, list_folder, photographs_in, subjects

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
