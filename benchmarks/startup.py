"""Whole-process times: the import, and the first count with an empty and with a filled cache."""

import os
import subprocess
import sys
import tempfile

from common import seconds

FIRST_USE = "import numpy, lattice_core as lc; lc.Lattice().count([numpy.eye(64)])"


def run() -> dict:
    with tempfile.TemporaryDirectory() as cache:

        def python(script: str, repeats: int) -> float:
            command, env = [sys.executable, "-c", script], os.environ | {"NUMBA_CACHE_DIR": cache}
            return seconds(lambda: subprocess.run(command, env=env, check=True), repeats)

        return {
            "import_s": python("import lattice_core", 3),
            "compile_s": python(FIRST_USE, 1),
            "cached_s": python(FIRST_USE, 3),
        }
