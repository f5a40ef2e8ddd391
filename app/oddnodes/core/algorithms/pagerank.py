"""PageRank: the share of its time that money, moving at random, spends at each node."""

import numpy as np
from scipy.sparse import csr_array

from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Floats

DAMPING = 0.85


def weight_matrix(graph: Graph, *, self_loops: bool = False) -> csr_array:
    """Senders by receivers, without zero weights. An undirected pair counts both ways."""
    return pair_matrix(graph, graph.weight, self_loops=self_loops)


def pair_matrix(graph: Graph, values: Floats, *, self_loops: bool = False) -> csr_array:
    """One value for each pair, laid out as in `weight_matrix`."""
    kept = np.flatnonzero((values > 0) & (self_loops | (graph.source != graph.target)))
    start = np.searchsorted(kept, graph.out_start).astype(np.int32)
    matrix = csr_array((values[kept], graph.target[kept], start), (graph.node_count,) * 2)
    return matrix if graph.directed else matrix.maximum(matrix.T).tocsr()


def pagerank(graph: Graph | csr_array, tolerance: float = 1e-10) -> Floats:
    """Weighted PageRank, which sums to 1. A `Graph`'s self-loops are ignored.

    Nodes that pay nobody share their rank with everybody. `tolerance` bounds the last step's
    total change.
    """
    matrix = weight_matrix(graph) if isinstance(graph, Graph) else graph
    nodes = matrix.shape[0]
    paid = np.repeat(matrix @ np.ones(nodes), np.diff(matrix.indptr))
    shares = csr_array((matrix.data / paid * DAMPING, matrix.indices, matrix.indptr), matrix.shape)
    spread = shares.T
    rank, change = np.full(nodes, 1 / max(nodes, 1)), float(nodes)
    while change > tolerance:
        previous, rank = rank, spread @ rank
        rank += (1 - rank.sum()) / nodes
        previous -= rank
        change = np.abs(previous, out=previous).sum()
    return rank
