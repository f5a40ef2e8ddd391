"""Boosted trees as arrays, and the compiled loops that score and explain with them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from oddnodes.core.compiled import in_chunks, kernel
from oddnodes.core.types import Array, Floats

# The columns of `links`, then of `numbers`. A leaf links to itself.
LEFT, RIGHT, IF_MISSING, COLUMN = range(4)
THRESHOLD, VALUE = range(2)
BLOCK = 128  # rows that pass each branch together
FEWEST_IN_BLOCK = 24  # fewer rows are quicker one at a time


class _BlockPlan(NamedTuple):
    read: Array  # the columns that some branch tests
    place: Array  # each branch's column, as its place in `read`
    threshold: Array  # single precision, rounded down so that every comparison stays the same


@dataclass(frozen=True, eq=False)
class Trees:
    """Trees whose leaves add up to log-odds.

    A tree's branches come first, each before its children, and then its leaves. A branch's value is
    the mean of its leaves', so the steps down a path add up to the leaf (Saabas, 2014).

    One tree that gives -1 up to a threshold of 5, and 2 above it or for a missing value:

    >>> links = np.array([[1, 2, 2, 0], [1, 1, 1, 0], [2, 2, 2, 0]], np.uint32)
    >>> stump = Trees(np.zeros(1, np.uint32), links, np.array([[5, 0.5], [0, -1], [0, 2]]))
    >>> stump.predict(np.array([[5], [6], [np.nan]])).tolist()
    [-1.0, 2.0, 2.0]
    >>> stump.baseline, stump.contributions(np.array([[6]])).tolist()
    (0.5, [[1.5]])
    """

    roots: Array  # uint32
    links: Array  # uint32
    numbers: Floats
    offset: float = 0.0
    kind: Literal["trees"] = "trees"

    @classmethod
    def constant(cls, log_odds: float) -> "Trees":
        return cls(np.zeros(1, np.uint32), np.zeros((1, 4), np.uint32), np.zeros((1, 2)), log_odds)

    @cached_property
    def baseline(self) -> float:
        """The mean log-odds of the training rows."""
        return float(self.offset + self.numbers[self.roots, VALUE].sum())

    def predict(self, rows: Array) -> Floats:
        """Each row's log-odds, which do not depend on the rows beside it."""
        rows, found = np.ascontiguousarray(rows, np.float32), np.full(len(rows), self.offset)
        arrays = self.roots, self.links, self.numbers
        if len(rows) < FEWEST_IN_BLOCK:
            _add_by_row(rows, *arrays, found)
        else:
            plan = self._block_plan
            in_chunks(
                lambda first, stop: _add_by_block(
                    rows[first:stop], *arrays, *plan, found[first:stop]
                ),
                len(rows),
            )
        return found

    def contributions(self, rows: Array) -> Floats:
        """Each column's part of each row's log-odds, beyond `baseline`."""
        rows, found = np.ascontiguousarray(rows, np.float32), np.zeros(rows.shape)
        _add_steps(rows, self.roots, self.links, self.numbers, found)
        return found

    def reading(self, places: Array) -> "Trees":
        """The same trees, for rows that hold column `c` at `places[c]`."""
        links = self.links.copy()
        links[:, COLUMN] = places[links[:, COLUMN]]
        return replace(self, links=links)

    def rescaled(self, factor: float, offset: float) -> "Trees":
        """Trees that predict `factor` times these log-odds, plus `offset`."""
        numbers = self.numbers * np.array([1.0, factor])
        return replace(self, numbers=numbers, offset=self.offset * factor + offset)

    @cached_property
    def _block_plan(self) -> _BlockPlan:
        read, place = np.unique(self.links[:, COLUMN], return_inverse=True)
        largest = np.finfo(np.float32).max
        exact = self.numbers[:, THRESHOLD]
        single = exact.clip(-largest, largest).astype(np.float32)
        rounded_up = single > exact
        single[rounded_up] = np.nextafter(single[rounded_up], -np.inf)
        return _BlockPlan(read, place, single)


@kernel
def add_leaves(total: float, row: Array, roots: Array, links: Array, numbers: Floats) -> float:
    """For compiled callers: with `offset` as the total, `Trees.predict` of one float32 row."""
    for here in roots:
        while links[here, LEFT] != here:
            value = row[links[here, COLUMN]]
            here = links[here, (value > numbers[here, THRESHOLD]) + 2 * (value != value)]
        total += numbers[here, VALUE]
    return total


@kernel
def _add_by_row(rows: Array, roots: Array, links: Array, numbers: Floats, found: Floats) -> None:
    for row in range(len(rows)):
        found[row] = add_leaves(found[row], rows[row], roots, links, numbers)


@kernel
def _add_by_block(
    rows: Array,
    roots: Array,
    links: Array,
    numbers: Floats,
    read: Array,
    place: Array,
    threshold: Array,
    found: Floats,
) -> None:
    # Every row meets every branch. That is more work than a walk, but it runs in vector registers.
    columns = np.zeros((len(read), BLOCK), np.float32)
    at = np.empty(BLOCK, np.uint32)
    for first in range(0, len(rows), BLOCK):
        block, totals = rows[first : first + BLOCK], found[first : first + BLOCK]
        for row in range(len(block)):
            for column in range(len(read)):
                columns[column, row] = block[row, read[column]]
        for root in roots:
            for row in range(BLOCK):
                at[row] = root
            branch = np.int64(root)
            while links[branch, LEFT] != branch:
                here, column, limit = np.uint32(branch), place[branch], threshold[branch]
                left, right = links[branch, LEFT], links[branch, RIGHT]
                if_missing = links[branch, IF_MISSING]
                for row in range(BLOCK):
                    value = columns[column, row]
                    below = right if value > limit else left
                    below = if_missing if value != value else below
                    at[row] = below if at[row] == here else at[row]
                branch += 1
            for row in range(len(block)):
                totals[row] += numbers[at[row], VALUE]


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
