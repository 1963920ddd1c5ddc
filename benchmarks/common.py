"""The photographs and the clocks that the benchmarks share."""

import resource
import sys
import time
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageOps

import lattice_core as lc
from lattice_tools.datasets import PHOTOGRAPHS, available, graz02, photograph_path


def photographs() -> list[np.ndarray]:
    """Return 640x480 photographs: 48 spread evenly over Graz-02, or else the bundled ones."""
    if not available(graz02):
        pictures = (Image.open(photograph_path(name)) for name in PHOTOGRAPHS)
        return [lc.as_grey(ImageOps.fit(picture, (640, 480))) for picture in pictures]
    graz = graz02()
    names = (*graz.classes, "background")
    return [lc.read_image(path) for name in names for path in graz.images(name)[::25][:12]]


def passes(work: Callable[[], object], repeats: int) -> list[float]:
    """Return the wall time of each of some runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return times


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """Return the shortest wall time of some runs."""
    return min(passes(work, repeats))


def peak_gb() -> float:
    """Return the most memory that this process has held so far."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
