"""What OddBall measures of each egonet, on a whole graph or around a live call's nodes."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from oddnodes.core.algorithms.eigenvalues import egonet_eigenvalue
from oddnodes.core.detectors.vectors import Vectors
from oddnodes.core.features.laws import MEASURES
from oddnodes.core.features.neighbourhoods import links
from oddnodes.core.graph.adjacency import neighbours
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.runs import ranges
from oddnodes.core.types import Array, Floats, Nodes

CHUNK = 16_384


def weighed_by_distance(graph: Graph, vectors: Vectors) -> Graph:
    distance, points = np.empty(graph.pair_count), vectors.points
    for first in range(0, graph.pair_count, CHUNK):
        pairs = slice(first, first + CHUNK)
        gaps = points[graph.source[pairs]] - points[graph.target[pairs]]
        distance[pairs] = np.linalg.norm(gaps, axis=1)
    return replace(graph, weight=distance, weighted=True)


def induced_measures(
    graph: Graph, nodes: Nodes, laws: Collection[str], incident: bool
) -> dict[str, Floats]:
    """As far as `laws` need them. For `incident` egonets, also the edges that leave each node."""
    needed = ["size", "edges"] if list(laws) == ["density"] else list(MEASURES)
    measures: dict[str, Array] = {name: MEASURES[name](graph)[nodes] for name in needed}
    if "eigenvalue" in laws:
        measures["induced_weight"] = measures["weight"]
        measures["eigenvalue"] = egonet_eigenvalue(graph, nodes)
    if incident:
        owner = np.repeat(np.arange(graph.node_count), np.diff(links(graph, "out").start))
        other, weight = (graph.target, graph.weight) if graph.directed else neighbours(graph)[1:]
        for name, each in (("own_edges", 1.0), ("own_weight", weight)):
            measures[name] = np.bincount(owner, (owner != other) * each, graph.node_count)[nodes]
    return measures


def incident_measures(graph: Graph, nodes: Nodes, induced: dict[str, Floats]) -> dict[str, Floats]:
    """Count what touches the egonet or, in a directed graph, leaves a node or its successors."""
    start, other, _ = links(graph, "out")
    sizes = start[nodes + 1] - start[nodes]
    place, member = np.repeat(np.arange(len(nodes)), sizes), other[ranges(start[nodes], sizes)]
    found = {name: values[nodes] for name, values in induced.items()}
    found["size"] = found["own_edges"] + 1
    for name in found.keys() & {"edges", "weight"}:
        own = induced[f"own_{name}"]
        touching = own[nodes] + np.bincount(
            place, own[member] * (member != nodes[place]), len(nodes)
        )
        # Without direction, the edges inside were counted from both ends.
        found[name] = touching if graph.directed else touching - found[name]
    return found
