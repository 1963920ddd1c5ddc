"""``lattice report`` on two cores: pieces of Graz-02 of 320 pixels, and ten times as many.

As a script, it counts the false alarms of "the test images are unlike the training images".
"""

import os
import subprocess
import sys
import time
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from lattice_tools.datasets import brain_scans, flowers, graz02, malaria, potato
from lattice_tools.report import Collection
from lattice_tools.report.validation import plain_rates, word_gram
from lattice_tools.report.verdict.finding import clearly_above

SPLITS = 200
#: The share of a set's groups that is used, and the share of those that is tested.
SHARES = (0.2, 0.3), (0.375, 0.2), (0.375, 0.5), (1, 0.2)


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


def false_alarms(data: Collection, gram: np.ndarray, used: float, tested: float) -> list[bool]:
    """Split the groups at random, which is sound, and say for each split whether it alarms."""
    random, groups, alarms = np.random.default_rng(0), data.groups[data.rows], []
    data.is_split = True
    while len(alarms) < SPLITS:
        chosen = random.permutation(np.unique(groups))[: round(used * len(set(groups)))]
        sides = np.split(chosen, [round((1 - tested) * len(chosen))])
        train, test = (np.flatnonzero(np.isin(groups, side)) for side in sides)
        data.splits = [(train, test)]
        has_every_class = set(data.targets[train]) == set(data.targets[test]) == set(data.targets)
        if has_every_class and (rates := plain_rates(data, gram)):
            on_test, within = rates
            alarms.append(clearly_above(within, on_test))
    return alarms


if __name__ == "__main__":
    for load in flowers, potato, brain_scans, malaria:
        data = Collection(load().root)
        gram = word_gram(data)
        for used, tested in SHARES:
            alarms = sum(false_alarms(data, gram, used, tested))
            print(f"{load.__name__}, {used:.0%} used, {tested:.0%} tested: {alarms} of {SPLITS}")
