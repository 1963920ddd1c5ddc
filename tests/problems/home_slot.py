"""Wrong answers to `home_slot`, in the assignment on hashing."""

MULTIPLIER = 0x9E3779B97F4A7C15


def wrong_low_bits(key, bits):
    """highest bits"""
    return key * MULTIPLIER % 2**bits


def wrong_unbounded(key, bits):
    """only 64 bits"""
    return key * MULTIPLIER >> (64 - bits)


def wrong_unmultiplied(key, bits):
    return key >> (64 - bits)
