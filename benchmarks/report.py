"""``lattice report`` on two cores: pieces of Graz-02 of 320 pixels, and ten times as many."""

import os
import subprocess
import sys
import time
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from lattice_tools.datasets import graz02


def write_pieces(folder: Path, count: int) -> None:
    graz = graz02()
    for name in (*graz.classes, "background"):
        (folder / name).mkdir(parents=True)
        pieces = product([(0, 0), (320, 0), (0, 240), (320, 240)], graz.images(name))
        for n, ((x, y), path) in enumerate(islice(pieces, count // 4)):
            Image.open(path).crop((x, y, x + 320, y + 240)).save(folder / name / f"{n:04}.jpg")


def measure(count: int) -> dict:
    with TemporaryDirectory() as home:
        write_pieces(Path(home, "in"), count)
        command = [sys.executable, "-m", "lattice_tools", "report", "in", "-o", "out"]
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=home, env=os.environ | {"LATTICE_THREADS": "2"})
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
    unit = 1 if sys.platform == "darwin" else 1024
    return {"seconds": time.perf_counter() - start, "peak_gb": usage.ru_maxrss * unit / 1e9}


def run() -> dict:
    return {count: measure(count) for count in (400, 4000)}
