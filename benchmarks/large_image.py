"""Time and memory for counting one large picture, a mosaic of 640x480 photographs."""

import numpy as np
from common import peak_gb, photographs, seconds

import lattice_core as lc


def run() -> dict:
    tiles = [image if image.shape == (480, 640) else image.T for image in photographs()]
    mosaic = np.block([[tiles[(7 * i + j) % len(tiles)] for j in range(7)] for i in range(7)])
    lattice, result = lc.Lattice(), {}
    lattice.count(tiles[:1])
    for megapixels, rows, columns in (3, 1500, 2000), (12, 3000, 4000):
        picture = np.ascontiguousarray(mosaic[:rows, :columns])
        result[f"{megapixels}mp_s"] = seconds(lambda x=picture: lattice.count([x]), 2)
    table_gb = lattice.count([picture]).nbytes / 1e9
    return result | {"table_gb": table_gb, "beyond_table_gb": peak_gb() - table_gb}
