"""Each node's egonet: itself, its neighbours and the edges among them, undirected.

Every edge is followed from its end of lower degree, so no node has more than sqrt(2m) edges to
follow and a hub costs no more than its own degree.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from app.core.adjacency import neighbours
from app.core.building import stable_order
from app.core.compiled import in_chunks, kernel
from app.core.graph import Graph
from app.core.types import Array, Floats, Nodes, Offsets

LANES = 4


class Upward(NamedTuple):
    """Each edge once, from lower rank to higher. Ranking by degree keeps the hubs in cache."""

    rank: Nodes
    start: Offsets
    higher: Array  # uint32, which spares each look-up a test for a negative index
    weight: Floats


def neighbour_counts(graph: Graph) -> Floats:
    return np.diff(neighbours(graph).start).astype(np.float64)


def triangles(graph: Graph) -> Floats:
    if "triangles" not in graph.derived:
        edges = upward(graph)
        graph.derived["triangles"] = _sum_over_threads(_count_triangles, edges)
    return graph.derived["triangles"]


def egonet_edges(graph: Graph) -> Floats:
    return neighbour_counts(graph) + triangles(graph)


def egonet_weight(graph: Graph) -> Floats:
    return _weighed(graph)[0]


def linked_neighbours(graph: Graph) -> Floats:
    """How many of a node's neighbours have an edge to another of them."""
    edges, closed = upward(graph), np.flatnonzero(_weighed(graph)[1])
    from_below = np.bincount(edges.higher[closed], minlength=graph.node_count)
    return (from_below + np.diff(closed.searchsorted(edges.start)))[edges.rank].astype(np.float64)


def _weighed(graph: Graph) -> tuple[Floats, Array]:
    """Each egonet's weight, and whether each upward edge is in a triangle."""
    if "egonet_weight" not in graph.derived:
        edges = upward(graph)
        closed = np.zeros(len(edges.higher), bool)
        graph.derived["egonet_weight"] = (
            _sum_over_threads(partial(_add_weights, closed), edges),
            closed,
        )
    return graph.derived["egonet_weight"]


def upward(graph: Graph) -> Upward:
    if "upward" not in graph.derived:
        start, node, weight = neighbours(graph)
        count = graph.node_count
        order = stable_order(np.diff(start).astype(np.int32))
        rank = np.empty(count, np.int32)
        rank[order] = np.arange(count, dtype=np.int32)
        size = len(node) // 2 + 1  # the kernel writes one place ahead
        edges = Upward(
            rank, np.zeros(count + 1, np.int64), np.empty(size, np.uint32), np.empty(size)
        )
        _orient(order, start, node, weight, *edges)
        graph.derived["upward"] = edges
    return graph.derived["upward"]


def _sum_over_threads(add: Callable[..., None], edges: Upward) -> Floats:
    """Each lane takes every LANES-th rank; their fixed number keeps the sums reproducible."""
    count = len(edges.rank)
    lanes = LANES if len(edges.higher) > 50_000 else 1

    def work(first: int, stop: int) -> list[Floats]:
        totals = [np.zeros(count) for _ in range(first, stop)]
        for lane, total in enumerate(totals, first):
            add(lane, lanes, *edges[1:], np.zeros(count, np.int64), total)
        return totals

    return np.sum([part for parts in in_chunks(work, lanes, 1) for part in parts], 0)[edges.rank]


@kernel
def _orient(
    order: Nodes,
    start: Offsets,
    node: Nodes,
    weight: Floats,
    rank: Nodes,
    up_start: Offsets,
    higher: Array,
    up_weight: Floats,
) -> None:
    filled = 0
    for own in range(len(order)):
        for edge in range(start[order[own]], start[order[own] + 1]):
            higher[filled], up_weight[filled] = rank[node[edge]], weight[edge]
            filled += rank[node[edge]] > own
        up_start[own + 1] = filled


@kernel
def _count_triangles(
    lane: int, lanes: int, start: Offsets, higher: Array, _: Floats, seen: Array, total: Floats
) -> None:
    # Without a branch: the lowest bit of `seen` marks a neighbour, and the rest count its hits.
    for low in range(lane, len(total), lanes):
        around = higher[start[low] : start[low + 1]]
        if len(around) < 2:
            continue
        for middle in around:
            seen[middle] = 1
        closed = 0
        for middle in around:
            hits = 0
            for top in higher[start[middle] : start[middle + 1]]:
                hit = seen[top] & 1
                seen[top] += 2 * hit
                hits += hit
            seen[middle] += 2 * hits
            closed += hits
        total[low] += closed
        for middle in around:
            total[middle] += seen[middle] >> 1
            seen[middle] = 0


@kernel
def _add_weights(
    closed: Array,
    lane: int,
    lanes: int,
    start: Offsets,
    higher: Array,
    weight: Floats,
    via: Array,
    total: Floats,
) -> None:
    for low in range(lane, len(total), lanes):
        for edge in range(start[low], start[low + 1]):
            via[higher[edge]] = edge + 1
        for edge in range(start[low], start[low + 1]):
            middle = higher[edge]
            total[low] += weight[edge]
            total[middle] += weight[edge]
            for onward in range(start[middle], start[middle + 1]):
                top = higher[onward]
                if via[top] > start[low]:
                    total[low] += weight[onward]
                    total[middle] += weight[via[top] - 1]
                    total[top] += weight[edge]
                    closed[edge] = closed[onward] = closed[via[top] - 1] = True
