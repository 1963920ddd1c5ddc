"""The frames of a slider."""

import numpy as np

from lattice_tools.plots.sliders import frame_url


def test_a_list_of_pictures_is_one_frame_with_a_white_gap_between_them():
    dark, grey, gap = (np.full((8, n), value) for n, value in [(10, 0), (12, 90), (6, 255)])
    assert frame_url([dark, grey]) == frame_url(np.hstack([dark, gap, grey]))
