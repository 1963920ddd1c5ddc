"""nbval settings: chapters run without data sets, and only their text is compared."""

import os

from chapters import BULKY

for name in "LATTICE_DATA", "LATTICE_RECOMPUTE", "LATTICE_VERIFY", "MPLBACKEND":
    os.environ.pop(name, None)
os.environ["TQDM_DISABLE"] = "1"


def pytest_collectstart(collector):
    if collector.path.suffix == ".ipynb":
        collector.skip_compare += BULKY
