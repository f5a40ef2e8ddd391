"""Boosted trees as two arrays, and the compiled walks that score and explain with them."""

import numpy as np

from oddnodes.core.compiled import in_chunks, kernel
from oddnodes.core.types import Array, Floats, Plain

# The columns of `links`, then of `numbers`. A leaf links to itself.
LEFT, RIGHT, IF_MISSING, COLUMN = range(4)
THRESHOLD, VALUE = range(2)
ABREAST = 16


class Trees:
    """A branch's value is the mean of its leaves', so the steps down a path add up to the leaf."""

    certain = np.inf  # the log-odds beyond which the probability is rounded to 1

    def __init__(self, state: Plain) -> None:
        self._arrays = (
            np.array(state["roots"], np.uint32),
            np.asarray(state["links"]),
            np.asarray(state["numbers"]),
        )
        self.baseline = float(state["offset"] + state["numbers"][state["roots"], VALUE].sum())
        self._offset = state["offset"]

    def raw(self, rows: Array) -> Floats:
        rows, raw = np.ascontiguousarray(rows, np.float32), np.full(len(rows), self._offset)
        in_chunks(
            lambda first, stop: _add_leaves(rows[first:stop], *self._arrays, raw[first:stop]),
            len(rows),
        )
        return raw

    def contributions(self, rows: Array) -> Floats:
        found = np.zeros(rows.shape)
        _add_steps(np.ascontiguousarray(rows, np.float32), *self._arrays, found)
        return found


@kernel
def _add_leaves(rows: Array, roots: Array, links: Array, numbers: Floats, raw: Floats) -> None:
    # Several rows descend abreast and without branches, so that their look-ups overlap.
    at = np.empty(ABREAST, np.uint32)
    for first in range(0, len(rows), ABREAST):
        block = rows[first : first + ABREAST]
        for root in roots:
            for row in range(len(block)):
                at[row] = root
            moved = True
            while moved:
                moved = False
                for row in range(len(block)):
                    here = at[row]
                    value = block[row, links[here, COLUMN]]
                    way = np.uint32((value > numbers[here, THRESHOLD]) + 2 * (value != value))
                    at[row] = links[here, way]
                    moved |= links[at[row], LEFT] != at[row]
            for row in range(len(block)):
                raw[first + row] += numbers[at[row], VALUE]


@kernel
def _add_steps(rows: Array, roots: Array, links: Array, numbers: Floats, found: Floats) -> None:
    for row in range(len(rows)):
        for here in roots:
            while links[here, LEFT] != here:
                column = links[here, COLUMN]
                value = rows[row, column]
                below = links[here, (value > numbers[here, THRESHOLD]) + 2 * (value != value)]
                found[row, column] += numbers[below, VALUE] - numbers[here, VALUE]
                here = below
