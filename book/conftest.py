"""nbval settings: chapters run without data sets and check their records. Text is compared."""

import os

from chapters import BULKY, SETTINGS

for name in SETTINGS:
    os.environ.pop(name, None)
os.environ["LATTICE_CHECK"] = "1"
os.environ["TQDM_DISABLE"] = "1"


def pytest_collectstart(collector):
    if collector.path.suffix == ".ipynb":
        collector.skip_compare += BULKY
