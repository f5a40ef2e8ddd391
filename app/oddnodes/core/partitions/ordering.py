"""Sorting a column that no process holds: into ranges of keys, and then each range by itself."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from oddnodes.core.partitions.groups import Groups, borders_among, sample_for_ranges
from oddnodes.core.partitions.stretches import count_each, count_where, stretches
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Array, Floats, Nodes


@dataclass(frozen=True, eq=False)
class Ordering:
    """A stable sort, with NaN last.

    >>> ordering = Ordering.of(np.array([7.0, np.nan, 2, 7]))
    >>> ordering.order().tolist(), ordering.unsorted(np.arange(4)).tolist()
    ([2, 0, 3, 1], [1, 3, 0, 2])
    """

    rows: int
    ranges: Groups
    within: Nodes | None  # the order inside each range; None where the keys came sorted

    @classmethod
    def of(cls, keys: Array, workspace: Workspace = HERE) -> "Ordering":
        rows, workspace = len(keys), workspace.for_rows(len(keys))
        if _is_sorted(keys):
            return cls(rows, Groups(workspace, [slice(0, rows)], None), None)
        ranges = Groups.of(rows, *_ranges(keys, workspace), workspace)
        within = workspace.growing(rows, np.int32)
        for order in ranges.map(_stable_order, keys):
            within.extend(order)
        return cls(rows, ranges, within.take())

    def order(self) -> Nodes:
        """The rows' numbers, sorted."""
        return self.sorted(self.ranges.workspace.numbers(0, self.rows, np.int32))

    def sorted(self, column: Array) -> Array:
        if self.within is None:
            return column
        if self.ranges.place is None:
            return column[self.within]
        dealt = self.ranges.dealt(column)
        for span in self.ranges.spans:
            dealt[span] = dealt[span][self.within[span]]
        return dealt

    def unsorted(self, values: Array) -> Array:
        """Values of the sorted rows, in the rows' own order."""
        if self.within is None:
            return values
        dealt = self.ranges.workspace.growing(self.rows, values.dtype)
        for span in self.ranges.spans:
            placed = np.empty_like(values[span])
            placed[self.within[span]] = values[span]
            dealt.extend(placed)
        return self.ranges.undealt(dealt.take())


def nth_lowest(values: Floats, place: int, workspace: Workspace = HERE) -> float:
    """Counting from 0.

    >>> nth_lowest(np.array([5.0, 1, 3]), 1)
    3.0
    """
    range_of, count = _ranges(values, workspace)
    if count > 1:
        ranges = workspace.computed(len(values), lambda rows: range_of(rows).astype(np.int16))
        starts = np.append(0, count_each(ranges, count)[:-1].cumsum())
        wanted = int(starts.searchsorted(place, "right")) - 1
        place -= int(starts[wanted])
        values = np.concatenate([values[at][ranges[at] == wanted] for at in stretches(len(ranges))])
    return float(np.partition(values, place)[place])


def _is_sorted(keys: Array) -> bool:
    def falls(rows: slice) -> Array:
        earlier, later = keys[:-1][rows], keys[1:][rows]
        return ~(earlier <= later) & ~np.isnan(later)

    return not count_where(len(keys) - 1, falls)


def _ranges(keys: Array, workspace: Workspace) -> tuple[Callable[[slice], Array], int]:
    """What gives each row's range, and their number. They are of about one size."""
    sampled, count = sample_for_ranges(len(keys), workspace)
    return partial(_range_of, keys, borders_among(_with_rows(keys[sampled], sampled))), count


def _range_of(keys: Array, borders: Array, rows: slice) -> Array:
    own, limits = keys[rows], np.append(borders.real, np.nan)
    found = limits.searchsorted(own)
    # Equal keys may fill many ranges, as one day's transfers do, so their rows decide.
    tied = np.flatnonzero((limits[found] == own) | np.isnan(own))
    found[tied] = borders.searchsorted(_with_rows(own[tied], rows.start + tied))
    return found


def _with_rows(keys: Array, rows: Array) -> Array:
    """Complex numbers sort by their real part, and then by the other."""
    return np.column_stack([keys, rows]).astype(np.float64).view(np.complex128).ravel()


def _stable_order(keys: Array) -> Nodes:
    return np.argsort(keys, kind="stable").astype(np.int32)
