"""Fitting bikes against background, and mapping one image, on two threads; memory at 1x and 10x."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from common import peak_gb, photographs, seconds

import lattice_core as lc
from lattice_tools.datasets import graz02

BASE = 16  # images in the smaller run of the memory test


def training_set(count: int | None = None) -> tuple[list, list[str]]:
    """Return the odd bikes and backgrounds, or the first ``count`` of each."""
    names = "bike", "background"
    pairs = [(path, name) for name in names for path in graz02().images(name, "odd")[:count]]
    return [path for path, _ in pairs], [name for _, name in pairs]


def classifier(setting: str) -> lc.LatticeClassifier:
    make = lc.LatticeClassifier.paper if setting == "paper" else lc.LatticeClassifier
    return make(threads=2)


def times(setting: str) -> dict:
    model, pictures = classifier(setting), photographs()[::6]
    model.fit(*training_set(2)).likelihood_map(pictures[0])  # compiles
    paths, labels = training_set()
    start = time.perf_counter()
    model.fit(paths, labels)
    return {
        "fit_seconds": time.perf_counter() - start,
        "map_seconds": seconds(lambda: list(map(model.likelihood_map, pictures)), 2)
        / len(pictures),
        "predict_seconds": seconds(lambda: model.predict(pictures), 2) / len(pictures),
        "peak_gb": peak_gb(),
    }


def memory(setting: str, copies: int) -> float:
    """Repeat the same images, so that the tables stay as they are and only per-image data grows."""
    paths, labels = training_set(BASE // 2)
    classifier(setting).fit(paths * copies, labels * copies)
    return peak_gb()


def run() -> dict:
    results: dict = {"images": len(training_set()[0]), "base_images": BASE}
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for setting in "paper", "default":
            results[setting] = fresh.submit(times, setting).result()
            for copies in 1, 10:
                peak = fresh.submit(memory, setting, copies).result()
                results[setting][f"peak_gb_{copies}x"] = peak
    return results
