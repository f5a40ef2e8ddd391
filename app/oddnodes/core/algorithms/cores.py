"""Core numbers: how deep each node lies in a dense part of the graph."""

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.graph.adjacency import neighbours
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Floats, Nodes, Offsets


def core_numbers(graph: Graph) -> Nodes:
    """The largest k for which the node is in a subgraph whose nodes all have k neighbours there.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> core_numbers(toy_graph("ab bc ca cd")).tolist()
    [2, 2, 2, 1]

    References
    ----------
    Batagelj and Zaversnik (2003). An O(m) algorithm for cores decomposition of networks.
    """
    start, other, _ = neighbours(graph)
    core = np.diff(start).astype(np.int32)
    order = np.argsort(core, kind="stable").astype(np.int32)
    first = np.searchsorted(core[order], np.arange(core.max(initial=0) + 1))
    _peel(start, other, core, order, np.argsort(order), first)
    return core


@kernel
def _peel(
    start: Offsets, other: Nodes, core: Nodes, order: Nodes, place: Offsets, first: Offsets
) -> None:
    """Degrees to core numbers, with the nodes kept in buckets."""
    for done in range(len(order)):
        node = order[done]
        for link in range(start[node], start[node + 1]):
            near = other[link]
            if core[near] > core[node]:
                front, held = first[core[near]], place[near]
                order[held], place[order[front]] = order[front], held
                order[front], place[near] = near, front
                first[core[near]] += 1
                core[near] -= 1


@kernel
def settle_cores(nodes: Nodes, start: Offsets, other: Nodes, floor: Floats, core: Floats) -> None:
    """Lower each node to the largest k with k neighbours of core number k or more."""
    for place, node in enumerate(nodes):
        low, high = floor[place], core[node]
        while low < high:
            middle, reached = np.ceil((low + high) / 2), 0
            for link in range(start[node], start[node + 1]):
                reached += core[other[link]] >= middle
            low, high = (middle, high) if reached >= middle else (low, middle - 1)
        core[node] = low
