"""One 640x480 image to keys and into a table, against VLFeat and FAISS. Times are per image."""

import time
from functools import partial

import numpy as np
import peers
from common import passes, photographs, seconds

import lattice_core as lc
from lattice_core.extraction.gradients import integral_image

IMAGES = 20


def run() -> dict:
    images, lattice, small = photographs(), lc.Lattice(), lc.Lattice(cells=2)
    images = [images[n * len(images) // IMAGES] for n in range(IMAGES)]

    def each_ms(work) -> float:
        return 1e3 * seconds(lambda: [work(image) is None for image in images]) / len(images)

    def unfused(image: np.ndarray) -> np.ndarray:
        return lattice.encode(lattice.describe(image, lattice.patches(image.shape)))

    def count_ms(threads: int) -> list[float]:
        times = passes(lambda: lattice.count(images, threads=threads), 7)
        return [1e3 * each / len(images) for each in times]

    lattice.count([images[0][:64, :64]])  # loads the kernels, and touches next to no memory
    time.sleep(5)  # a virtual machine takes back the pages that earlier processes freed
    one_thread, two_threads = count_ms(1), count_ms(2)
    vlfeat = [
        min(peers.vl_dsift(image, lattice.grid(image.shape)) for _ in range(2))
        for image in images[:: len(images) // 4]
    ]
    patches = len(lattice.patches(images[0].shape))
    sample = np.concatenate(
        [lattice.describe(x, lattice.sample(x.shape, 5000)) for x in images[:8]]
    )
    return {
        "images": len(images),
        "patches": patches,
        "vlfeat_patches": vlfeat[0][1],
        "vlfeat_ms": 1e3 * float(np.mean([each for each, _ in vlfeat])),
        "faiss_1000_ms": 1e3 * patches * peers.faiss_assign(sample, 1000),
        "faiss_10000_ms": 1e3 * patches * peers.faiss_assign(sample, 10_000),
        "integral_ms": each_ms(lambda image: integral_image(image, 0, 0, *image.shape, 1024.0)),
        "keys_ms": each_ms(lattice.quantize),
        "unfused_ms": 1e3 * float(np.mean([seconds(partial(unfused, x), 2) for x in images[::5]])),
        "keys_2x2_ms": each_ms(small.quantize),
        "histogram_ms": each_ms(lattice.histogram),
        "table_first_ms": one_thread[0],
        "table_ms": min(one_thread),
        "table_two_threads_ms": min(two_threads),
    }
