"""Time and peak memory for the table of the odd Graz-02 backgrounds, from files, on two threads."""

import time

from common import peak_gb

import lattice_core as lc
from lattice_tools.datasets import graz02


def run() -> dict:
    start, paths = time.perf_counter(), graz02().images("background", "odd")
    table = lc.Lattice().count(paths, threads=2)
    elapsed = time.perf_counter() - start
    return {"images": len(paths), "bins": len(table), "seconds": elapsed, "peak_gb": peak_gb()}
