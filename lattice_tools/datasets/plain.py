"""Plain folders of classes under ``LATTICE_DATA``, in their owners' layouts."""

from pathlib import Path

from ..folders import is_image, list_folder
from .published import Published


class _Plain(Published):
    """It keeps its own split. Without one, every so-manyth image of a class trains, by name."""

    _step = 2
    _left_out: tuple[str, ...] = ()  # folders that are no class

    def _index(self, found: list[Path]) -> None:
        self._require([] if any(map(is_image, found)) else ["any image in a class's subfolder"])
        listed = list_folder(self.root).labelled()
        self._entries = [entry for entry in listed if entry.label not in self._left_out]
        self._files = [entry.path for entry in self._entries]
        self.classes = tuple(dict.fromkeys(entry.label for entry in self._entries))

    def _part(self, part: str) -> dict[Path, str]:
        labelled = {}
        for name in self.classes:
            for n, entry in enumerate(x for x in self._entries if x.label == name):
                if part == (entry.role or ("test" if n % self._step else "train")):
                    labelled[entry.path] = name
        return labelled

    def _missing(self, problem: str) -> FileNotFoundError:
        return FileNotFoundError(f"{self.name} {problem}; it comes from {self.home}")


class KthTips(_Plain):
    """Nine materials, each at nine scales under nine poses and lightings."""

    name, key, home = "KTH-TIPS", "kth-tips", "http://www.nada.kth.se/cvap/databases/kth-tips"
    _official_folder, _landmark, _step = "KTH_TIPS", "corduroy", 4


class Flowers(_Plain):
    """Five kinds of flower, by Flickr's photographers."""

    name, key, home = "the flowers", "flowers", "TensorFlow's flower photos"
    _official_folder, _landmark = "flower_photos", "dandelion"


class Caltech101(_Plain):
    """101 kinds of object, most of them in the middle of the picture and facing one way."""

    name, key, home = "Caltech-101", "caltech101", "https://data.caltech.edu/records/mzrjq-6wc02"
    _official_folder, _landmark = "101_ObjectCategories", "accordion"
    _left_out = ("BACKGROUND_Google",)


class BrainScans(_Plain):
    """Scans with and without a tumour, each in some eight turned, shifted and mirrored copies."""

    name, key, home = "the brain scans", "mri-augmented", "Kaggle's brain-tumour set, augmented"
    _official_folder = _landmark = "augmented data"


class Malaria(_Plain):
    """Blood cells with and without a parasite. A name starts with its patient."""

    name, key, home = "the blood cells", "malaria", "the NIH's cell images"
    _official_folder = _landmark = "cell_images"


class Potato(_Plain):
    """Healthy potato leaves, and leaves with two kinds of blight."""

    name, key, home = "the potato leaves", "potato", "PlantVillage (Hughes and Salathé)"
    _official_folder, _landmark = "PlantVillage", "Potato___healthy"


def kth_tips() -> KthTips:
    """Load KTH-TIPS (Fritz, Hayman, Caputo and Eklundh 2004). Every fourth image trains."""
    return KthTips()


def flowers() -> Flowers:
    """Load the flowers. Every second image trains."""
    return Flowers()


def caltech101() -> Caltech101:
    """Load Caltech-101 (Fei-Fei, Fergus and Perona 2004). Its usual splits come from ``draw``."""
    return Caltech101()


def brain_scans() -> BrainScans:
    """Load the augmented brain scans."""
    return BrainScans()


def malaria() -> Malaria:
    """Load the blood cells."""
    return Malaria()


def potato() -> Potato:
    """Load the potato leaves."""
    return Potato()
