"""The edits on which the detectors of copies are compared do what their names say."""

import numpy as np
import pytest
from PIL import Image

from lattice_tools.analysis.edits import ALL_EDITS

WIDTH, HEIGHT = 200, 100


def edited(name, value):
    plain = Image.new("RGB", (WIDTH, HEIGHT), (value,) * 3)
    return np.asarray(ALL_EDITS[name](plain, np.random.default_rng(0)).convert("L"))


def test_half_of_the_columns_are_covered():
    covered = edited("half covered", 255) < 255
    assert covered.all(axis=0).sum() == covered.any(axis=0).sum() == WIDTH // 2


def test_at_a_slant_the_far_edge_is_seven_tenths_as_long():
    widths = np.sum(edited("seen at a slant", 255) > 127, axis=1)
    assert widths[[0, -1]] / WIDTH == pytest.approx([0.7, 1], abs=0.02)


def test_a_print_lies_within_the_frame_and_is_lit_from_one_side():
    seen = edited("a print on a desk", 255)
    is_print = seen > 127
    assert not is_print[[0, -1]].any() and not is_print[:, [0, -1]].any()
    assert 0 < seen[HEIGHT // 2, WIDTH // 3] < seen[HEIGHT // 2, 2 * WIDTH // 3] - 20


def test_noise_survives_the_compression_and_keeps_the_brightness():
    noisy = edited("noisy, JPEG 10", 128)
    assert noisy.std() > 5 and noisy.mean() == pytest.approx(128, abs=3)
