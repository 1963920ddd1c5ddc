"""The tasks that a cluster is given.

Every task is a pure function of its inputs, so Dask can repeat the work of a lost worker without
counting anything twice.
"""

from __future__ import annotations

import pickle
import uuid
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import cloudpickle
import dask
import distributed
import numpy as np
from numpy.typing import NDArray

from .._base.progress import progress_bar
from ..hashing import BinTable
from ..images import ImageLike
from ..keys import KeySpace
from ..selection import ranked, select_words
from .connection import connected, portable, quietly, result_of, thread_count

#: The most images in one task.
BATCH = 16
_FAN_IN = 8
_MIX = np.uint64(0xD6E8FEB86659FD93)

Tables = dict[Hashable, BinTable]


class _Piece(NamedTuple):
    """Some bins of a table. ``arrival`` sorts them into the order that one machine would give."""

    lattice: KeySpace
    keys: NDArray[np.uint64]
    counts: NDArray[np.int64]
    arrival: NDArray[np.int64]


def shard_of(keys: NDArray[np.uint64], shards: int) -> NDArray[np.int64]:
    """Return the shard, from 0 to ``shards - 1``, that owns each key."""
    mixed = np.zeros(len(keys), np.uint64)
    for word in keys.T:
        mixed = (mixed ^ word) * _MIX
        mixed ^= mixed >> np.uint64(32)
    return ((mixed * _MIX >> np.uint64(32)) % np.uint64(shards)).astype(np.int64)


def imap(
    function: Callable[[ImageLike], Any],
    images: Iterable[ImageLike],
    scheduler: Any,
    label: str = "images",
) -> Iterator[Any]:
    """Yield ``function(image)`` for each image, in order, computed on a cluster."""
    items = [portable(image) for image in images]
    with connected(scheduler, items) as client, progress_bar(len(items), label) as progress:
        with quietly():
            shared = client.submit(pickle.loads, cloudpickle.dumps(function), pure=False)
        threads = thread_count(client)
        batches, waiting = deque(_batches(items, threads)), deque[distributed.Future]()
        while batches or waiting:
            while batches and len(waiting) < 4 * threads:
                with quietly():
                    batch = pickle.dumps(batches.popleft())
                    waiting.append(client.submit(_map_batch, shared, batch, pure=False))
            results = result_of(waiting.popleft())
            progress.update(len(results))
            yield from results


class Shards:
    """Sums of tables that stay on the cluster, split by key. Use it in a ``with`` block.

    Parameters
    ----------
    function : callable
        ``function(image, extra)`` returns a dict of tables of counts. Tables under the same name
        are added up over all images.
    images : iterable of paths or arrays
        The images, which the workers read.
    extras : iterable
        One value for each image, such as its label or its mask.
    scheduler : str or distributed.Client
        The scheduler's address, or a client that is connected to it.
    shards : int, optional
        By default, four for each thread of the cluster.

    Attributes
    ----------
    totals : dict
        The sum of each table's counts, over all shards.
    """

    def __init__(
        self,
        function: Callable[[ImageLike, Any], Tables],
        images: Iterable[ImageLike],
        extras: Iterable[Any],
        scheduler: Any,
        shards: int | None = None,
    ) -> None:
        items = list(zip(map(portable, images), extras, strict=True))
        if not items or (shards is not None and shards < 1):
            raise ValueError("sharded counting needs at least one image and one shard")
        with ExitStack() as stack:
            self._client = client = stack.enter_context(connected(scheduler, items))
            batches = _batches(items, thread_count(client))
            sums, reports = _graph(function, batches, shards or 4 * thread_count(client))
            with quietly():
                futures = client.compute([*sums, *reports], optimize_graph=False)
            self._futures = futures[: len(sums)]
            stack.callback(client.cancel, self._futures)
            reports = futures[len(sums) :]
            del futures  # a report that has been read must not be recomputed if its worker dies
            self.totals: Counter[Hashable] = Counter()
            with progress_bar(len(items), "counting") as progress:
                while reports:
                    done, totals = result_of(reports.pop(0))
                    self.totals.update(totals)
                    progress.update(done)
            self._stack = stack.pop_all()

    def __enter__(self) -> Shards:
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def apply(self, function: Callable[[Tables], Any]) -> list[Any]:
        """Return ``function(tables)`` for each shard. A key is in one shard, for all tables."""
        with quietly():
            call = partial(self._client.submit, _apply, cloudpickle.dumps(function), pure=False)
            futures = [call(shard) for shard in self._futures]
        return [result_of(future) for future in futures]

    def gather(self, name: Hashable) -> BinTable:
        """Bring one whole table here, with its rows in the order that one machine gives."""
        if name not in self.totals:
            raise ValueError(f"no table is called {name!r}")
        futures = [self._client.submit(_pick, shard, name, pure=False) for shard in self._futures]
        lattices, *columns = zip(*map(result_of, futures))
        order = np.argsort(np.concatenate(columns.pop()))
        counts, keys = (np.concatenate(columns.pop())[order] for _ in range(2))
        return BinTable(lattices[0], keys, counts)

    def top(self, score: Callable[[Tables], BinTable], count: int) -> BinTable:
        """Return the ``count`` bins with the highest score, highest first, as `ranked` would.

        ``score(tables)`` runs on each shard. It must take any totals from `totals`.
        """
        parts = self.apply(partial(_best, score, count))
        keys = np.concatenate([part.keys for part in parts])
        values = np.concatenate([part.values for part in parts])
        union = BinTable(parts[0].lattice, keys, values, parts[0].default)
        return union.subset(ranked(union, count))

    def select_words(self, score: Callable[[Tables], BinTable], size: int, kinds: str) -> BinTable:
        """Do `lattice_core.select_words` on the scores, fetching only their top."""
        count = 8 * size
        while True:
            best = self.top(score, count)
            words = select_words(best, size, kinds)
            if words.values.max(initial=-1) + 1 == size or len(best) < count:
                return words
            count *= 4


def _batches(items: list[Any], threads: int) -> list[list[Any]]:
    size = max(1, min(BATCH, len(items) // (2 * threads)))
    return [items[start : start + size] for start in range(0, len(items), size)]


def _graph(function: Any, batches: list[list[Any]], shards: int) -> tuple[list[Any], list[Any]]:
    """Return the delayed sum of each shard, and each batch's delayed (images, totals)."""
    run = uuid.uuid4().hex
    shared = dask.delayed(pickle.loads)(cloudpickle.dumps(function))
    counted = [
        dask.delayed(_count_batch)(
            shared, pickle.dumps(batch), number, shards, dask_key_name=(f"count-{run}", number)
        )
        for number, batch in enumerate(batches)
    ]
    sums = []
    for shard in range(shards):
        level = [batch[shard] for batch in counted]
        while len(level) > 1:
            groups = (level[at : at + _FAN_IN] for at in range(0, len(level), _FAN_IN))
            level = [dask.delayed(_merge)(*group) for group in groups]
        sums += level
    return sums, [batch[shards] for batch in counted]


# The rest runs on the workers.


def _map_batch(function: Callable[[Any], Any], batch: bytes) -> list[Any]:
    return [function(item) for item in pickle.loads(batch)]


def _count_batch(function: Any, batch: bytes, number: int, shards: int) -> list[Any]:
    items, tables = pickle.loads(batch), Tables()
    for item in items:
        for name, table in function(*item).items():
            tables.setdefault(name, BinTable(table.lattice))
            tables[name] += table
    pieces: list[dict[Hashable, _Piece]] = [{} for _ in range(shards)]
    for name, table in tables.items():
        owners = shard_of(table.keys, shards)
        ends = np.cumsum(np.bincount(owners, minlength=shards))
        for piece, rows in zip(pieces, np.split(np.argsort(owners, kind="stable"), ends[:-1])):
            arrival = (number << 32) + rows
            piece[name] = _Piece(table.lattice, table.keys[rows], table.counts[rows], arrival)
    return [*pieces, (len(items), {name: table.total for name, table in tables.items()})]


def _merge(*parts: dict[Hashable, _Piece]) -> dict[Hashable, _Piece]:
    merged = {}
    for name in {name: None for part in parts for name in part}:
        pieces = [part[name] for part in parts if name in part]
        table = BinTable(pieces[0].lattice, reserve=sum(len(piece.keys) for piece in pieces))
        arrivals = []
        for piece in pieces:
            arrivals.append(piece.arrival[table.rows(piece.keys) < 0])
            table.add(piece.keys, piece.counts)
        merged[name] = _Piece(table.lattice, table.keys, table.counts, np.concatenate(arrivals))
    return merged


def _pick(shard: dict[Hashable, _Piece], name: Hashable) -> _Piece:
    return shard[name]


def _apply(function: bytes, shard: dict[Hashable, _Piece]) -> Any:
    tables = {name: BinTable(p.lattice, p.keys, p.counts) for name, p in shard.items()}
    return pickle.loads(function)(tables)


def _best(score: Callable[[Tables], BinTable], count: int, tables: Tables) -> BinTable:
    scores = score(tables)
    return scores.subset(ranked(scores, count))
