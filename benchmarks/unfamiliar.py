"""How often a model of one data set calls the test images of each data set unfamiliar."""

import numpy as np

from lattice_tools import datasets
from lattice_tools.folders.splits import evenly_spaced
from lattice_tools.preparation import Prepared
from lattice_tools.retrieval.looks import Familiar, look_of

NAMES = "graz02 msrc scenes15 caltech101 flowers kth_tips potato brain_scans malaria"
TRAINED, TESTED = 300, 200


def looks(paths: list, count: int) -> np.ndarray:
    rows = evenly_spaced(np.arange(len(paths)), count)
    return np.array([look_of(Prepared(paths[row])) for row in rows])


def run() -> dict:
    sets = [getattr(datasets, name)() for name in NAMES.split()]
    tested = {data.name: looks(data.test.paths, TESTED) for data in sets}
    results = {}
    for data in sets:
        known = looks(data.train.paths, TRAINED)
        familiar = Familiar.learn(known, np.arange(len(known)))
        results[data.name] = {
            name: 100 * float(np.mean([familiar.is_strange(look) for look in own]))
            for name, own in tested.items()
        }
    return results
