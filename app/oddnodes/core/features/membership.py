"""A fit's communities in a later graph. A node that came after the fit has -1 until it joins."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from oddnodes.core.algorithms.communities import connected, leiden, modularity
from oddnodes.core.algorithms.egonets import neighbour_counts
from oddnodes.core.graph.adjacency import neighbours
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.joining import match_ids
from oddnodes.core.types import Floats, Nodes

ROUNDS = 3
# A later graph keeps the fitted communities while they hold this share of its nodes and of their
# modularity. Finding them anew would shift every node's score by chance.
STILL_TRUE = 0.75


@dataclass(frozen=True, eq=False)
class Partition:
    """The Leiden communities of the fitted graph."""

    ids: NodeIds
    community: Nodes
    share: Floats  # each community's `end_shares`
    modularity: float
    seed: int

    @classmethod
    def fit(cls, graph: Graph, seed: int) -> Self:
        community = leiden(graph, seed)
        share = end_shares(graph, community)
        return cls(graph.ids, community, share, modularity(graph, community), seed)

    def predict(self, graph: Graph) -> Nodes:
        if graph.derived.get(f"leiden {self.seed}") is self.community:  # the fitted graph
            return self.community
        kept = np.append(self.community, np.int32(-1))[match_ids(self.ids, graph.ids)]
        if np.mean(kept >= 0) >= STILL_TRUE:
            kept = joined(graph, kept, self.share)
            lost = self.modularity - modularity(graph, kept)
            if lost <= max((1 - STILL_TRUE) * abs(self.modularity), 1e-6):
                return kept
        return leiden(graph, self.seed)


def end_shares(graph: Graph, community: Nodes) -> Floats:
    """Each community's share of all the ends of edges."""
    degree = neighbour_counts(graph)
    return np.bincount(community, degree) / max(degree.sum(), 1)


def joined(graph: Graph, community: Nodes, share: Floats) -> Nodes:
    """Each new node joins the neighbouring community that gains the most modularity.

    `share` is the communities' `end_shares`. New nodes out of reach of any community form their
    own, numbered after the others.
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
