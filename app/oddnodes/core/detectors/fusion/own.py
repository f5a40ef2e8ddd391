"""The part of Fusion's rows that reads no other node's values, and that a scoring stores."""

import numpy as np

from oddnodes.core.detectors.fitted import FusionParameters
from oddnodes.core.detectors.fusion.columns import FusionColumns
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Nodes


def own_rows(
    parameters: FusionParameters,
    columns: FusionColumns,
    graph: Graph,
    nodes: Nodes,
    position: dict[str, Array],
) -> Array:
    """`nodes` x `columns.own`, given the position of each node of the graph."""
    rows = np.empty((len(nodes), len(columns.own)), np.float32)
    parameters.local.transform(graph, nodes, rows[:, : len(parameters.local.names)])
    for name in parameters.position:
        rows[:, columns.place[name]] = position[name][nodes]
    if parameters.peers:
        for name, values in parameters.peers.transform(graph, nodes, named(columns, rows)).items():
            rows[:, columns.place[name]] = values
    return rows


def named(columns: FusionColumns, rows: Array) -> dict[str, Array]:
    return {column.name: values for column, values in zip(columns.own, rows.T, strict=True)}
