"""Paths of two new edges in time order, found with bounded work."""

from typing import NamedTuple

import numpy as np

from oddnodes.core.change.snapshots import Changes
from oddnodes.core.compiled import kernel
from oddnodes.core.graph.building import offsets
from oddnodes.core.types import Array, Floats, Nodes, Offsets

LEAST_PASSED_ON = 0.95
PATHS_PER_EDGE = 10
PATHS_ALWAYS_AFFORDABLE = 1_000_000


class TwoHops(NamedTuple):
    """The paths that bridge a lost edge or pass an amount on. Edges are those of the Changes."""

    first: Array
    second: Array
    bridged: Array  # the lost edge between the path's ends, or -1
    passes: Array  # whether the second amount is nearly all of the first
    siblings: Array  # all paths between the same ends, listed here or not
    passing_siblings: Array
    through: Floats  # for each node, all the paths that were searched through it


def two_hops(changes: Changes) -> TwoHops:
    """Where there are too many, those through the busiest nodes, which say the least, are left."""
    new, lost, nodes = changes.new, changes.lost, changes.node_count
    through = changes.total(changes.source[new]) * changes.total(changes.target[new])
    rising = np.sort(through[through > 0])
    affordable = PATHS_ALWAYS_AFFORDABLE + PATHS_PER_EDGE * len(new)
    if (fitting := np.searchsorted(np.cumsum(rising), affordable, "right")) < len(rising):
        through[through >= rising[fitting]] = 0
    found = np.empty((int(through.sum()) + 1, 6), np.int32)  # only the part written takes memory
    count = _walk(
        offsets(changes.source[new], nodes),
        changes.target[new],
        changes.after[new],
        changes.new_moving,
        offsets(changes.source[lost], nodes),
        changes.target[lost],
        through > 0,
        np.zeros((nodes, 4), np.int32),
        found,
    )
    first, second, bridged, passes, siblings, passing = found[:count].T
    bridged = np.append(-1, lost)[bridged]
    return TwoHops(new[first], new[second], bridged, passes > 0, siblings, passing, through)


OWNER, PATHS, PASSING, LOST = range(4)  # columns of `tally`


@kernel
def _walk(
    start: Offsets,
    target: Nodes,
    amount: Floats,
    moving: Floats,
    lost_start: Offsets,
    lost_target: Nodes,
    searched: Array,
    tally: Array,
    found: Array,
) -> int:
    """From each origin: tally the paths to each end, and then list those that matter."""
    count = 0
    for origin in range(len(searched)):
        for edge in range(lost_start[origin], lost_start[origin + 1]):
            tally[lost_target[edge], LOST] = edge + 1
        for listing in range(2):
            for first in range(start[origin], start[origin + 1]):
                middle = target[first]
                if not searched[middle] or middle == origin:
                    continue
                for second in range(start[middle], start[middle + 1]):
                    end = target[second]
                    if end == origin or end == middle:  # noqa: SIM109
                        continue
                    # Money leaves no sooner than it came. A blank time compares as false.
                    if moving[second, 0] < moving[first, 0] or moving[second, 1] < moving[first, 1]:
                        continue
                    passes = LEAST_PASSED_ON * amount[first] <= amount[second] <= amount[first]
                    bridged = tally[end, LOST] if tally[end, LOST] > lost_start[origin] else 0
                    if not listing:
                        if tally[end, OWNER] != origin + 1:
                            tally[end, OWNER] = origin + 1
                            tally[end, PATHS] = tally[end, PASSING] = 0
                        tally[end, PATHS] += 1
                        tally[end, PASSING] += passes
                    elif passes or bridged:
                        found[count, 0], found[count, 1] = first, second
                        found[count, 2], found[count, 3] = bridged, passes
                        found[count, 4], found[count, 5] = tally[end, PATHS], tally[end, PASSING]
                        count += 1
    return count
