"""Whole commands on one thread. Given a commit, this script times its commands in turn too."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from common import seconds
from PIL import Image
from report import write_pieces

from lattice_tools.datasets import graz02
from lattice_tools.resources import ROOT

EACH = 80  # photographs of each of two classes
#: Each job's arguments, and how often it is timed.
JOBS = {
    "train": ("train photographs -o {}.lattice", 2),
    "predict": ("predict {}.lattice photographs", 2),
    "predict_one": ("predict bike photographs/bike/bike_001.jpg", 5),
    "predict_large": ("predict bike large", 2),
}


def write_inputs(home: Path) -> None:
    """Write some odd bikes and backgrounds, and 24 of the bikes at 12 megapixels."""
    graz = graz02()
    for name in "bike", "background":
        (home / "photographs" / name).mkdir(parents=True)
        for path in graz.images(name, "odd")[:EACH]:
            shutil.copy(path, home / "photographs" / name)
    (home / "large").mkdir()
    for path in graz.images("bike")[:24]:
        with Image.open(path) as picture:
            size = [round(6.3 * side) for side in picture.size]
            picture.resize(size).save(home / "large" / path.name, quality=92)
    write_pieces(home / "few", 16)


def run(commit: str | None = None) -> dict:
    with TemporaryDirectory() as scratch:
        home, entrants = Path(scratch), {"today": ROOT}
        if commit:
            entrants[commit] = home / commit
            subprocess.run(["git", "clone", "-q", "--no-checkout", ROOT, home / commit], check=True)
            subprocess.run(["git", "checkout", "-q", commit], cwd=home / commit, check=True)
        write_inputs(home)

        def timed(name: str, arguments: str) -> float:
            command = [sys.executable, "-m", "lattice_core", *arguments.format(name).split()]
            env = os.environ | {"PYTHONPATH": str(entrants[name]), "LATTICE_THREADS": "1"}
            quiet: dict = {"capture_output": True, "check": True}
            return seconds(lambda: subprocess.run(command, cwd=home, env=env, **quiet), 1)

        for name in entrants:  # these compile the kernels
            timed(name, "train few -o {}.lattice")
            timed(name, "predict bike few")
        results: dict = {"images": 2 * EACH}
        for job, (arguments, repeats) in JOBS.items():
            rounds = [[timed(name, arguments) for name in entrants] for _ in range(repeats)]
            results[job] = dict(zip(entrants, map(min, zip(*rounds))))
    return results


if __name__ == "__main__":
    print(json.dumps(run(*sys.argv[1:]), indent=1))
