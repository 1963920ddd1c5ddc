"""Wrong answers to "the winner's luck"."""

import numpy as np

SAME = {
    f"right = np.random.default_rng({seed}).binomial(images, accuracy, ({draws}, settings))": (
        "another simulation is as good"
    )
    for seed, draws in [(1, 20_000), (0, 19_999), (0, 20_001)]
}


def draw(settings, accuracy, images):
    return np.random.default_rng(0).binomial(images, accuracy, (20_000, settings)) / images


def wrong_one_image(settings, accuracy, images):
    """one image right"""
    return 1 - (1 - accuracy) ** settings


def wrong_average(settings, accuracy, images):
    """not the average"""
    return draw(settings, accuracy, images).mean(axis=0).max()


def wrong_best_ever(settings, accuracy, images):
    return draw(settings, accuracy, images).max()
