"""Each node's egonet: itself, its neighbours and the edges among them, undirected."""

from collections.abc import Callable

import numpy as np

from oddnodes.core.algorithms.orientation import AHEAD, upward, upward_weights
from oddnodes.core.compiled import THREADS, in_chunks, kernel, prefetch
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Offsets

# Threads share the ranks in runs, dealt in turn to lanes. Weights use a fixed number of lanes, so
# that their rounding does not depend on the number of cores.
WEIGHT_LANES = 4
COUNT_LANES = min(THREADS, 8)
RUN = 256
FOUND = 4096


def neighbour_counts(graph: Graph) -> Floats:
    edges = upward(graph)
    return (np.diff(edges.start) + edges.from_below)[edges.rank].astype(np.float64)


def triangles(graph: Graph) -> Floats:
    if "triangles" not in graph.derived:
        (_, start, higher, _), count = upward(graph), graph.node_count

        def add(lane: int, lanes: int, total: Floats) -> None:
            scratch = np.zeros(count, np.uint8), np.empty(FOUND + count, np.uint32)
            _count_triangles(lane, lanes, start, higher, *scratch, total)

        graph.derived["triangles"] = _sum_over_lanes(graph, COUNT_LANES, add)
    return graph.derived["triangles"]


def egonet_edges(graph: Graph) -> Floats:
    return triangles(graph) + neighbour_counts(graph)


def egonet_weight(graph: Graph) -> Floats:
    if "egonet_weight" not in graph.derived:
        (_, start, higher, _), weight = upward(graph), upward_weights(graph)

        def add(lane: int, lanes: int, total: Floats) -> None:
            via = np.zeros(graph.node_count, np.uint16)  # no list is longer than sqrt(2m)
            _add_weights(lane, lanes, start, higher, weight, via, total)

        graph.derived["egonet_weight"] = _sum_over_lanes(graph, WEIGHT_LANES, add)
    return graph.derived["egonet_weight"]


def _sum_over_lanes(graph: Graph, lanes: int, add: Callable[[int, int, Floats], None]) -> Floats:
    totals = np.zeros((lanes if graph.pair_count > 50_000 else 1, graph.node_count))

    def work(first: int, stop: int) -> None:
        for lane in range(first, stop):
            add(lane, len(totals), totals[lane])

    in_chunks(work, len(totals), smallest=1, per_thread=1)
    return totals.sum(axis=0)[upward(graph).rank]


@kernel
def _count_triangles(
    lane: int, lanes: int, start: Offsets, higher: Array, marked: Array, found: Array, total: Floats
) -> None:
    # Third corners are listed without a branch, and credited in batches.
    listed = 0
    for run in range(lane * RUN, len(total), lanes * RUN):
        for low in range(run, min(run + RUN, len(total))):
            first, stop = np.uint64(start[low]), np.uint64(start[low + 1])
            for edge in range(first, stop):
                marked[higher[edge]] = 1
            closed = 0
            for edge in range(first, stop):
                _look_ahead(np.int64(edge), start, higher)
                middle, before = higher[edge], listed
                for onward in range(np.uint64(start[middle]), np.uint64(start[middle + 1])):
                    top = found[np.uint64(listed)] = higher[onward]
                    listed += marked[top]
                total[middle] += listed - before
                closed += listed - before
                if listed >= FOUND:
                    listed = _credit(found, listed, total)
            total[low] += closed
            for edge in range(first, stop):
                marked[higher[edge]] = 0
    _credit(found, listed, total)


@kernel
def _credit(found: Array, listed: int, total: Floats) -> int:
    for top in found[:listed]:
        total[top] += 1
    return 0


@kernel
def _look_ahead(edge: int, start: Offsets, higher: Array) -> None:
    """Waiting for the lists of far nodes would otherwise take most of the time."""
    prefetch(start, higher[edge + 2 * AHEAD - 1])
    soon = start[higher[edge + AHEAD]]
    prefetch(higher, soon)
    prefetch(higher, soon + 16)


@kernel
def _add_weights(
    lane: int, lanes: int, start: Offsets, higher: Array, weight: Floats, via: Array, total: Floats
) -> None:
    for run in range(lane * RUN, len(total), lanes * RUN):
        for low in range(run, min(run + RUN, len(total))):
            first, stop = start[low], start[low + 1]
            for edge in range(first, stop):
                via[higher[edge]] = edge - first + 1
            for edge in range(first, stop):
                _look_ahead(edge, start, higher)
                middle = higher[edge]
                total[low] += weight[edge]
                total[middle] += weight[edge]
                for onward in range(np.uint64(start[middle]), np.uint64(start[middle + 1])):
                    top = higher[onward]
                    if via[top]:
                        total[low] += weight[onward]
                        total[middle] += weight[first + via[top] - 1]
                        total[top] += weight[edge]
            for edge in range(first, stop):
                via[higher[edge]] = 0
