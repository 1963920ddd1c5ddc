"""Run the benchmarks, each in a fresh process, and store the figures in data/benchmarks.json.

Name some of them to run only those. Without Graz-02 under LATTICE_DATA, bundled photographs stand
in where they can, and the figures are only printed.
"""

import json
import os
import platform
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from llvmlite.binding import get_host_cpu_name

from lattice_tools.datasets import available, graz02

FOLDER = Path(__file__).resolve().parent
RESULTS = FOLDER.parent / "data" / "benchmarks.json"
ANYWHERE = ["extraction", "vectors", "limit", "startup", "large_image", "hog", "invert"]
ON_GRAZ = ["large_table", "fitting", "network", "commands", "many_images", "unfamiliar", "report"]
ON_GRAZ += ["copies", "many_copies"]


def machine() -> str:
    packages = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy"))
    return (
        f"{os.cpu_count()} cores ({platform.machine()}, {get_host_cpu_name()}), "
        f"{platform.system()}, Python {platform.python_version()}, {packages}"
    )


def measure(name: str) -> dict:
    script = f"import json, {name}; print(json.dumps({name}.run()))"
    env = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(FOLDER), str(FOLDER.parent)]),
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    printed = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    return json.loads(printed.splitlines()[-1], parse_float=lambda x: float(f"{float(x):.4g}"))


def stored() -> dict:
    """Return the figures of this machine. Those of two machines are never mixed."""
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    return results if results.get("machine") == machine() else {}


if __name__ == "__main__":
    real, measured = available(graz02), {"machine": machine()}
    for name in sys.argv[1:] or ANYWHERE + ON_GRAZ * real:
        measured[name] = measure(name)
        print(name, json.dumps(measured[name], indent=2), flush=True)
        if real and (stored() or measured.keys() >= {*ANYWHERE, *ON_GRAZ}):
            RESULTS.write_text(json.dumps(stored() | measured, indent=1) + "\n")
