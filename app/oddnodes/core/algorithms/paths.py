"""Shortest paths by hops, and Brandes' betweenness, from LANES sources in each pass.

A node keeps one bit and one number for each source, so an edge is read once for all the sources
that reach it at the same depth.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from oddnodes.core.algorithms.lanes import LANES, add_lanes, lowest_lane
from oddnodes.core.compiled import in_chunks, kernel
from oddnodes.core.types import Array, Floats, Nodes

# Work is sources times edges.
EXACT_SOURCES, EXACT_WORK = 10_000, 3_000_000_000
SAMPLED_WORK = 2**28
FEWEST_PIVOTS = 64
WORK_WORTH_A_THREAD = 5_000_000
SHARES = 8  # a fixed split of the sources keeps the sums the same on any number of cores


class PathSums(NamedTuple):
    """Totals over the sources, for each node."""

    reached_by: Floats
    hops: Floats  # from the sources that reach it
    between: Floats  # the share of their shortest paths that cross it
    longest: int


def choose_pivots(nodes: int, edges: int, seed: int) -> Array | None:
    """A mask of the sources to search from, or None where all of them are affordable."""
    senders = min(nodes, edges)
    affordable = max(FEWEST_PIVOTS, SAMPLED_WORK // max(edges, 1))
    if senders <= max(affordable, min(EXACT_SOURCES, EXACT_WORK // max(edges, 1))):
        return None
    count = affordable * nodes // senders
    pivots = np.zeros(nodes, bool)
    pivots[np.random.default_rng(seed).choice(nodes, count, replace=False)] = True
    return pivots


def path_sums(matrix: csr_array, sources: Array, *, betweenness: bool) -> PathSums:
    """Breadth-first searches, added up for each node v.

    `between` is the sum, over sources s and targets t other than v, of the share of the shortest
    paths from s to t that pass through v.

    Parameters
    ----------
    matrix
        Senders by receivers. Weights play no part.
    sources
        The nodes to search from: all of them, or a sample for an estimate.
    betweenness
        Whether to count paths. Without it, `between` is 0.

    Examples
    --------
    >>> chain = csr_array([[0, 1, 0], [0, 0, 1], [0, 0, 0]])
    >>> sums = path_sums(chain, np.arange(3), betweenness=True)
    >>> sums.hops.tolist(), sums.between.tolist()
    ([0.0, 1.0, 3.0], [0.0, 1.0, 0.0])

    References
    ----------
    Brandes (2001). A faster algorithm for betweenness centrality. Journal of Mathematical
    Sociology 25.
    Then et al. (2014). The more the merrier: efficient multi-source graph traversal. VLDB.
    """
    nodes = matrix.shape[0]
    start, target = (np.asarray(part, np.int32) for part in (matrix.indptr, matrix.indices))
    sources = sources[start[sources + 1] > start[sources]].astype(np.int32)
    passes = -(-len(sources) // LANES)
    shares = max(1, min(SHARES, passes, len(sources) * len(target) // WORK_WORTH_A_THREAD))

    def search(first: int, stop: int) -> list[tuple[Floats, int]]:
        # One spare row to add into. Rows start on cache lines, which doubles the speed.
        space = np.zeros((nodes * betweenness + 2) * LANES)
        skip = -space.ctypes.data % 64 // 8
        paths = space[skip : skip - LANES].reshape(-1, LANES)
        masks, queue = np.zeros((nodes, 2), np.uint32), np.empty((nodes * LANES + 1, 2), np.uint32)
        found = []
        for share in range(first, stop):
            low, high = (passes * bound // shares * LANES for bound in (share, share + 1))
            sums = np.zeros((nodes, 3))
            levels = np.empty(nodes + 2, np.int64)
            longest = _search(start, target, sources[low:high], masks, queue, levels, paths, sums)
            found.append((sums, longest))
        return found

    parts = [part for chunk in in_chunks(search, shares, 1, per_thread=1) for part in chunk]
    reached_by, hops, between = np.sum([sums for sums, _ in parts], axis=0).T
    return PathSums(reached_by, hops, between, max(longest for _, longest in parts))


SEEN, MARKED = 0, 1  # columns of `masks`


@kernel
def _search(
    start: Nodes,
    target: Nodes,
    sources: Nodes,
    masks: Array,
    queue: Array,
    levels: Array,
    paths: Floats,
    sums: Floats,
) -> int:
    """`queue` holds (node, lanes) level by level. Paths are not counted if `paths` has one row."""
    counting, longest = len(paths) > 1, 0
    for first in range(0, len(sources), LANES):
        size = min(LANES, len(sources) - first)
        for lane in range(size):
            source = sources[first + lane]
            queue[lane, 0] = source
            queue[lane, 1] = masks[source, SEEN] = 1 << lane
            if counting:
                paths[source, lane] = 1.0
        levels[0], levels[1], depth = 0, size, 0
        while levels[depth + 1] > levels[depth]:
            for entry in range(levels[depth], levels[depth + 1]):
                node, lanes = queue[entry, 0], queue[entry, 1]
                for edge in range(start[node], start[node + 1]):
                    other = np.uint32(target[np.uint32(edge)])
                    arriving = lanes & ~masks[other, SEEN]
                    if arriving:
                        queue[size, 0] = other
                        size += masks[other, MARKED] == 0
                        masks[other, MARKED] |= arriving
                        if counting:
                            add_lanes(paths, other, paths, node, arriving)
            depth += 1
            levels[depth + 1] = size
            for entry in range(levels[depth], size):
                node = queue[entry, 0]
                lanes = queue[entry, 1] = masks[node, MARKED]
                masks[node, SEEN] |= lanes
                masks[node, MARKED] = 0
                count, left = 0, np.int64(lanes)
                while left:
                    left &= left - 1
                    count += 1
                sums[node, 0] += count
                sums[node, 1] += count * depth
        longest = max(longest, depth - 1)
        if counting:
            _add_dependencies(start, target, masks, queue, levels, depth - 1, paths, sums)
        for entry in range(size):
            node = queue[entry, 0]
            if counting and masks[node, SEEN]:
                for lane in range(LANES):
                    paths[node, lane] = 0.0
            masks[node, SEEN] = 0
    return longest


@kernel
def _add_dependencies(
    start: Nodes,
    target: Nodes,
    masks: Array,
    queue: Array,
    levels: Array,
    deepest: int,
    paths: Floats,
    sums: Floats,
) -> None:
    """Deepest first, replace each path count by (1 + dependency) / count, which parents add up."""
    spare = len(paths) - 1
    for depth in range(deepest, 0, -1):
        for entry in range(levels[depth + 1], levels[depth + 2]):
            masks[queue[entry, 0], MARKED] = queue[entry, 1]
        for entry in range(levels[depth], levels[depth + 1]):
            node, lanes = queue[entry, 0], queue[entry, 1]
            for edge in range(start[node], start[node + 1]):
                other = np.uint32(target[np.uint32(edge)])
                onward = lanes & masks[other, MARKED]
                if onward:
                    add_lanes(paths, spare, paths, other, onward)
            dependency, left = 0.0, np.int64(lanes)
            while left:
                lane = np.uint32(lowest_lane(left))
                left &= left - 1
                dependency += paths[node, lane] * paths[spare, lane]
                paths[node, lane] = 1.0 / paths[node, lane] + paths[spare, lane]
                paths[spare, lane] = 0.0
            sums[node, 2] += dependency
        for entry in range(levels[depth + 1], levels[depth + 2]):
            masks[queue[entry, 0], MARKED] = 0
