"""DNODA: a node's features, against those of its direct neighbours."""

import numpy as np

from oddnodes.core.compiled import in_chunks, kernel
from oddnodes.core.detectors.contrast import ContrastDetector, ContrastFeatures
from oddnodes.core.detectors.vectors import Vectors
from oddnodes.core.features.neighbourhoods import summarise
from oddnodes.core.graph.adjacency import neighbours
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Nodes, Offsets


class Dnoda(ContrastDetector):
    """Without labels, the score is the mean of |x(v) - x(u)| over the neighbours u of v.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> from dataclasses import replace
    >>> from oddnodes.core.detectors.contract import all_nodes
    >>> from oddnodes.core.detectors.options import DnodaOptions
    >>> from oddnodes.core.types import no_progress
    >>> graph = replace(toy_graph("ab bc"), features=np.c_[[1.0, 1, 7]], feature_names=["age"])
    >>> _, features = Dnoda.fit(graph, DnodaOptions(standardise=False), False, 0, no_progress)
    >>> features.predict(all_nodes(graph)).tolist()
    [0.0, 3.0, 6.0]
    """

    group = "neighbours"

    def _features(self, graph: Graph, vectors: Vectors) -> "NeighbourFeatures":
        return NeighbourFeatures(self, graph, vectors)


class NeighbourFeatures(ContrastFeatures):
    def group_sums(self, nodes: Nodes, raw: bool) -> tuple[Floats, Array]:
        summary = summarise(self.graph, self.table(self.seen, raw), nodes)
        return summary.total, summary.present

    def distances(self, nodes: Nodes) -> Floats:
        own, seen, (start, other, _) = self.vectors.points, self.seen.points, neighbours(self.graph)
        shares = np.zeros((len(nodes), own.shape[1]))

        def work(first: int, stop: int) -> None:
            _mean_distances(nodes[first:stop], start, other, own, seen, shares[first:stop])

        in_chunks(work, len(nodes))
        return shares


@kernel
def _mean_distances(
    nodes: Nodes, start: Offsets, other: Nodes, points: Floats, seen: Floats, shares: Floats
) -> None:
    """A distance is the sum, over the coordinates, of the squared gap over that distance."""
    for place, node in enumerate(nodes):
        own, share = points[node], shares[place]
        for neighbour in other[start[node] : start[node + 1]]:
            far, squared = seen[neighbour], 0.0
            for column in range(len(own)):
                squared += (own[column] - far[column]) ** 2
            if squared > 0:
                weight = 1 / (np.sqrt(squared) * (start[node + 1] - start[node]))
                for column in range(len(own)):
                    share[column] += weight * (own[column] - far[column]) ** 2
