"""Solutions to "A lattice and a hash table of your own"."""

from collections.abc import Callable

import numpy as np

MULTIPLIER = 0x9E3779B97F4A7C15


def to_keys(descriptors: np.ndarray, n_levels: int) -> list[int]:
    levels = np.minimum(descriptors * n_levels, n_levels - 1).astype(np.uint64)
    place_values = np.uint64(n_levels) ** np.arange(descriptors.shape[1], dtype=np.uint64)
    return (levels @ place_values).tolist()


def home_slot(key: int, bits: int) -> int:
    return key * MULTIPLIER % 2**64 >> (64 - bits)


def robin_hood(keys: list[int], home: Callable[[int, int], int], bits: int) -> list:
    size = 2**bits
    slots: list = [None] * size
    for key in keys:
        slot, count = home(key, bits), 1
        while slots[slot] is not None:
            resident, its_count = slots[slot]
            if resident == key:
                count += its_count
                break
            if (slot - home(resident, bits)) % size < (slot - home(key, bits)) % size:
                slots[slot] = key, count
                key, count = resident, its_count
            slot = (slot + 1) % size
        slots[slot] = key, count
    return slots
