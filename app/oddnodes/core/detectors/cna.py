"""CNA: a node's features, against those of its community. Sums keep it linear in the nodes."""

from dataclasses import replace
from typing import Any

import numpy as np

from oddnodes.core.algorithms.communities import components
from oddnodes.core.compiled import kernel
from oddnodes.core.detectors.contract import Known, shared_out
from oddnodes.core.detectors.contrast import ContrastDetector, ContrastFeatures
from oddnodes.core.detectors.fitted import CommunityTables, Tables, VectorParameters
from oddnodes.core.detectors.vectors import Vectors
from oddnodes.core.features.membership import Partition, end_shares, joined, merged
from oddnodes.core.graph.index import Graph
from oddnodes.core.patch.building import Patch
from oddnodes.core.types import Array, Floats, Nodes

# What is added up for each community and column.
TOTAL, COUNT, SQUARES = range(3)
ROUNDING = 1e-12  # of a mean square: what its subtraction can leave where all members are equal


class Cna(ContrastDetector):
    """Without labels, the score is the root mean square of |x(v) - x(u)| over v's community.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> from oddnodes.core.detectors.contract import all_nodes
    >>> from oddnodes.core.detectors.options import CnaOptions
    >>> from oddnodes.core.types import no_progress
    >>> graph = replace(toy_graph("ab cd"), features=np.c_[[1.0, 1, 3, 5]], feature_names=["age"])
    >>> _, features = Cna.fit(graph, CnaOptions(standardise=False), False, 0, no_progress)
    >>> features.predict(all_nodes(graph)).round(2).tolist()
    [0.0, 0.0, 1.41, 1.41]
    """

    group = "community"

    def tabulate(self, features: Any, knowns: list[Known], tables: Tables) -> Tables:
        share = end_shares(features.graph, features.community)
        communities = CommunityTables(features.community, share, features.sums)
        return replace(super().tabulate(features, knowns, tables), communities=communities)

    def _fitted_further(
        self, graph: Graph, vectors: Vectors, supervised: bool, seed: int
    ) -> VectorParameters:
        partition = Partition.fit(graph, seed) if self.options.communities == "leiden" else None
        return replace(self.parameters, partition=partition)

    def _features(self, graph: Graph, vectors: Vectors) -> "CommunityFeatures":
        partition = self.parameters.partition
        community = partition.predict(graph) if partition else components(graph)
        sums = self._sums(vectors, community, community.max() + 1)
        return CommunityFeatures(self, graph, vectors, community, sums)

    def _live_features(
        self, graph: Graph, tables: Tables, patch: Patch, own: Vectors, seen: Vectors
    ) -> "CommunityFeatures":
        """The stored sums, with the touched nodes' old values taken out and their new ones in."""
        assert tables.communities
        stored, space = patch.frozen(tables.communities.community, -1), self.parameters.space
        if self.parameters.partition:
            found = joined(patch.graph, stored, tables.communities.share)
        else:
            found = merged(patch.graph, stored)
        community = np.unique(found, return_inverse=True)[1].astype(np.int32)
        count, moved = community.max() + 1, patch.touched & (stored >= 0)
        sums = self._sums(
            Vectors(space, seen.values[patch.touched]), community[patch.touched], count
        )
        before = space.before_call(graph, tables.vectors, patch.stored[moved])
        old, first = np.unique(stored, return_index=True)
        old, renumbered = old[old >= 0], community[first[old >= 0]]
        for name, outdated in self._sums(before, community[moved], count).items():
            sums[name] -= outdated
            np.add.at(sums[name], renumbered, tables.communities.sums[name][old])
        features = CommunityFeatures(self, patch.graph, own, community, sums)
        in_touched = np.isin(community, community[patch.touched])
        features.changed = patch.beside(patch.touched) | (in_touched & ~patch.hub)
        return features

    def _sums(self, vectors: Vectors, community: Nodes, count: int) -> dict[str, Floats]:
        tables = {"values": vectors.values}
        if not self.parameters.on_values:
            tables["points"] = vectors.points
        sums = {name: np.zeros((count, 3, table.shape[1])) for name, table in tables.items()}
        for name, table in tables.items():
            _add_up(table, community, sums[name])
        return sums


class CommunityFeatures(ContrastFeatures):
    def __init__(
        self,
        detector: Cna,
        graph: Graph,
        vectors: Vectors,
        community: Nodes,
        sums: dict[str, Floats],
    ) -> None:
        super().__init__(detector, graph, vectors)
        self.community, self.sums = community, sums

    def group_sums(self, nodes: Nodes, raw: bool) -> tuple[Floats, Array]:
        sums = self.sums["values" if raw or self.parameters.on_values else "points"]
        return sums[self.community[nodes], TOTAL], sums[self.community[nodes], COUNT]

    def distances(self, nodes: Nodes) -> Floats:
        """The mean squared distance is that from the centre, plus the community's variance."""
        total, count, squares = self.sums["points"][self.community[nodes]].swapaxes(0, 1)
        apart = (self.vectors.points[nodes] - total / count) ** 2
        squared = apart + squares / count - (total / count) ** 2
        real = squared > ROUNDING * np.abs(squares) / count
        return shared_out(np.sqrt(np.sum(squared, axis=1, where=real)), apart * real)


@kernel
def _add_up(table: Array, community: Nodes, sums: Floats) -> None:
    for node, group in enumerate(community):
        row = table[node]
        total, count, squares = sums[group, TOTAL], sums[group, COUNT], sums[group, SQUARES]
        for column in range(len(row)):
            value = np.float64(row[column]) if row[column] == row[column] else 0.0
            total[column] += value
            count[column] += row[column] == row[column]
            squares[column] += value * value
