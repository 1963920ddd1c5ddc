"""The measurements of masks, with a classifier whose answers are known."""

from types import SimpleNamespace

import numpy as np
import pytest

import lattice_core as lc
from lattice_tools.analysis import masks
from lattice_tools.datasets import sample


def test_masks_are_judged_by_their_areas(monkeypatch):
    class MarksEverything:
        def __init__(self, lattice):
            pass

        def fit(self, images, labels):
            return self

        def likelihood_map(self, image):
            return np.ones(lc.as_grey(image).shape)

        def map_evidence(self, image):
            return SimpleNamespace(map=self.likelihood_map), image

    monkeypatch.setattr(masks, "LatticeClassifier", MarksEverything)
    data = sample()
    true = [data.mask(path, "cat") for path in data.test.masked("cat")]
    expected = {
        "precision": sum(x.sum() for x in true) / sum(x.size for x in true),
        "recall": 1,
        "median overlap": np.median([x.mean() for x in true]),
        "good masks": 0,
        "empty on backgrounds": 0,
    }
    assert masks.tested_masks(data, None)["cat"]["shares"] == pytest.approx(expected)


def test_no_cell_is_mapped_by_a_model_that_saw_its_patient(monkeypatch, tmp_path):
    class MarksKnownPatients:
        def fit(self, images, labels, groups):
            self.seen = {path.name[:2] for path in images}
            return self

        def likelihood_map(self, image, label):
            return np.array([image.name[:2] in self.seen])

    def part(*names):
        paths = [tmp_path / f"C{patient}{name}.jpg" for name in names for patient in range(6)]
        return SimpleNamespace(paths=paths, labels=np.repeat(["ill", "well"], 6))

    monkeypatch.setattr(masks, "LatticeClassifier", MarksKnownPatients)
    train, test = part("ThinF_1", "thinF_2"), part("ThinF_3", "ThinF_4")
    found = masks.cell_masks(SimpleNamespace(train=train, test=test, classes=("ill", "well")))
    assert found == {name: {"marked": 0, "empty": 1} for name in ("ill", "well")}
