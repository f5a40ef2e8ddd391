"""Every undirected edge once, followed from its end of lower degree.

No node then has more than about sqrt(2m) edges to follow, so a hub costs only its own degree.
"""

from typing import NamedTuple

import numpy as np

from oddnodes.core.compiled import kernel, prefetch
from oddnodes.core.graph.building import stable_order
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Nodes, Offsets

AHEAD = 8  # how many steps before its use a list is asked for


class OrientedEdges(NamedTuple):
    """Nodes go by their rank in degree, which keeps the hubs together in cache."""

    rank: Nodes
    start: Offsets
    higher: Array  # uint32, which spares each look-up a test for a negative index
    from_below: Nodes  # how many edges lead up to each rank


def oriented_weights(graph: Graph) -> Floats:
    """With parallel and opposite weights added."""
    if "oriented_weights" not in graph.derived:
        edges = oriented_edges(graph)
        weight, place = np.zeros(len(edges.higher)), np.zeros(graph.node_count, np.int64)
        _weigh(*_both_ways(graph), graph.in_pair, graph.weight, *edges[:3], place, weight)
        graph.derived["oriented_weights"] = weight
    return graph.derived["oriented_weights"]


def _both_ways(graph: Graph) -> tuple[Offsets, Array, Offsets, Array]:
    payees, payers = graph.target.view(np.uint32), graph.in_source.view(np.uint32)
    return graph.out_start, payees, graph.in_start, payers


def oriented_edges(graph: Graph) -> OrientedEdges:
    """Each undirected edge, listed at its end of lower rank. Self-loops are left out.

    Examples
    --------
    The hub of a star has the highest rank, and so no edge to follow.

    >>> from oddnodes.core.graph.toy import toy_graph
    >>> np.diff(oriented_edges(toy_graph("ha hb hc")).start).tolist()
    [1, 1, 1, 0]
    """
    if "oriented_edges" not in graph.derived:
        count = graph.node_count
        order = stable_order(np.diff(graph.out_start + graph.in_start).astype(np.int32))
        rank = np.empty(count, np.int32)
        rank[order] = np.arange(count, dtype=np.int32)
        higher = np.zeros(graph.pair_count + 2 * AHEAD, np.uint32)  # kernels look ahead
        start, met = np.zeros(count + 1, np.int64), np.zeros((count, 2), np.int32)
        _orient(order, *_both_ways(graph), rank, start, higher, met)
        graph.derived["oriented_edges"] = OrientedEdges(rank, start, higher, met[:, 1])
    return graph.derived["oriented_edges"]


@kernel
def _orient(
    order: Nodes,
    out_start: Offsets,
    payees: Array,
    in_start: Offsets,
    payers: Array,
    rank: Nodes,
    start: Offsets,
    higher: Array,
    met: Array,
) -> None:
    """For each rank, `met` holds the last rank that reached it, plus 1, and how many did."""
    filled = 0
    for own, node in enumerate(order):
        soon = order[min(own + AHEAD, len(order) - 1)]
        prefetch(payees, out_start[soon])
        prefetch(payers, in_start[soon])
        found = filled
        for others in (
            payees[out_start[node] : out_start[node + 1]],
            payers[in_start[node] : in_start[node + 1]],
        ):
            for other in others:
                higher[np.uint64(found)] = rank[other]
                found += rank[other] > own
        for place in range(filled, found):
            above = higher[np.uint64(place)]
            new = met[above, 0] != own + 1
            higher[np.uint64(filled)], met[above, 0] = above, own + 1
            met[above, 1] += new
            filled += new
        start[own + 1] = filled


@kernel
def _weigh(
    out_start: Offsets,
    payees: Array,
    in_start: Offsets,
    payers: Array,
    in_pair: Nodes,
    pair_weight: Floats,
    rank: Nodes,
    start: Offsets,
    higher: Array,
    place: Offsets,
    weight: Floats,
) -> None:
    for node, own in enumerate(rank):
        for edge in range(start[own], start[own + 1]):
            place[higher[edge]] = edge
        for pair in range(out_start[node], out_start[node + 1]):
            if rank[payees[pair]] > own:
                weight[place[rank[payees[pair]]]] += pair_weight[pair]
        for link in range(in_start[node], in_start[node + 1]):
            if rank[payers[link]] > own:
                weight[place[rank[payers[link]]]] += pair_weight[in_pair[link]]
