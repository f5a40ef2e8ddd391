"""The shape of the graph right around a node."""

import numpy as np

from oddnodes.core.algorithms.egonets import neighbour_counts, triangles
from oddnodes.core.features.columns import Column
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Floats

DEGREE = Column(
    "{side}_degree",
    "number of {parties}",
    "count",
    says="{moved} money {to} {value} accounts",
    shared=True,
    grows=True,
)
MUTUAL = Column(
    "mutual_degree", "number of accounts that both paid it and were paid", "count", "mutual"
)
DIRECTED_DEGREES = [DEGREE.on("in"), DEGREE.on("out"), MUTUAL]
EGONET = [
    Column(
        "triangles",
        "number of links among its counterparties",
        "count",
        "linked",
        shared=True,
        grows=True,
    ),
    Column(
        "clustering",
        "share of its counterparties' pairs that are linked",
        "share",
        "linked",
        shared=True,
    ),
]


def degrees(graph: Graph) -> list[Floats]:
    """Counterparties, then `DIRECTED_DEGREES`."""
    degree = neighbour_counts(graph)
    if not graph.directed:
        return [degree] * 4
    loops = np.bincount(graph.source[graph.source == graph.target], minlength=graph.node_count)
    payers, payees = (np.diff(start) - loops for start in (graph.in_start, graph.out_start))
    return [degree, payers, payees, payers + payees - degree]


def egonet(graph: Graph) -> list[Floats]:
    degree, closed = neighbour_counts(graph), triangles(graph)
    return [closed, 2 * closed / np.maximum(degree * (degree - 1), 1)]
