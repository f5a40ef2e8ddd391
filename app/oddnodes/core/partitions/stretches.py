"""Going through long columns a stretch at a time, so that no temporary array is as long."""

from collections.abc import Callable

import numpy as np

from oddnodes.core.types import Array, Nodes, Offsets

STRETCH = 2**20


def stretches(rows: int, size: int | None = None) -> list[slice]:
    """At least one, even if it is empty.

    >>> stretches(5, 3)
    [slice(0, 3, None), slice(3, 5, None)]
    """
    size = size or STRETCH
    return [slice(first, min(first + size, rows)) for first in range(0, max(rows, 1), size)]


def count_where(rows: int, is_counted: Callable[[slice], Array]) -> int:
    return sum(int(np.count_nonzero(is_counted(stretch))) for stretch in stretches(rows))


def count_each(numbers: Nodes, size: int) -> Offsets:
    """How often each number below `size` comes, and last how often -1 does.

    >>> count_each(np.array([1, -1, 1]), 2).tolist()
    [0, 2, 1]
    """
    counts = np.zeros(size + 1, np.int64)
    for rows in stretches(len(numbers)):
        np.add.at(counts, numbers[rows], 1)
    return counts


def add_up(lengths: Offsets) -> Offsets:
    """`np.cumsum` in place. With `out`, that would first copy the whole array."""
    before = 0
    for rows in stretches(len(lengths)) if len(lengths) else ():
        lengths[rows] = before + np.cumsum(lengths[rows])
        before = lengths[rows.stop - 1]
    return lengths
