"""DNODA: a node's features, against those of its direct neighbours."""

import numpy as np

from oddnodes.core.compiled import in_chunks, kernel
from oddnodes.core.detectors.contract import View
from oddnodes.core.detectors.contrast import ContrastDetector, ContrastView
from oddnodes.core.detectors.vectors import Vectors
from oddnodes.core.features.evidence import MOST_NAMED, strongest
from oddnodes.core.features.neighbourhoods import summarise
from oddnodes.core.graph.adjacency import neighbours
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Nodes, Offsets


class Dnoda(ContrastDetector):
    group = "neighbours"

    def see(self, graph: Graph, vectors: Vectors) -> View:
        return NeighbourView(self, graph, vectors)


class NeighbourView(ContrastView):
    def group_sums(self, table: Array, nodes: Nodes) -> tuple[Floats, Array]:
        summary = summarise(self.graph, table, nodes)
        return summary.total, summary.present

    def distances(self, nodes: Nodes) -> Floats:
        points, (start, other, _) = self.vectors.points, neighbours(self.graph)
        shares = np.zeros((len(nodes), points.shape[1]))
        in_chunks(
            lambda first, stop: _mean_distances(
                nodes[first:stop], start, other, points, shares[first:stop]
            ),
            len(nodes),
        )
        return shares

    def behind_difference(self, node: int, column: int) -> list[str]:
        start, other, _ = neighbours(self.graph)
        around, values = other[start[node] : start[node + 1]], self.vectors.values[:, column]
        unlike = np.nan_to_num(np.abs(values[around] - values[node]))
        return self.graph.ids.take(strongest(around, unlike)[:MOST_NAMED])


@kernel
def _mean_distances(
    nodes: Nodes, start: Offsets, other: Nodes, points: Floats, shares: Floats
) -> None:
    """A distance is the sum, over the coordinates, of the squared gap over that distance."""
    for place, node in enumerate(nodes):
        own, share = points[node], shares[place]
        for neighbour in other[start[node] : start[node + 1]]:
            far, squared = points[neighbour], 0.0
            for column in range(len(own)):
                squared += (own[column] - far[column]) ** 2
            if squared > 0:
                weight = 1 / (np.sqrt(squared) * (start[node + 1] - start[node]))
                for column in range(len(own)):
                    share[column] += weight * (own[column] - far[column]) ** 2
