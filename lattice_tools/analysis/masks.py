"""Judging the masks that a user gets: the pixels where a classifier's map is above zero."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold

from lattice_core.lattice import ImageLattice

from ..datasets import DataSet
from ..estimators import LatticeClassifier

#: A mask is good if its intersection with the true one is at least this share of their union.
GOOD_OVERLAP = 0.7
#: The examples that are kept, and the share of the test images that do worse than each.
EXAMPLES = {"typical": 0.5, "poor": 0.1}

_PATIENT_FOLDS = 3


def tested_masks(data: DataSet, lattice: ImageLattice | None) -> dict[str, dict]:
    """Train on a data set's training part, and judge each class's masks of the test images.

    Under "shares" are figures from 0 to 1. Under "examples" are the `EXAMPLES`, each as its
    place among the test images and its map, in tenths.
    """
    return {name: _judged(data, name, lattice) for name in data.masked_classes}


def _judged(data: DataSet, name: str, lattice: ImageLattice | None) -> dict[str, Any]:
    model = LatticeClassifier(lattice).fit(*data.train.task(name))

    def areas(image: Path) -> tuple[int, int, int]:
        ours, true = model.likelihood_map(image) > 0, data.mask(image, name)
        return int(ours.sum()), int(true.sum()), int(np.sum(ours & true))

    def example(image: Path) -> tuple[int, NDArray]:
        prior, found = model.map_evidence(image)
        return data.test.paths.index(image), np.rint(10 * prior.map(found)).astype(int)

    images = data.test.masked(name)
    marked, true, shared = np.transpose([areas(image) for image in images])
    overlaps = shared / np.maximum(marked + true - shared, 1)
    ranked = [images[n] for n in np.argsort(overlaps, kind="stable")]
    empty = [model.likelihood_map(image).max() <= 0 for image in data.test.without(name)]
    shares = {
        "precision": shared.sum() / max(marked.sum(), 1),
        "recall": shared.sum() / true.sum(),
        "median overlap": np.median(overlaps),
        "good masks": np.mean(overlaps >= GOOD_OVERLAP),
        "empty on backgrounds": np.mean(empty),
    }
    examples = {kind: example(ranked[int(x * len(ranked))]) for kind, x in EXAMPLES.items()}
    return {"shares": shares, "examples": examples}


def cell_masks(data: DataSet) -> dict[str, dict[str, float]]:
    """Map the parasites in every blood cell, with a model that has not seen the cell's patient.

    For each class, return the median share of a picture that is marked, and how often none is.
    """
    paths = np.array(data.train.paths + data.test.paths)
    labels = np.concatenate([data.train.labels, data.test.labels])
    patients = np.array([path.name.lower().partition("thin")[0] for path in paths])
    infected, marked = data.classes[0], np.zeros(len(paths))
    for train, test in StratifiedGroupKFold(_PATIENT_FOLDS).split(paths, labels, patients):
        model = LatticeClassifier().fit(list(paths[train]), labels[train], patients[train])
        marked[test] = [np.mean(model.likelihood_map(path, infected) > 0) for path in paths[test]]
    by_class = {name: marked[labels == name] for name in data.classes}
    return {
        name: {"marked": np.median(x), "empty": np.mean(x == 0)} for name, x in by_class.items()
    }
