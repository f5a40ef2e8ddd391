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
    """The solution of r = d P'r + c that sums to 1, by power iteration.

    P holds each payee's share of what a node pays, d is `DAMPING`, and c is the same for all nodes.
    So those that pay nobody share their rank with everybody.

    Parameters
    ----------
    graph
        A graph, whose self-loops are ignored, or a matrix of weights, senders by receivers.
    tolerance
        The bound on the last step's total change.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> pagerank(toy_graph("ac bc")).round(2).tolist()
    [0.21, 0.21, 0.57]

    References
    ----------
    Page, Brin, Motwani and Winograd (1999). The PageRank citation ranking. Stanford InfoLab.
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


def relative_pagerank(graph: Graph, tolerance: float) -> Floats:
    """Unweighted PageRank with c = 1, so that it does not depend on the graph's size.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> relative_pagerank(toy_graph("ac bc"), 1e-4).round(3).tolist()
    [1.0, 1.0, 2.7]
    """
    matrix = pair_matrix(graph, np.ones(graph.pair_count))
    rank, payees = pagerank(matrix, tolerance), np.diff(matrix.indptr)
    rank /= (1 - DAMPING + DAMPING * rank[payees == 0].sum()) / graph.node_count
    # One more step gives exactly 1 to all whom nobody pays, wherever the iteration stopped.
    return 1 + DAMPING * (matrix.T @ (rank / np.maximum(payees, 1)))
