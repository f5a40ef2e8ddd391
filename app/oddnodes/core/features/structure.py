"""The shape of the graph right around a node."""

import numpy as np

from oddnodes.core.algorithms.egonets import clustering, neighbour_counts, triangles
from oddnodes.core.features.columns import Column
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array

DEGREE = Column("degree", "number of counterparties", "degree", shared=True, grows=True)
MUTUAL = Column("mutual_degree", "number of accounts that both paid it and were paid", "degree")
DIRECTED_DEGREES = [
    Column("in_degree", "number of payers", "degree", shared=True, grows=True),
    Column("out_degree", "number of payees", "degree", shared=True, grows=True),
    MUTUAL,
]
EGONET = [
    Column(
        "triangles",
        "number of links among its counterparties",
        "structure",
        shared=True,
        grows=True,
    ),
    Column(
        "clustering", "share of its counterparties' pairs that are linked", "structure", shared=True
    ),
]


def degrees(graph: Graph) -> dict[str, Array]:
    """`DEGREE` and `DIRECTED_DEGREES`. Without direction, each link goes both ways."""
    degree = payers = payees = neighbour_counts(graph)
    if graph.directed:
        loops = np.bincount(graph.source[graph.source == graph.target], minlength=graph.node_count)
        payers = (np.diff(graph.in_start) - loops).astype(np.float64)
        payees = (np.diff(graph.out_start) - loops).astype(np.float64)
    mutual = payers + payees - degree
    return {"degree": degree, "in_degree": payers, "out_degree": payees, "mutual_degree": mutual}


def egonet(graph: Graph) -> dict[str, Array]:
    return {"triangles": triangles(graph), "clustering": clustering(graph)}
