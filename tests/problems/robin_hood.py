"""Wrong answers to `robin_hood`, in the assignment on hashing."""

from collections import Counter


def wrong_linear_probing(keys, home, bits):
    """walked past"""
    slots = [None] * 2**bits
    for key, count in Counter(keys).items():
        slot = home(key, bits)
        while slots[slot]:
            slot = (slot + 1) % len(slots)
        slots[slot] = key, count
    return slots


def wrong_counts_lost(keys, home, bits, *, solution):
    """counts are wrong"""
    return solution(list(set(keys)), home, bits)


def wrong_overwriting(keys, home, bits):
    """exactly once"""
    entries = {home(key, bits): (key, count) for key, count in Counter(keys).items()}
    return [entries.get(slot) for slot in range(2**bits)]


def wrong_own_hash(keys, home, bits, *, solution):
    """home(key, bits)"""
    return solution(keys, lambda key, bits: key % 2**bits, bits)
