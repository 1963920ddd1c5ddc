"""The work of ``lattice invert`` on a 512 x 512 photograph, on one thread."""

import json
import time

from threadpoolctl import threadpool_limits

from lattice_tools.datasets import photograph
from lattice_tools.inversion import invert
from lattice_tools.inversion.painting import prototypes
from lattice_tools.inversion.protocol import square


def run() -> dict:
    """Return the best of three CPU times, in seconds, from pixels to the finished picture.

    Describing, assigning, inverting the prototypes and blending all count; loading files does not.
    Painting from the histogram is timed at 256 x 256, where it may take 3 seconds.
    """
    image, seconds = photograph("astronaut"), {}
    cases = {
        "words_2048_s": (2048, "gradient"),
        "unquantized_s": (None, "gradient"),
        "average_words_2048_s": (2048, "average"),
        "average_unquantized_s": (None, "average"),
    }
    with threadpool_limits(1):
        for name, arguments in cases.items():
            times = []
            for _ in range(3):
                prototypes.cache_clear()
                start = time.thread_time()
                invert(image, *arguments)
                times.append(time.thread_time() - start)
            seconds[name] = min(times)
        small, times = square(image), []
        for _ in range(3):
            start = time.thread_time()
            invert(small, 2048, from_histogram=True)
            times.append(time.thread_time() - start)
        seconds["from_histogram_256_s"] = min(times)
    return seconds


if __name__ == "__main__":
    print(json.dumps(run(), indent=2))
