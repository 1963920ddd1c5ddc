"""What the machine allows the key kernel: its peak arithmetic, and the cost of writing the keys."""

import math
import re
from collections import Counter

import numba
import numpy as np
from common import photographs, seconds

import lattice_core as lc
from lattice_core._base import simd as v
from lattice_core.extraction.fused import key_kernel


@numba.njit
def _peak(values: np.ndarray, out: np.ndarray, rounds: int) -> None:
    """Multiply, convert and combine, as the kernel does, on data in the fastest cache."""
    key = v.load64(out, 0)
    for n in range(rounds):
        for at in range(0, 1024, 64):
            key = key + v.to_int(v.load64(values, at) * np.float32(n))
    v.store(out, 0, key)


def vector_instructions() -> dict:
    """Count the key kernel's instructions on 256-bit and 512-bit registers, by name."""
    lc.Lattice().quantize(np.zeros((17, 17)))
    cached = key_kernel(4, True)
    fresh = numba.njit(cached.signatures[0], error_model="numpy")(cached.py_func)
    names = re.findall(r"^\s+(v\w+)\s.*%[yz]mm", fresh.inspect_asm(fresh.signatures[0]), re.M)
    return dict(Counter(names).most_common(8))


def run() -> dict:
    images, lattice, rounds = photographs(), lc.Lattice(), 200_000
    values, out = np.zeros(1040, np.float32), np.zeros(64, np.int32)
    values = values[-values.ctypes.data % 64 // 4 :]
    cells = 0
    for size, rows, columns in lattice.grid(images[0].shape):
        grain = math.gcd(size // 4, rows.step)
        cells += math.prod((r[-1] + 3 * size // 4) // grain + 1 for r in (rows, columns))
    keys = lattice.quantize(images[0])
    textured = [lattice.describe(x, lattice.sample(x.shape, 2000)).any(axis=1) for x in images]
    return {
        "cells": cells,
        "textured": float(np.mean(textured)),
        "lane_operations_per_second": 3
        * 1024
        * rounds
        / seconds(lambda: _peak(values, out, rounds)),
        "write_ms": 1e3 * seconds(lambda: np.ones_like(keys), 20),
        "instructions": vector_instructions(),
    }
