"""The largest eigenvalue of each egonet's weighted adjacency matrix, by Lanczos's method."""

import numpy as np

from oddnodes.core.algorithms.egonets import triangles
from oddnodes.core.algorithms.orientation import AHEAD, oriented_edges, oriented_weights
from oddnodes.core.compiled import in_chunks, kernel, prefetch
from oddnodes.core.graph.adjacency import neighbours
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Nodes, Offsets

MOST_STEPS = 80
TOLERANCE = 1e-12


def egonet_eigenvalue(graph: Graph, nodes: Nodes) -> Floats:
    """The largest L with A x = L x, where A holds the amounts between an egonet's members.

    L is near the egonet's total weight where one edge holds nearly all of it.

    Parameters
    ----------
    nodes
        The centres. Each costs a few passes over the edges of its egonet.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> egonet_eigenvalue(toy_graph("ab ac", amount=[3, 4]), np.arange(3, dtype=np.int32)).tolist()
    [5.0, 3.0, 4.0]

    References
    ----------
    Lanczos (1950). An iteration method for the solution of the eigenvalue problem of linear
    differential and integral operators. J. Res. Natl. Bur. Stand. 45.
    """
    around, closed = neighbours(graph), triangles(graph)
    edges = *oriented_edges(graph)[:3], oriented_weights(graph)
    value = np.zeros(len(nodes))

    def work(first: int, stop: int) -> None:
        centres = nodes[first:stop]
        members = around.start[centres + 1] - around.start[centres]
        room = int((members + closed[centres]).max(initial=0)) + 1
        copy = np.zeros(graph.node_count, np.int32), np.empty((room, 2), np.uint32), np.empty(room)
        vectors, bands = np.empty((3, members.max(initial=0) + 1)), np.empty((2, MOST_STEPS))
        _eigenvalues(centres, *around, *edges, closed, *copy, vectors, bands, value[first:stop])

    in_chunks(work, len(nodes))
    return value


@kernel
def _eigenvalues(
    centres: Nodes,
    start: Offsets,
    node: Nodes,
    weight: Floats,
    rank: Nodes,
    up_start: Offsets,
    higher: Array,
    up_weight: Floats,
    closed: Floats,
    place: Nodes,
    ends: Array,
    entry: Floats,
    vectors: Floats,
    bands: Floats,
    value: Floats,
) -> None:
    """Copy each egonet into `ends` and `entry`, with its centre as member 0, and solve it."""
    for row, centre in enumerate(centres):
        low, degree = start[centre], start[centre + 1] - start[centre]
        for spoke in range(degree):
            ends[spoke, 0], ends[spoke, 1], entry[spoke] = 0, spoke + 1, weight[low + spoke]
        size = degree
        if closed[centre]:
            for spoke in range(degree):
                place[rank[node[low + spoke]]] = spoke + 1
            for spoke in range(degree):
                member = rank[node[low + spoke]]
                prefetch(higher, up_start[rank[node[min(low + spoke + AHEAD, len(node) - 1)]]])
                for edge in range(up_start[member], up_start[member + 1]):
                    if place[higher[edge]]:
                        ends[size, 0], ends[size, 1] = spoke + 1, place[higher[edge]]
                        entry[size] = up_weight[edge]
                        size += 1
            for spoke in range(degree):
                place[rank[node[low + spoke]]] = 0
        heaviest = squares = 0.0
        for edge in range(size):
            heaviest = max(heaviest, entry[edge])
        if heaviest > 0:
            for edge in range(size):
                entry[edge] /= heaviest
                squares += entry[edge] * entry[edge]
            if size == degree:
                value[row] = heaviest * np.sqrt(squares)
            else:
                value[row] = heaviest * _lanczos(degree + 1, size, ends, entry, vectors, bands)


@kernel
def _lanczos(
    members: int, size: int, ends: Array, entry: Floats, vectors: Floats, bands: Floats
) -> float:
    before, present, after = vectors[0], vectors[1], vectors[2]
    for member in range(members):
        before[member], present[member] = 0.0, 1 / np.sqrt(members)
    largest = length = 0.0
    for step in range(MOST_STEPS):
        for member in range(members):
            after[member] = -length * before[member]
        for edge in range(size):
            after[ends[edge, 0]] += entry[edge] * present[ends[edge, 1]]
            after[ends[edge, 1]] += entry[edge] * present[ends[edge, 0]]
        along = squares = 0.0
        for member in range(members):
            along += after[member] * present[member]
        for member in range(members):
            after[member] -= along * present[member]
            squares += after[member] * after[member]
        bands[0, step], bands[1, step] = along, length * length
        previous = largest
        largest = _largest_root(bands, step + 1, max(largest, along) + length)
        length = np.sqrt(squares)
        if largest - previous <= TOLERANCE * largest or length <= TOLERANCE * largest:
            break
        for member in range(members):
            before[member], present[member] = present[member], after[member] / length
    return largest


@kernel
def _largest_root(bands: Floats, size: int, root: float) -> float:
    """Laguerre's method from above, on the pivots of a tridiagonal matrix less `root`."""
    for _ in range(30):
        pivot, slope, bend, first, second = 1.0, 0.0, 0.0, 0.0, 0.0
        for row in range(size):
            ratio = bands[1, row] / pivot
            pivot = root - bands[0, row] - ratio
            if pivot <= 0:
                return root
            slope, bend = (1 + ratio * slope) / pivot, ratio * (bend - 2 * slope * slope) / pivot
            first += slope
            second += slope * slope - bend
        step = size / (first + np.sqrt(max((size - 1) * (size * second - first * first), 0.0)))
        root -= step
        if step <= 1e-14 * root:
            break
    return root
