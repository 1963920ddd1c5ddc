"""VLFeat's dense SIFT through ctypes, and FAISS's nearest-centre search and hashing."""

import ctypes
import time

import numpy as np
from common import seconds


class _Filter(ctypes.Structure):
    """The head of ``VlDsiftFilter``, whose setters are inline and so not in the library."""

    _fields_ = [
        ("size_and_steps", ctypes.c_int * 4),
        ("bounds", ctypes.c_int * 4),
        ("geometry", ctypes.c_int * 5),
        ("flat_window", ctypes.c_int),
        ("window_size", ctypes.c_double),
        ("frames", ctypes.c_int),
    ]


def vl_dsift(image: np.ndarray, grid: list) -> tuple[float, int]:
    """Return the seconds and the descriptors of ``vl_dsift`` with the flat window on a grid."""
    vl = ctypes.CDLL("libvl.so")
    vl.vl_dsift_new_basic.restype = ctypes.POINTER(_Filter)
    pixels, frames = image.ctypes.data_as(ctypes.c_void_p), 0
    start = time.perf_counter()
    for size, rows, _ in grid:
        dsift = vl.vl_dsift_new_basic(image.shape[1], image.shape[0], rows.step, size // 4)
        dsift.contents.flat_window = 1
        vl.vl_dsift_process(dsift, pixels)
        frames += dsift.contents.frames
        vl.vl_dsift_delete(dsift)
    return time.perf_counter() - start, frames


def faiss_assign(descriptors: np.ndarray, centres: int) -> float:
    """Return the seconds per descriptor of an exact search among some of them, on one thread."""
    import faiss

    faiss.omp_set_num_threads(1)
    index = faiss.IndexFlatL2(descriptors.shape[1])
    index.add(descriptors[:centres])
    start = time.perf_counter()
    index.search(descriptors, 1)
    return (time.perf_counter() - start) / len(descriptors)


def faiss_hash(vectors: np.ndarray, bits: int) -> float:
    """Return the seconds per vector of a random rotation and trained thresholds, on one thread."""
    import faiss

    faiss.omp_set_num_threads(1)
    index = faiss.IndexLSH(vectors.shape[1], bits, True, True)
    index.train(vectors[:100_000])
    return seconds(lambda: index.sa_encode(vectors)) / len(vectors)
