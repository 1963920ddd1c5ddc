"""A made-up study, and a real server for it."""

import io
import re
import subprocess
import sys
from contextlib import closing

from PIL import Image

from lattice_tools.study import LEVELS, store

HOSTILE = ["=1+1", '<b id="injected">&amp;', 'café, "au lait"']


def png(category, index, level, side):
    """A flat picture whose first three pixels say what it is."""
    picture = Image.new("L", (side, side), 128)
    for x, value in enumerate([category, index, list(LEVELS).index(level)]):
        picture.putpixel((x, 0), value)
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=0)
    return file.getvalue()


def identify(data):
    """Return the class index, photograph name and level of a picture made by `png`."""
    category, index, level = Image.open(io.BytesIO(data)).tobytes()[:3]
    return category, f"folder{category}/file{index}.jpg", list(LEVELS)[level]


def make_study(path, classes=HOSTILE, each=4, trials=6, side=3):
    """Write a study with ``each`` photographs a class, of which file0 is the example."""
    photographs = [
        store.Photograph(
            f"folder{category}/file{index}.jpg",
            category,
            index == 0,
            {
                level: png(category, index, level, side)
                for level in (LEVELS if index else ["original"])
            },
        )
        for category in range(len(classes))
        for index in range(each)
    ]
    store.create(path, classes, photographs, {"trials": trials, "method": "synthetic"})
    return path


def stored(path):
    with closing(store.Study(path)) as study:
        return study.answers()


def trial_token(page):
    return re.search(r'name="trial" value="(\w+)"', page)[1]


class Server:
    """`lattice study serve` in a process of its own, which can be killed and started again."""

    def __init__(self, database, open_files=None):
        self.database, self.port, self.open_files = database, 0, open_files
        self.start()

    def start(self):
        command = [sys.executable, "-c", "from lattice_tools.cli import main; main()"]
        command += ["study", "serve", "-d", str(self.database), "--port", str(self.port)]
        if self.open_files:
            command = ["sh", "-c", f'ulimit -n {self.open_files} && exec "$@"', "sh", *command]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        announced = re.search(r"(http://127\.0\.0\.1:(\d+))/", self.process.stdout.readline())
        self.url, self.port = announced[1], int(announced[2])

    def close(self):
        self.process.kill()
        self.process.communicate()
