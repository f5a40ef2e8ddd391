"""Sets and runs of whole numbers, as the index's arrays need them."""

import numpy as np

from oddnodes.core.types import Array, Offsets


def distinct(numbers: Array) -> Array:
    """`np.unique`, by sorting, which is several times quicker than its hashing."""
    rising = np.sort(numbers, axis=None)
    return rising[np.append(True, rising[1:] != rising[:-1])[: len(rising)]]


def ranges(starts: Array, sizes: Array) -> Offsets:
    """The runs `start, start + 1, ...` of the given sizes, end to end."""
    ends = np.cumsum(sizes)
    return np.repeat(starts - ends + sizes, sizes) + np.arange(ends[-1] if len(ends) else 0)
