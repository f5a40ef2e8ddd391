"""The pairs among some of a graph's nodes, found without reading a hub's whole list."""

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Nodes, Offsets


def pairs_among(graph: Graph, nodes: Array) -> Offsets:
    """The numbers of the pairs with both ends in `nodes`, which are sorted and distinct.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> pairs_among(toy_graph("ab bc ca cd"), np.array([0, 2, 3])).tolist()
    [2, 3]
    """
    return pairs_within(graph, np.zeros(len(nodes), np.int64), nodes)


def pairs_within(graph: Graph, group: Offsets, member: Array) -> Offsets:
    """The pairs that join two members of one group. Members are sorted within their groups."""
    bounds = np.append(np.flatnonzero(np.diff(group, prepend=-1)), len(group))
    member, found = member.astype(np.int32), np.empty(4 * len(member), np.int64)
    while (size := _intersect(bounds, member, graph.out_start, graph.target, found)) > len(found):
        found = np.empty(size, np.int64)
    return found[:size]


@kernel
def _intersect(
    bounds: Offsets, member: Nodes, out_start: Offsets, target: Nodes, found: Offsets
) -> int:
    """Merge each member's payees with its group. The shorter of the two sets the cost."""
    size = 0
    for group in range(len(bounds) - 1):
        for node in member[bounds[group] : bounds[group + 1]]:
            pair, stop = out_start[node], out_start[node + 1]
            other, last = bounds[group], bounds[group + 1]
            while pair < stop and other < last:
                if target[pair] < member[other]:
                    pair = _skip(target, pair, stop, member[other])
                elif target[pair] > member[other]:
                    other = _skip(member, other, last, target[pair])
                else:
                    if size < len(found):
                        found[size] = pair
                    size, pair = size + 1, pair + 1
    return size


@kernel
def _skip(rising: Nodes, place: int, stop: int, wanted: int) -> int:
    """The first place whose value is not below `wanted`, found in steps that double and halve."""
    stride = 1
    while place + stride < stop and rising[place + stride] < wanted:
        place, stride = place + stride, 2 * stride
    while stride > 1:
        stride //= 2
        if place + stride < stop and rising[place + stride] < wanted:
            place += stride
    return place + 1
