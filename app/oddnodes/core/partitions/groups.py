"""Rows dealt into groups, so that those which belong together reach one worker."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from oddnodes.core.partitions.stretches import stretches
from oddnodes.core.partitions.workspace import Result, Workspace
from oddnodes.core.types import Array, Nodes

MOST_GROUPS = 2**15  # NumPy sorts numbers of two bytes without comparing them
SAMPLED_PER_RANGE = 256
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Groups:
    """Each group keeps its rows' order, so a column is read and written in a few long runs."""

    workspace: Workspace
    spans: list[slice]  # of each group that has rows, in a dealt column
    place: Nodes | None  # each row's, in a dealt column; None for a single group

    @classmethod
    def of(
        cls, rows: int, group_of: Callable[[slice], Array], count: int, workspace: Workspace
    ) -> "Groups":
        if count == 1:
            return cls(workspace, [slice(0, rows)], None)
        place = workspace.computed(rows, lambda stretch: group_of(stretch).astype(np.int32))
        sizes = np.array([np.bincount(place[at], minlength=count) for at in stretches(rows)])
        bounds = np.append(0, sizes.sum(axis=0).cumsum())
        free = bounds[:-1]
        for stretch, size in zip(stretches(rows), sizes, strict=True):
            order = np.argsort(place[stretch].astype(np.uint16), kind="stable")
            shift = np.repeat(free - (size.cumsum() - size), size)
            place[stretch][order] = shift + np.arange(len(order))
            free = free + size
        return cls(
            workspace, [slice(*ends) for ends in pairwise(np.unique(bounds).tolist())], place
        )

    @classmethod
    def by_key(cls, rows: int, keys_of: Callable[[slice], Array], workspace: Workspace) -> "Groups":
        """Rows with one key, a whole number, are in one group."""
        count = min(len(workspace.partitions(rows)), MOST_GROUPS)

        def group_of(stretch: slice) -> Array:
            mixed = keys_of(stretch).astype(np.uint64) * _GOLDEN >> np.uint64(32)
            return mixed * np.uint64(count) >> np.uint64(32)

        return cls.of(rows, group_of, count, workspace.for_rows(rows))

    @classmethod
    def in_ranges(
        cls, rows: int, keys_of: Callable[[Any], Array], workspace: Workspace
    ) -> "Groups":
        """Likewise, and the groups' keys rise. `keys_of` takes a stretch, or rows' numbers."""
        sampled, count = sample_for_ranges(rows, workspace)
        borders = borders_among(keys_of(sampled))
        return cls.of(rows, lambda at: borders.searchsorted(keys_of(at)), count, workspace)

    def dealt(self, column: Array) -> Array:
        """One group after the other. A column that is lacking stays empty."""
        if self.place is None or not len(column):
            return column
        dealt = self.workspace.zeros(len(column), column.dtype, *column.shape[1:])
        for rows in stretches(len(column)):
            dealt[self.place[rows]] = column[rows]
        return dealt

    def undealt(self, dealt: Array) -> Array:
        if (place := self.place) is None:
            return dealt
        return self.workspace.computed(len(dealt), lambda rows: dealt[place[rows]])

    def map(self, work: Callable[..., Result], *columns: Array) -> Iterator[Result]:
        """`work` on each group's part of the columns."""
        dealt = [self.dealt(column) for column in columns]
        parts = ([column[span] for column in dealt] for span in self.spans)
        return self.workspace.map(partial(_call, work), parts)


def sample_for_ranges(rows: int, workspace: Workspace) -> tuple[Array, int]:
    """The rows by whose keys the ranges' borders are set, and the number of ranges."""
    count = min(len(workspace.partitions(rows)), MOST_GROUPS)
    return np.random.default_rng(0).integers(rows, size=count * SAMPLED_PER_RANGE), count


def borders_among(sampled_keys: Array) -> Array:
    return np.sort(sampled_keys)[SAMPLED_PER_RANGE::SAMPLED_PER_RANGE]


def _call(work: Callable[..., Result], arguments: list[Array]) -> Result:
    return work(*arguments)
