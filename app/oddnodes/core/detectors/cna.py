"""CNA: a node's features, against those of its community. Sums keep it linear in the nodes."""

import numpy as np

from oddnodes.core.algorithms.communities import components, leiden, modularity
from oddnodes.core.algorithms.egonets import neighbour_counts
from oddnodes.core.compiled import kernel
from oddnodes.core.detectors.contract import View, shared_out
from oddnodes.core.detectors.contrast import ContrastDetector, ContrastView
from oddnodes.core.detectors.vectors import Vectors, stored_vectors
from oddnodes.core.features.evidence import counterparties
from oddnodes.core.features.membership import joined, merged
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.matching import carried_over
from oddnodes.core.patch.building import Patch
from oddnodes.core.types import Array, Floats, Nodes, Plain

# What is added up for each community and column.
TOTAL, COUNT, SQUARES = range(3)
# A later graph keeps the fitted communities while they hold this share of its nodes and of their
# modularity. Finding them anew would shift every node's score by chance.
STILL_TRUE = 0.75


class Cna(ContrastDetector):
    group = "community"

    def learn(self, graph: Graph, vectors: Vectors, seed: int) -> View:
        community, degree = self._found(graph, seed), neighbour_counts(graph)
        self.state |= {
            "ids": graph.to_plain()["ids"],
            "seed": seed,
            "community": community,
            "share": np.bincount(community, degree) / max(degree.sum(), 1),
            "modularity": modularity(graph, community),
            "sums": self._sums(vectors, community, community.max() + 1),
        }
        return CommunityView(self, graph, vectors, community, self.state["sums"])

    def see(self, graph: Graph, vectors: Vectors) -> View:
        community = self._kept(graph) if self.options.communities == "leiden" else None
        if community is None:
            community = self._found(graph, self.state["seed"])
        sums = self._sums(vectors, community, community.max() + 1)
        return CommunityView(self, graph, vectors, community, sums)

    def see_patch(self, fitted: Graph, patch: Patch, vectors: Vectors) -> View:
        """The stored sums, with the touched nodes' old values taken out and their new ones in."""
        stored = patch.frozen(self.state["community"], -1)
        if self.options.communities == "leiden":
            found = joined(patch.graph, stored, self.state["share"])
        else:
            found = merged(patch.graph, stored)
        community = np.unique(found, return_inverse=True)[1].astype(np.int32)
        count, changed = community.max() + 1, patch.touched & (stored >= 0)
        touched = Vectors(vectors.state, vectors.values[patch.touched])
        sums = self._sums(touched, community[patch.touched], count)
        before = stored_vectors(vectors.state, fitted, patch.stored[changed])
        old, first = np.unique(stored, return_index=True)
        for name, outdated in self._sums(before, community[changed], count).items():
            sums[name] -= outdated
            np.add.at(
                sums[name], community[first[old >= 0]], self.state["sums"][name][old[old >= 0]]
            )
        return CommunityView(self, patch.graph, vectors, community, sums)

    def _kept(self, graph: Graph) -> Nodes | None:
        state = self.state
        kept = carried_over(state["community"], state["ids"], graph.ids)
        if np.mean(kept >= 0) < STILL_TRUE:
            return None
        kept = joined(graph, kept, state["share"])
        lost = state["modularity"] - modularity(graph, kept)
        return kept if lost <= (1 - STILL_TRUE) * abs(state["modularity"]) else None

    def _sums(self, vectors: Vectors, community: Nodes, count: int) -> Plain:
        tables = {"values": vectors.values}
        if not self.state["on_values"]:
            tables["points"] = vectors.points
        sums = {name: np.zeros((count, 3, table.shape[1])) for name, table in tables.items()}
        for name, table in tables.items():
            _add_up(table, community, sums[name])
        return sums

    def _found(self, graph: Graph, seed: int) -> Nodes:
        return leiden(graph, seed) if self.options.communities == "leiden" else components(graph)


class CommunityView(ContrastView):
    def __init__(
        self, detector: Cna, graph: Graph, vectors: Vectors, community: Nodes, sums: Plain
    ) -> None:
        super().__init__(detector, graph, vectors)
        self._community, self._sums = community, sums

    def group_sums(self, table: Array, nodes: Nodes) -> tuple[Floats, Array]:
        sums = self._sums["values" if table is self.vectors.values else "points"]
        return sums[self._community[nodes], TOTAL], sums[self._community[nodes], COUNT]

    def distances(self, nodes: Nodes) -> Floats:
        """The mean squared distance is that from the centre, plus the community's variance."""
        total, count, squares = self._sums["points"][self._community[nodes]].swapaxes(0, 1)
        apart = (self.vectors.points[nodes] - total / count) ** 2
        variance = (squares / count - (total / count) ** 2).clip(0)
        return shared_out(np.sqrt((apart + variance).sum(axis=1)), apart)

    def behind_difference(self, node: int, column: int) -> list[str]:
        recipe = self.vectors.state["recipe"]
        return counterparties(self.graph, self.detector.columns[column], node, recipe)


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
