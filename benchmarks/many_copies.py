"""The time and memory of one index as it grows, on one thread."""

from collections.abc import Iterator

import numpy as np
from common import peak_gb
from PIL import Image

import lattice_core as lc
from lattice_tools.analysis import timed
from lattice_tools.datasets import scenes15

_FRAMES, _SIZES = 12_000, (5_000, 50_000)
_EVERY = 100  # one picture in so many is followed by a cropped and mirrored copy


def collages(count: int) -> Iterator[np.ndarray]:
    """Yield different pictures, each of six random pieces of 15 Scenes, and a few copies."""
    paths, random = scenes15().paths, np.random.default_rng(0)
    picture = Image.new("L", (240, 180))
    for n in range(count):
        if n % _EVERY == 1:
            yield np.asarray(picture)[18:162, 24:216][:, ::-1]
            continue
        for k in range(6):
            with Image.open(paths[random.integers(len(paths))]) as scene:
                x, y = random.random(2) * (np.array(scene.size) - 180)
                piece = scene.crop((x, y, x + 180, y + 180)).rotate(random.uniform(-30, 30))
            picture.paste(
                piece.crop((30, 25, 150, 155)).resize((80, 90)), (k % 3 * 80, k // 3 * 90)
            )
        yield np.asarray(picture)


def frames(count: int) -> Iterator[np.ndarray]:
    """Yield noisy shots of one scene."""
    scene, random = lc.read_image(scenes15().paths[0]), np.random.default_rng(0)
    for _ in range(count):
        yield (scene + random.normal(0, 3, scene.shape)).clip(0, 255).astype(np.uint8)


def measure(pictures: Iterator[np.ndarray]) -> dict:
    index = lc.ImageIndex(threads=1).add(pictures)
    groups, taken = timed(index.groups)
    planted = sum(len(x) == 2 and [x[0] % _EVERY, x[1] - x[0]] == [0, 1] for x in groups)
    sizes = {"pictures": len(index), "groups": len(groups), "planted_found": planted}
    return sizes | {"matching_ms": 1e3 * taken / len(index), "peak_gb": peak_gb()}


def run() -> dict:
    small, large = _SIZES
    lc.ImageIndex().add(frames(3)).groups()  # loads the kernels
    # In order of size, since the peak of memory only rises.
    inputs = {"small": collages(small), "frames": frames(_FRAMES), "large": collages(large)}
    return {name: measure(pictures) for name, pictures in inputs.items()} | {"every": _EVERY}
