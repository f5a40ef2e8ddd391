"""What OddBall measures of each egonet, on a whole graph or around a live call's nodes."""

from dataclasses import replace

import numpy as np

from oddnodes.core.algorithms import egonets
from oddnodes.core.algorithms.eigenvalues import egonet_eigenvalue
from oddnodes.core.detectors.vectors import Vectors
from oddnodes.core.features.neighbourhoods import links, summarise
from oddnodes.core.graph.adjacency import neighbours
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Floats

# The columns of a table of measures. The last two are the node's own, for incident egonets.
SIZE, EDGES, WEIGHT, INDUCED_WEIGHT, EIGENVALUE, OWN_EDGES, OWN_WEIGHT = range(7)
AXES = {
    "density": (SIZE, EDGES),
    "weight": (EDGES, WEIGHT),
    "eigenvalue": (INDUCED_WEIGHT, EIGENVALUE),
}
CHUNK = 16_384


def weighed_by_distance(graph: Graph, vectors: Vectors) -> Graph:
    distance, points = np.empty(graph.pair_count), vectors.points
    for first in range(0, graph.pair_count, CHUNK):
        pairs = slice(first, first + CHUNK)
        gaps = points[graph.source[pairs]] - points[graph.target[pairs]]
        distance[pairs] = np.linalg.norm(gaps, axis=1)
    return replace(graph, weight=distance, weighted=True)


def own_measures(graph: Graph, laws: list[str], incident: bool) -> Floats:
    """The measures of induced egonets, as far as `laws` need them."""
    table = np.zeros((graph.node_count, 7 if incident else 5))
    table[:, SIZE], table[:, EDGES] = egonets.neighbour_counts(graph), egonets.egonet_edges(graph)
    if laws != ["density"]:
        table[:, WEIGHT] = table[:, INDUCED_WEIGHT] = egonets.egonet_weight(graph)
    if "eigenvalue" in laws:
        table[:, EIGENVALUE] = egonet_eigenvalue(graph, np.arange(graph.node_count, dtype=np.int32))
    if incident:
        owner = np.repeat(np.arange(graph.node_count), np.diff(links(graph, "out")[0]))
        other, weight = (graph.target, graph.weight) if graph.directed else neighbours(graph)[1:]
        for column, each in ((OWN_EDGES, 1.0), (OWN_WEIGHT, weight)):
            table[:, column] = np.bincount(owner, (owner != other) * each, graph.node_count)
    return table


def incident_measures(graph: Graph, table: Floats) -> Floats:
    """Count what touches the egonet or, in a directed graph, leaves a node or its successors."""
    own = table[:, [OWN_EDGES, OWN_WEIGHT]]
    touching = own + summarise(graph, own, None, "out").total
    if not graph.directed:
        touching -= table[:, [EDGES, WEIGHT]]  # these were counted from both ends
    found = table.copy()
    found[:, SIZE] = own[:, 0] + 1
    found[:, [EDGES, WEIGHT]] = touching
    return found
