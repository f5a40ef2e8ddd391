"""Sorting many short runs in place, where a call to NumPy for each would take far longer."""

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.types import Array, Floats, Offsets

NO_KEYS: Floats = np.empty(0)


@kernel
def sort_runs(start: Offsets, keys: Floats, second: Floats, third: Floats, order: Array) -> None:
    """Shell sort each run by `keys`, NaN last, and move the other columns along.

    `second` and then `third` break ties. The last of them, or both, may be empty.

    >>> keys, order = np.array([np.nan, 1, 5, 2]), np.arange(4)
    >>> sort_runs(np.array([0, 2, 4]), keys, NO_KEYS, NO_KEYS, order)
    >>> order.tolist()
    [1, 0, 3, 2]
    """
    for run in range(len(start) - 1):
        low, high = start[run], start[run + 1]
        gap = 1
        while gap * 9 < high - low:
            gap = gap * 9 // 4 + 2
        while gap:
            for row in range(low + gap, high):
                key, carried, hole = keys[row], order[row], row
                tie = (second[row] if len(second) else 0.0, third[row] if len(third) else 0.0)
                while hole - gap >= low:
                    above = hole - gap
                    if keys[above] < key or (np.isnan(key) and not np.isnan(keys[above])):
                        break
                    if keys[above] == key or np.isnan(key):
                        if not len(second):
                            break
                        if (second[above], third[above] if len(third) else 0.0) <= tie:
                            break
                    keys[hole], order[hole] = keys[above], order[above]
                    if len(second):
                        second[hole] = second[above]
                    if len(third):
                        third[hole] = third[above]
                    hole = above
                keys[hole], order[hole] = key, carried
                if len(second):
                    second[hole] = tie[0]
                if len(third):
                    third[hole] = tie[1]
            gap = 0 if gap == 1 else max(1, (gap - 1) * 4 // 9)
