"""Each node's egonet: itself, its neighbours and the edges among them, undirected.

References
----------
Akoglu, McGlohon and Faloutsos (2010). OddBall: spotting anomalies in weighted graphs. PAKDD.
"""

from collections.abc import Callable

import numpy as np

from oddnodes.core.algorithms.orientation import AHEAD, oriented_edges, oriented_weights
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
    """N: the distinct other nodes that each node pays or is paid by.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> neighbour_counts(toy_graph("ab ba bc cc")).tolist()
    [1.0, 2.0, 1.0]
    """
    edges = oriented_edges(graph)
    return (np.diff(edges.start) + edges.from_below)[edges.rank].astype(np.float64)


def triangles(graph: Graph) -> Floats:
    """T: the linked pairs among each node's neighbours, in O(m ** 1.5) time for m edges.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> triangles(toy_graph("ab bc ca cd")).tolist()
    [1.0, 1.0, 1.0, 0.0]

    References
    ----------
    Schank and Wagner (2005). Finding, counting and listing all triangles in large graphs. WEA.
    """
    if "triangles" not in graph.derived:
        (_, start, higher, _), count = oriented_edges(graph), graph.node_count

        def add(lane: int, lanes: int, total: Floats) -> None:
            scratch = np.zeros(count, np.uint8), np.empty(FOUND + count, np.uint32)
            _count_triangles(lane, lanes, start, higher, *scratch, total)

        graph.derived["triangles"] = _sum_over_lanes(graph, COUNT_LANES, add)
    return graph.derived["triangles"]


def clustering(graph: Graph) -> Floats:
    """2 T / (N (N - 1)), and 0 for a node with fewer than two neighbours.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> clustering(toy_graph("ab bc ca cd")).round(2).tolist()
    [1.0, 1.0, 0.33, 0.0]

    References
    ----------
    Watts and Strogatz (1998). Collective dynamics of 'small-world' networks. Nature 393.
    """
    degree = neighbour_counts(graph)
    return 2 * triangles(graph) / np.maximum(degree * (degree - 1), 1)


def egonet_edges(graph: Graph) -> Floats:
    """E = N + T: the edges inside each egonet.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> egonet_edges(toy_graph("ab bc ca cd")).tolist()
    [3.0, 3.0, 4.0, 1.0]
    """
    return triangles(graph) + neighbour_counts(graph)


def egonet_weight(graph: Graph) -> Floats:
    """W: the sum of the amounts on the edges inside each egonet.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> egonet_weight(toy_graph("ab bc ca cd", amount=[1, 2, 4, 8])).tolist()
    [7.0, 7.0, 15.0, 8.0]
    """
    if "egonet_weight" not in graph.derived:
        (_, start, higher, _), weight = oriented_edges(graph), oriented_weights(graph)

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
    return totals.sum(axis=0)[oriented_edges(graph).rank]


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
