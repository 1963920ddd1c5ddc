"""Wrong answers to "count by shards"."""

from collections import Counter


def wrong_always_two(tables, shards, *, solution):
    """each of the 3 shards"""
    return solution(tables, 2)


def wrong_overwritten(tables, shards, *, solution):
    """add up"""
    return solution([{key: n for table in tables for key, n in table.items()}], shards)


def wrong_by_machine(tables, shards):
    """wrong shard"""
    return [sum(tables[shard::shards], Counter()) for shard in range(shards)]
