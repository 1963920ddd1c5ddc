"""What pretrained networks make of a picture: the rivals of all that is counted here.

This needs the ``observer`` extra, and downloads a network's weights on first use.
"""

import os
from functools import cache
from typing import Any

import numpy as np
from joblib import Memory
from numpy.typing import NDArray

from lattice_core.images import ImageLike, as_colour, resize

#: DINOv2-small, and the commit of its weights.
DINOV2 = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
#: The side in pixels of the patch behind each of its tokens.
PATCH = 14
#: ResNet-18 as trained on ImageNet, and the commit of its weights.
RESNET18 = "microsoft/resnet-18", "65a5785d9156231087c481e0c7dd33a5ff6f7e3e"

_SQUARE = 224, 224  # pixels: the size that both were trained on
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)  # of red, green and blue, in their training
_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)


def resnet18(image: ImageLike) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the mean of the last layer, and its 7 x 7 x 512 numbers, for 224 x 224 pixels."""
    pixels = resize(as_colour(image), _SQUARE, "bilinear")
    grid = np.moveaxis(_run(_network(*RESNET18), pixels), 0, -1)
    return grid.mean(axis=(0, 1)), grid


def dinov2_class_token(image: ImageLike) -> NDArray[np.float32]:
    """Return the 384 numbers that sum up a picture, once it is squeezed to 224 x 224 pixels."""
    whole, _ = dinov2(resize(as_colour(image), _SQUARE, "bicubic"))
    return whole


def dinov2(pixels: NDArray[np.uint8]) -> tuple[NDArray[np.float32], NDArray[np.float16]]:
    """Return the class token and the patch tokens of an RGB picture that is whole patches.

    Results are kept in the folder that ``LATTICE_CACHE`` names, if it is set.
    """
    memory = Memory(os.environ.get("LATTICE_CACHE") or None, verbose=0)
    return memory.cache(_tokens)(DINOV2, pixels)


def _tokens(model: tuple[str, str], pixels: NDArray) -> tuple[NDArray, NDArray]:
    tokens = _run(_network(*model), pixels)
    patches = tokens[1:].reshape(len(pixels) // PATCH, -1, tokens.shape[1])
    return tokens[0].copy(), patches.astype(np.float16)


@cache
def _network(model: str, revision: str) -> Any:
    import torch
    from transformers import AutoModel

    network = AutoModel.from_pretrained(model, revision=revision).eval()
    return network.to(memory_format=torch.channels_last)  # which convolutions are fastest on


def _run(network: Any, pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
    import torch

    planes = ((pixels / np.float32(255) - _MEAN) / _SPREAD).transpose(2, 0, 1)
    with torch.inference_mode():
        return network(torch.from_numpy(planes[None])).last_hidden_state[0].numpy()
