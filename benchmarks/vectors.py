"""Random vectors to keys of 12 bits, against FAISS. Rates are vectors a second on one thread."""

import numpy as np
import peers
from common import passes, seconds

import lattice_core as lc

DIMENSIONS = 12


def measure(count: int, width: int) -> dict:
    vectors = np.random.default_rng(0).standard_normal((count, width), np.float32)
    lattice = lc.VectorLattice(DIMENSIONS).fit(vectors[:100])  # loads the kernels
    lattice.count([vectors[:100]])
    fit_seconds = seconds(lambda: lattice.fit(vectors), 1)
    times = passes(lambda: lattice.quantize(vectors), 7)
    return {
        "vectors": count,
        "fit_seconds": fit_seconds,
        "keys_first": count / times[0],
        "keys": count / min(times),
        "table": count / seconds(lambda: lattice.count([vectors], threads=1)),
        "faiss_assign": 1 / peers.faiss_assign(vectors[: count // 10], 2**DIMENSIONS),
        "faiss_hash": 1 / peers.faiss_hash(vectors, DIMENSIONS),
    }


def run() -> dict:
    return {"64": measure(1_000_000, 64), "2048": measure(50_000, 2048)}
