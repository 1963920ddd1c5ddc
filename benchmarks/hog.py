"""Dense HOG against VLFeat's ``vl_hog``, called once a patch. One thread each."""

import ctypes
import json
import time
from collections.abc import Callable

import numpy as np
from PIL import Image

from lattice_tools.datasets import photograph
from lattice_tools.inversion.hog import Hog

PHOTOGRAPHS = ["camera", "astronaut", "coffee", "rocket"]
UOCTTI = 1


def vlfeat() -> ctypes.CDLL:
    library = ctypes.CDLL("libvl.so")
    pointer, size = ctypes.c_void_p, ctypes.c_ulonglong
    library.vl_hog_new.argtypes = [ctypes.c_int, size, ctypes.c_int]
    library.vl_hog_new.restype = pointer
    library.vl_hog_put_image.argtypes = [pointer, pointer, size, size, size, size]
    library.vl_hog_extract.argtypes = [pointer, pointer]
    library.vl_hog_delete.argtypes = [pointer]
    return library


def vl_hog(library: ctypes.CDLL, patches: np.ndarray, cell: int) -> np.ndarray:
    """Return VLFeat's (n, 31, 6, 6) features of contiguous float32 patches."""
    out = np.empty((len(patches), 31, 6, 6), np.float32)
    side, source, target = patches.shape[1], patches.ctypes.data, out.ctypes.data
    extractor = library.vl_hog_new(UOCTTI, 9, 0)
    for i in range(len(patches)):
        library.vl_hog_put_image(extractor, source + i * patches.strides[0], side, side, 1, cell)
        library.vl_hog_extract(extractor, target + i * out.strides[0])
    library.vl_hog_delete(extractor)
    return out


def best_ms(function: Callable[..., object], *arguments: object, repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.thread_time()
        function(*arguments)
        times.append(time.thread_time() - start)
    return 1000 * min(times)


def run() -> dict:
    """Time and compare the two on 256 x 256 photographs, in the inversion paper's setting.

    Our time includes padding. VLFeat gets its patches already cut out.
    """
    library, hog = vlfeat(), Hog(padding="zero")
    ours_ms, vlfeat_ms, differences = [], [], []
    for name in PHOTOGRAPHS:
        image = np.array(Image.fromarray(photograph(name)).resize((256, 256))).round()
        patches = np.ascontiguousarray(hog.windows(image)).reshape(-1, hog.size, hog.size)
        ours = hog.describe(image).reshape(-1, 4, 4, 32)[..., :31]
        theirs = vl_hog(library, patches, hog.cell)[:, :, 1:5, 1:5].transpose(0, 2, 3, 1)
        differences.append(np.abs(ours - theirs))
        ours_ms.append(best_ms(hog.describe, image))
        vlfeat_ms.append(best_ms(vl_hog, library, patches, hog.cell))
    return {
        "patches": len(patches),
        "ours_ms": float(np.mean(ours_ms)),
        "vlfeat_ms": float(np.mean(vlfeat_ms)),
        "speedup": sum(vlfeat_ms) / sum(ours_ms),
        "max_difference": float(np.max(differences)),
        "mean_difference": float(np.mean(differences)),
    }


if __name__ == "__main__":
    print(json.dumps(run(), indent=2))
