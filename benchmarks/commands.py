"""Whole commands on one thread, taking turns with those of an earlier release."""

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

RELEASE = "5052146"
#: Each job's arguments, and how often it is timed. ``RELEASE`` trains the model that both use.
JOBS = {
    "train": ("train photographs -o new.lattice", 2),
    "predict": ("predict released.lattice photographs", 2),
    "predict_one": ("predict bike photographs/bike/bike_001.jpg", 7),
    "predict_large": ("predict bike large", 3),
    "report": ("report pieces -o report", 1),
}


def write_inputs(home: Path) -> None:
    """Write the odd bikes and backgrounds, 24 of the bikes at 12 megapixels, and 400 pieces."""
    graz = graz02()
    for name in "bike", "background":
        (home / "photographs" / name).mkdir(parents=True)
        for path in graz.images(name, "odd"):
            shutil.copy(path, home / "photographs" / name)
    (home / "large").mkdir()
    for path in graz.images("bike")[:24]:
        with Image.open(path) as picture:
            size = [round(6.3 * side) for side in picture.size]
            picture.resize(size).save(home / "large" / path.name, quality=92)
    write_pieces(home / "pieces", 400)


def run() -> dict:
    with TemporaryDirectory() as scratch:
        home, release = Path(scratch), Path(scratch, "release")
        subprocess.run(["git", "clone", "-q", "--no-checkout", ROOT, release], check=True)
        subprocess.run(["git", "checkout", "-q", RELEASE], cwd=release, check=True)
        write_inputs(home)

        def timed(code: Path, arguments: str, threads: int = 1) -> float:
            (home / "new.lattice").unlink(missing_ok=True)
            shutil.rmtree(home / "report", ignore_errors=True)
            command = [sys.executable, "-m", "lattice_core", *arguments.split()]
            env = os.environ | {"PYTHONPATH": str(code), "LATTICE_THREADS": str(threads)}
            quiet: dict = {"capture_output": True, "check": True}
            return seconds(lambda: subprocess.run(command, cwd=home, env=env, **quiet), 1)

        write_pieces(home / "few", 16)
        for code in release, ROOT:  # these compile the kernels
            for arguments in "train few -o new.lattice", "report few -o report", "predict bike few":
                timed(code, arguments)
        timed(release, "train photographs -o released.lattice", threads=2)

        results: dict = {"release": RELEASE, "images": len([*home.glob("photographs/*/*")])}
        for job, (arguments, repeats) in JOBS.items():
            entrants = {"release": (release, arguments), "today": (ROOT, arguments)}
            if job == "train":
                entrants["two_threads"] = ROOT, arguments, 2
            rounds = [[timed(*entrant) for entrant in entrants.values()] for _ in range(repeats)]
            results[job] = dict(zip(entrants, map(min, zip(*rounds))))
    return results
