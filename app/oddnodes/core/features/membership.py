"""Communities for nodes that came after the fit, which have -1 until then."""

import numpy as np

from oddnodes.core.algorithms.communities import connected
from oddnodes.core.graph.adjacency import neighbours
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Floats, Nodes

ROUNDS = 3


def joined(graph: Graph, community: Nodes, share: Floats) -> Nodes:
    """Each new node joins the neighbouring community that gains the most modularity.

    `share` is each community's share of all edge ends. New nodes out of reach of any community
    form their own, numbered after the others.
    """
    start, node, _ = neighbours(graph)
    degree, community = np.diff(start), community.copy()
    near = np.repeat(np.arange(graph.node_count), degree)
    near, far = near[community[near] < 0], node[community[near] < 0]
    for _ in range(ROUNDS):
        reaching = (community[near] < 0) & (community[far] >= 0)
        if not reaching.any():
            break
        options, links = np.unique(
            near[reaching] << 32 | community[far[reaching]], return_counts=True
        )
        joiner, option = options >> 32, options & 0xFFFFFFFF
        best_first = np.lexsort((degree[joiner] * share[option] - links, joiner))
        best = best_first[np.diff(joiner[best_first], prepend=-1) > 0]
        community[joiner[best]] = option[best]
    left = np.flatnonzero(community < 0)
    if len(left):
        among = (community[near] < 0) & (community[far] < 0)
        ends = np.searchsorted(left, near[among]), np.searchsorted(left, far[among])
        community[left] = len(share) + connected(*ends, len(left))
    return community


def merged(graph: Graph, component: Nodes) -> Nodes:
    """New numbers for stored components, where the graph's edges join them or new nodes."""
    distinct, place = np.unique(
        np.where(component < 0, -1 - np.arange(len(component)), component), return_inverse=True
    )
    return connected(place[graph.source], place[graph.target], len(distinct))[place]
