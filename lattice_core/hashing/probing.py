"""Kernels of the double-hashing table (lattice paper, section 2.3).

Keys lie in a dense array in order of arrival. A slot has 32 bits: zero, or a row number plus one
in as many low bits as the number of slots needs, and bits of the key's hash above. The hash bits
only spare a look at most wrong keys: a match is always confirmed on the whole key.

Keys go through in batches, so that the cache misses of a batch overlap. ``words`` is a tuple as
long as a key; numba compiles one version for each length, with the loops over words unrolled.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.jit import kernel
from .._base.simd import any_set, load_like, prefetch, store

BATCH = 256
_kernel = kernel(_nrt=False)  # reference counting in the inner loops would double their time
_ONE, _HALF = np.uint64(1), np.uint64(32)
_GOLDEN, _ROOT2 = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xB504F333F9DE6485)


def workspace() -> NDArray[np.uint64]:
    """Return room for the ``batch`` argument of a kernel."""
    return np.empty((3, BATCH + 1), np.uint64)


@kernel(inline="always")
def _key(keys: NDArray, n: Any, words: tuple) -> Any:
    return load_like(keys, np.int64(n) * len(words), words)


@kernel(inline="always")
def _hash(keys: NDArray, n: Any, words: tuple) -> Any:
    mixed = _ROOT2
    for w in range(len(words)):
        mixed = (mixed ^ keys[np.uint64(n), w]) * _GOLDEN
        mixed ^= mixed >> _HALF
    mixed *= _ROOT2  # two more rounds, or slot and step correlate for keys that differ high up
    mixed = (mixed ^ mixed >> _HALF) * _GOLDEN
    return mixed ^ mixed >> _HALF


@kernel(inline="always")
def _row(slot: Any, mask: Any) -> Any:
    """Return the row that a slot names, or -1 for an empty one."""
    return np.int64(slot & mask) - 1


@kernel(inline="always")
def _agrees(slot: Any, code: Any, mask: Any) -> Any:
    """Say whether a slot's hash bits are those of a code."""
    return slot ^ code >> _HALF <= mask


@kernel(inline="always")
def _slot(row: Any, code: Any, mask: Any) -> Any:
    return code >> _HALF & ~mask | np.uint64(row + 1)


@kernel(inline="always")
def _probe(slots: NDArray, stored: NDArray, keys: NDArray, n: Any, code: Any, words: tuple) -> Any:
    """Return the slot that holds the key or is free for it, its row or -1, and the slots seen.

    Rows past the end of ``stored`` are passed over: another thread has added them meanwhile.
    """
    mask, key = np.uint64(len(slots) - 1), _key(keys, n, words)
    at, step, looks = code & mask, code >> _HALF | _ONE, 1  # an odd step visits every slot
    slot = slots[at]
    while slot and not (
        _agrees(slot, code, mask)
        and _row(slot, mask) < len(stored)
        and not any_set(key - _key(stored, _row(slot, mask), words))
    ):
        at, looks = (at + step) & mask, looks + 1
        slot = slots[at]
    return at, _row(slot, mask), looks


@_kernel
def _prepare(
    slots: NDArray, stored: NDArray, keys: NDArray, start: int, words: tuple, batch: NDArray
) -> int:
    """Split the next keys into runs of equal ones, hash each run, and fetch what it will need.

    Returns the number of runs. ``batch[0]`` gets their starts and the last one's end, and
    ``batch[1]`` their hashes.
    """
    starts, codes = batch[0], batch[1]
    stop, runs, last = min(start + BATCH, len(keys)), 1, _key(keys, start, words)
    starts[0] = start
    for n in range(start + 1, stop):
        starts[np.uint64(runs)], key = n, _key(keys, n, words)
        runs, last = runs + any_set(key - last), key
    starts[runs] = stop
    mask = np.uint64(len(slots) - 1)
    for r in range(runs):
        codes[r] = _hash(keys, starts[r], words)
        prefetch(slots, np.int64(codes[r] & mask))
        prefetch(keys, (np.int64(starts[r]) + BATCH) * len(words))
    for r in range(runs):
        slot = slots[codes[r] & mask]
        match = _agrees(slot, codes[r], mask)
        prefetch(stored, _row(slot, mask) * match * len(words))
        clash = (slot != 0) & ~match
        prefetch(slots, np.int64((codes[r] + (codes[r] >> _HALF | _ONE)) & mask) * clash)
    return runs


@_kernel
def find(
    slots: NDArray, stored: NDArray, keys: NDArray, words: tuple, rows: NDArray, batch: NDArray
) -> None:
    """Write each key's row, or -1."""
    for start in range(0, len(keys), BATCH):
        for r in range(_prepare(slots, stored, keys, start, words, batch)):
            _, row, _ = _probe(slots, stored, keys, batch[0, r], batch[1, r], words)
            for n in range(batch[0, r], batch[0, r + 1]):
                rows[n] = row


@_kernel
def add(
    slots: NDArray,
    stored: NDArray,
    counts: NDArray,
    size: NDArray,
    keys: NDArray,
    amounts: NDArray,
    words: tuple,
    limit: int,
    batch: NDArray,
) -> int:
    """Add ``amounts`` (ones, if it is empty) to the keys' counts, making rows for new keys.

    ``size[0]`` is the number of rows in use. Stops before it could pass ``limit``, and returns
    how many keys were done.
    """
    rows, mask = batch[2], np.uint64(len(slots) - 1)
    for start in range(0, len(keys), BATCH):
        used = size[0]
        if used + min(BATCH, len(keys) - start) > limit:
            return start
        runs = _prepare(slots, stored, keys, start, words, batch)
        for r in range(runs):
            n, code = batch[0, r], batch[1, r]
            at, row, _ = _probe(slots, stored, keys, n, code, words)
            if row < 0:
                row, used = used, used + 1
                store(stored, row * len(words), _key(keys, n, words))
                counts[np.uint64(row)] = 0
                slots[at] = _slot(row, code, mask)
            rows[r] = row
            prefetch(counts, row)
        size[0] = used
        for r in range(runs):
            if len(amounts):
                for n in range(batch[0, r], batch[0, r + 1]):
                    counts[rows[r]] += amounts[n]
            else:
                counts[rows[r]] += np.int64(batch[0, r + 1] - batch[0, r])
    return len(keys)


@_kernel
def index(slots: NDArray, stored: NDArray, words: tuple, batch: NDArray) -> int:
    """Enter the stored keys into empty slots. Returns the first repeated row, or -1."""
    mask = np.uint64(len(slots) - 1)
    codes = batch[0]
    for start in range(0, len(stored), BATCH):
        count = min(BATCH, len(stored) - start)
        for r in range(count):
            codes[r] = _hash(stored, start + r, words)
            prefetch(slots, np.int64(codes[r] & mask))
        for r in range(count):
            at, row, _ = _probe(slots, stored, stored, start + r, codes[r], words)
            if row >= 0:
                return start + r
            slots[at] = _slot(start + r, codes[r], mask)
    return -1


@_kernel
def probes(slots: NDArray, stored: NDArray, keys: NDArray, words: tuple, out: NDArray) -> None:
    """Write the number of slots that a search for each key looks at."""
    for n in range(len(keys)):
        out[n] = _probe(slots, stored, keys, n, _hash(keys, n, words), words)[2]
