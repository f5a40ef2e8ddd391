"""The largest eigenvalue of each egonet's weighted adjacency matrix, by Lanczos's method."""

import numpy as np

from oddnodes.core.algorithms.egonets import triangles
from oddnodes.core.algorithms.orientation import AHEAD, upward, upward_weights
from oddnodes.core.compiled import in_chunks, kernel, prefetch
from oddnodes.core.graph.adjacency import neighbours
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Nodes, Offsets

MOST_STEPS = 80
TOLERANCE = 1e-12


def egonet_eigenvalue(graph: Graph) -> Floats:
    if "egonet_eigenvalue" not in graph.derived:
        around, closed = neighbours(graph), triangles(graph)
        edges = *upward(graph)[:3], upward_weights(graph)
        value = np.zeros(graph.node_count)

        def work(first: int, stop: int) -> None:
            members = np.diff(around.start[first : stop + 1])
            room = int((members + closed[first:stop]).max(initial=0)) + 1
            _eigenvalues(
                *(first, stop, *around, *edges, closed, np.zeros(graph.node_count, np.int32)),
                *(np.empty((room, 2), np.uint32), np.empty(room)),
                *(np.empty((3, members.max(initial=0) + 1)), np.empty((2, MOST_STEPS)), value),
            )

        in_chunks(work, graph.node_count)
        graph.derived["egonet_eigenvalue"] = value
    return graph.derived["egonet_eigenvalue"]


@kernel
def _eigenvalues(
    first: int,
    stop: int,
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
    for centre in range(first, stop):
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
                value[centre] = heaviest * np.sqrt(squares)
            else:
                value[centre] = heaviest * _lanczos(degree + 1, size, ends, entry, vectors, bands)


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
