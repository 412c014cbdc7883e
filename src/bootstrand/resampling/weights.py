"""The weights that one replicate gives to its units."""

import numpy as np
from numpy.typing import NDArray

from bootstrand.jit import kernel
from bootstrand.resampling.streams import below, stream


@kernel
def add_draws(key: np.uint64, size: int, counts: NDArray[np.int32]) -> None:
    """Draw `size` units with replacement and add them to `counts`."""
    for draw in range(size):
        counts[below(key, draw, len(counts))] += 1


@kernel
def multinomial(
    seed: int, start: int, stop: int, units: int, size: int, purpose: int
) -> NDArray[np.int32]:
    """How often each unit is drawn: a row for each replicate from `start` up to `stop`."""
    counts = np.zeros((stop - start, units), np.int32)
    for replicate in range(start, stop):
        add_draws(stream(seed, replicate, purpose), size, counts[replicate - start])
    return counts
