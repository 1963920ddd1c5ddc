"""15 Scenes."""

from pathlib import Path

import numpy as np

from ..folders import is_image
from .base import draw
from .published import Published


class Scenes15(Published):
    """4,485 grey photographs of 15 kinds of scene. ``train`` and ``test`` are ``split(0)``.

    Attributes
    ----------
    paths : list of Path
        Every image, by class and then by number.
    labels : ndarray of int
        Each image's index into `classes`.
    """

    name = "15 Scenes"
    key = "scenes15"
    home = "http://www-cvr.ai.uiuc.edu/ponce_grp/data/scene_categories/scene_categories.zip"
    _official_folder = "scene_categories"
    _landmark = "MITcoast"

    _FOLDERS = {
        "bedroom": ("bedroom", 216),
        "coast": ("MITcoast", 360),
        "forest": ("MITforest", 328),
        "highway": ("MIThighway", 260),
        "industrial": ("industrial", 311),
        "inside city": ("MITinsidecity", 308),
        "kitchen": ("kitchen", 210),
        "living room": ("livingroom", 289),
        "mountain": ("MITmountain", 374),
        "office": ("PARoffice", 215),
        "open country": ("MITopencountry", 410),
        "store": ("store", 315),
        "street": ("MITstreet", 292),
        "suburb": ("CALsuburb", 241),
        "tall building": ("MITtallbuilding", 356),
    }
    #: The classes, under readable names.
    classes = tuple(_FOLDERS)

    def _index(self, found: list[Path]) -> None:
        by_stem = {f"{f.parent.name}/{f.stem}".lower(): f for f in found if is_image(f)}
        folders = self._FOLDERS.values()
        stems = [f"{folder}/image_{n + 1:04}" for folder, size in folders for n in range(size)]
        self._require([stem for stem in stems if stem.lower() not in by_stem])
        self.paths = [by_stem[stem.lower()] for stem in stems]
        self.labels = np.repeat(np.arange(len(folders)), [size for _, size in folders])
        self._files = list(self.paths)

    def split(self, seed: int, train: int = 100) -> tuple[np.ndarray, np.ndarray]:
        """Draw ``train`` images a class; return their indices and those of the rest, sorted.

        A file with a byte-identical twin is never drawn, so no pair straddles the split.
        """
        return draw(self.paths, self.labels, train, seed, groups=self.paths)

    def _part(self, part: str) -> dict[Path, str]:
        train, test = self.split(0)
        chosen = train if part == "train" else test
        return {self.paths[n]: self.classes[self.labels[n]] for n in chosen}


def scenes15() -> Scenes15:
    """Load 15 Scenes (Lazebnik, Schmid and Ponce 2006)."""
    return Scenes15()
