"""Arrays that grow block by block. Room that is never written takes no memory."""

import numpy as np
from numpy.typing import DTypeLike

from oddnodes.core.types import Array


def with_room(array: Array, used: int, needed: int, expected: int = 0) -> Array:
    """The array, or a longer one with the same first `used` rows."""
    if needed <= len(array):
        return array
    # The first rows may have misled the guess, so it is trusted only so far.
    room = max(needed + needed // 2, min(expected, 16 * needed))
    larger = np.empty((room, *array.shape[1:]), array.dtype)
    larger[:used] = array[:used]
    return larger


class Growing:
    """Filling one array takes half the memory of joining its blocks."""

    def __init__(self, expected_rows: int, dtype: DTypeLike, *row_shape: int) -> None:
        self._expected = expected_rows + expected_rows // 4
        self._array: Array = np.empty((0, *row_shape), dtype)
        self._size = 0

    def extend(self, values: Array) -> None:
        end = self._size + len(values)
        self._array = with_room(self._array, self._size, end, self._expected)
        self._array[self._size : end] = values
        self._size = end

    def take(self) -> Array:
        """Hand the values over, so that their memory goes when the caller is done with them."""
        values, self._array = self._array[: self._size], np.empty(0)
        return values
