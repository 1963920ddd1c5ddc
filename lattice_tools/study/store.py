"""A study in one SQLite file: its settings, pictures, participants and answers."""

import hashlib
import json
import os
import secrets
import sqlite3
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from . import ALL_LEVELS, LEVELS

VERSION = 1
_APPLICATION = int.from_bytes(b"LatS")

_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {VERSION};
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE classes (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE photographs (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    class INTEGER NOT NULL REFERENCES classes,
    example INTEGER NOT NULL
);
CREATE TABLE pictures (
    photograph INTEGER NOT NULL REFERENCES photographs,
    level TEXT NOT NULL,
    png BLOB NOT NULL,
    PRIMARY KEY (photograph, level)
);
CREATE TABLE participants (id INTEGER PRIMARY KEY, token TEXT NOT NULL UNIQUE);
CREATE TABLE trials (
    token TEXT PRIMARY KEY,
    participant INTEGER NOT NULL REFERENCES participants,
    number INTEGER NOT NULL,
    photograph INTEGER NOT NULL,
    level TEXT NOT NULL,
    answer INTEGER REFERENCES classes,
    FOREIGN KEY (photograph, level) REFERENCES pictures,
    UNIQUE (participant, number),
    UNIQUE (participant, photograph)
);
"""

_MINE = "participant = (SELECT id FROM participants WHERE token = ?)"


class Photograph(NamedTuple):
    """A photograph, the index of its class, and its PNG file at each level."""

    name: str
    category: int
    example: bool
    pictures: Mapping[str, bytes]


class Progress(NamedTuple):
    """How far a participant is. ``trial`` is the token of the next trial, or None at the end."""

    answered: int
    total: int
    trial: str | None


class Answer(NamedTuple):
    """What one participant took one picture for."""

    participant: int
    trial: int
    photograph: str
    level: str
    truth: str
    answer: str


def create(
    path: str | os.PathLike,
    classes: Sequence[str],
    photographs: Iterable[Photograph],
    settings: Mapping[str, Any],
) -> None:
    """Write a new study, whole or not at all. ``settings`` holds at least trials and method."""
    path = Path(path)
    if not path.parent.is_dir():
        raise FileNotFoundError(f"{path}: there is no folder {path.parent}")
    with tempfile.TemporaryDirectory(prefix=".study-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        with _named_errors(path), closing(sqlite3.connect(draft)) as db, db:
            db.executescript(_SCHEMA)
            values = [(name, json.dumps(value)) for name, value in settings.items()]
            db.executemany("INSERT INTO settings VALUES (?, ?)", values)
            db.executemany("INSERT INTO classes VALUES (?, ?)", enumerate(classes))
            for index, (*row, pictures) in enumerate(photographs):
                db.execute("INSERT INTO photographs VALUES (?, ?, ?, ?)", (index, *row))
                rows = [(index, level, png) for level, png in pictures.items()]
                db.executemany("INSERT INTO pictures VALUES (?, ?, ?)", rows)
        if path.exists():
            raise FileExistsError(f"{path} exists already; a study is never overwritten")
        draft.rename(path)


@contextmanager
def _named_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise OSError(f"{path}: cannot use this as a study's database ({error})") from None


def _told_apart(names: list[str]) -> list[str]:
    """Number the names that would look like an earlier one, on a button or in a spreadsheet."""
    looks, result = {""}, []
    for name in names:
        shown, number = name, 1
        while (look := " ".join(shown.lstrip("'").split())) in looks:
            number += 1
            shown = f"{name.strip()} ({number})"
        looks.add(look)
        result.append(shown)
    return result


class Study:
    """An existing study, safe to use from many threads.

    Participants and trials go by random tokens. A change is on disk when its method returns.

    Attributes
    ----------
    settings : dict
        As given to `create`. ``from_histogram`` is False unless it was given.
    levels : tuple of str
        The levels that trials are drawn from.
    classes : list of str
        The names of the classes. An answer is an index into them. One that differs from an earlier
        one only in its spacing gets a number.
    examples : list of list of int
        The ids of each class's examples.
    trials : int
        The number of trials a participant gets.
    """

    def __init__(self, path: str | os.PathLike) -> None:
        self.path = Path(path)
        if not self.path.is_file():
            raise FileNotFoundError(f"{path}: no study here; `lattice study serve` makes one")
        self._lock = threading.Lock()
        with _named_errors(self.path):
            self._db = sqlite3.connect(path, timeout=30, check_same_thread=False)
        try:
            self._load()
        except (OSError, ValueError):
            self.close()
            raise

    def _load(self) -> None:
        if self._rows("PRAGMA application_id") != [(_APPLICATION,)]:
            raise ValueError(f"{self.path} is not a study's database; name another file")
        [(version,)] = self._rows("PRAGMA user_version")
        if version != VERSION:
            raise ValueError(
                f"{self.path} has schema version {version}, but this release reads {VERSION}; "
                "use the release that wrote it"
            )
        self._rows("PRAGMA foreign_keys = ON")
        # With a rollback journal, not a write-ahead log, the one file holds every answer.
        self._rows("PRAGMA synchronous = EXTRA")
        self.settings = {k: json.loads(v) for k, v in self._rows("SELECT * FROM settings")}
        self.settings.setdefault("from_histogram", False)
        self.levels = ALL_LEVELS if self.settings["from_histogram"] else tuple(LEVELS)
        names = self._rows("SELECT name FROM classes ORDER BY id")
        self.classes = _told_apart([name for (name,) in names])
        rows = self._rows("SELECT id, class, example FROM photographs ORDER BY id")
        self.examples = [
            [index for index, category, example in rows if example and category == wanted]
            for wanted in range(len(self.classes))
        ]
        self._pool = [index for index, _, example in rows if not example]
        self.trials = min(self.settings["trials"], len(self._pool))

    def close(self) -> None:
        """Close the file."""
        with self._lock:
            self._db.close()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, _named_errors(self.path), self._db:
            yield self._db

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._transaction() as db:
            return db.execute(query, values).fetchall()

    def identity(self) -> str:
        """Return a name for this study alone, which stays the same once anybody has started."""
        first = self._rows("SELECT token FROM trials ORDER BY rowid LIMIT 1")
        return hashlib.sha256(repr(first).encode()).hexdigest()[:16]

    def enrol(self, participant: str) -> None:
        """Draw a participant's trials, unless they have some already.

        Levels are drawn independently and classes in no pattern: from a balanced sequence, a
        participant could work out the last trials by counting the earlier ones.
        """
        random = secrets.SystemRandom()
        plan = [
            (secrets.token_hex(16), number, photograph, random.choice(self.levels))
            for number, photograph in enumerate(random.sample(self._pool, self.trials), 1)
        ]
        with self._transaction() as db:
            new = db.execute("INSERT OR IGNORE INTO participants (token) VALUES (?)", [participant])
            if new.rowcount:
                rows = [(token, new.lastrowid, *rest) for token, *rest in plan]
                db.executemany("INSERT INTO trials VALUES (?, ?, ?, ?, ?, NULL)", rows)

    def progress(self, participant: str) -> Progress | None:
        """Return how far a participant is, or None if they have not started."""
        query = f"SELECT token, answer FROM trials WHERE {_MINE} ORDER BY number"
        rows = self._rows(query, participant)
        left = [token for token, answer in rows if answer is None]
        return Progress(len(rows) - len(left), len(rows), next(iter(left), None)) if rows else None

    def picture(self, participant: str, trial: str) -> bytes | None:
        """Return the picture of a participant's current trial, and None for any other trial."""
        progress = self.progress(participant)
        if progress is None or progress.trial != trial:
            return None
        query = "SELECT png FROM trials JOIN pictures USING (photograph, level) WHERE token = ?"
        return self._rows(query, trial)[0][0]

    def example(self, photograph: int) -> bytes | None:
        """Return the picture of an example, and None for any other photograph."""
        if not any(photograph in examples for examples in self.examples):
            return None
        return self._rows("SELECT png FROM pictures WHERE photograph = ?", photograph)[0][0]

    def answer(self, participant: str, trial: str, choice: int) -> int | None:
        """Store a trial's first answer; return the one that stands, or None for no such trial."""
        where = f"WHERE token = ? AND {_MINE}"
        with self._transaction() as db:
            update = f"UPDATE trials SET answer = ? {where} AND answer IS NULL"
            db.execute(update, (choice, trial, participant))
            rows = db.execute(f"SELECT answer FROM trials {where}", (trial, participant)).fetchall()
        return rows[0][0] if rows else None

    def answers(self) -> list[Answer]:
        """List all answers by participant and trial. Participants are numbered as they started."""
        query = """
            SELECT participant, number, name, level, class, answer
            FROM trials JOIN photographs ON id = photograph
            WHERE answer IS NOT NULL
            ORDER BY participant, number
        """
        names = self.classes
        rows = self._rows(query)
        return [Answer._make([*row, names[truth], names[given]]) for *row, truth, given in rows]
