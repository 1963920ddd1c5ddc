"""What a saved model keeps of its training images: too little to paint them from.

A fingerprint cannot tell a copy from another shot on the same rig, and does not survive cropping or
turning. It serves only where the training images themselves are not to be had.
"""

import numpy as np
from numpy.typing import NDArray

from lattice_core.images import resize

from ..preparation import Prepared

#: Look-alikes differ in at most this many signs. Unrelated pictures differ in about 128.
NEAR = 40
#: The length of a fingerprint, in words of 64 bits.
FINGERPRINT_WORDS = 5

_FREQUENCIES = 16
_ROWS = 256  # fingerprints that are compared with all others at once


def fingerprint(image: Prepared) -> NDArray[np.uint64]:
    """Return five words: a hash of the exact pixels, and the signs of 256 low DCT frequencies."""
    from scipy.fft import dctn  # slow to import

    thumbnail = resize(image.grey, (2 * _FREQUENCIES, 2 * _FREQUENCIES), "box")
    spectrum = dctn(thumbnail.astype(float), norm="ortho")[:_FREQUENCIES, :_FREQUENCIES].ravel()
    # A frequency that is absent, as in stripes, has no sign. It must not make two pictures agree.
    coins = np.random.default_rng(list(image.digest)).random(len(spectrum)) < 0.5
    signs = np.where(np.abs(spectrum) > 0.01, spectrum > 0, coins)
    return np.frombuffer(image.digest + np.packbits(signs).tobytes(), "<u8")


def recognised(these: NDArray, those: NDArray) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Say which of these fingerprints have the pixels of one of those, and which have its look."""
    alike = np.zeros(len(these), bool)
    for start in range(0, len(these), _ROWS):
        block = these[start : start + _ROWS, None]
        differences = sum(
            np.bitwise_count(block[..., word] ^ those[:, word]).astype(np.int16)
            for word in range(1, FINGERPRINT_WORDS)
        )
        alike[start : start + _ROWS] = np.any(differences <= NEAR, axis=1)
    same = np.isin(these[:, 0], those[:, 0])
    return same, same | alike
