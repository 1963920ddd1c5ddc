"""Training on up to the most pictures that a classifier takes, of 32 x 32 pixels, on one thread."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from common import peak_gb

import lattice_core as lc
from lattice_tools.analysis import timed
from lattice_tools.datasets import graz02

COUNTS = 800, 8000, 20_000
SIDE = 32


def tiles() -> tuple[list, list]:
    """Cut Graz-02's photographs, shrunk to 160 pixels, into 15 tiles each."""
    graz, pictures, labels = graz02(), [], []
    for part in graz.train, graz.test:
        for path, label in zip(part.paths, part.labels):
            small = lc.as_colour(path, 5 * SIDE)
            for row, column in np.ndindex(*(side // SIDE for side in small.shape[:2])):
                pictures.append(small[SIDE * row :, SIDE * column :][:SIDE, :SIDE])
                labels.append(label)
    return pictures, labels


def cost(pictures: list, labels: list) -> dict:
    model, step = lc.LatticeClassifier(threads=1), len(labels) // 40
    model.fit(pictures[::step], labels[::step])  # compiles
    _, seconds = timed(model.fit, pictures, labels)
    return {"seconds": seconds, "peak_gb": peak_gb()}


def run() -> dict:
    pictures, labels = tiles()
    results = {}
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for count in COUNTS:
            rows = np.linspace(0, len(labels) - 1, count).astype(int)
            some = [pictures[row] for row in rows], [labels[row] for row in rows]
            results[count] = fresh.submit(cost, *some).result()
    return results
