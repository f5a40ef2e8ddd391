"""CNA: a node's features, against those of its community. Sums keep it linear in the nodes."""

import numpy as np

from app.core.compiled import kernel
from app.core.detectors.contract import View, shared_out
from app.core.detectors.contrast import ContrastDetector, ContrastView
from app.core.detectors.vectors import Vectors
from app.core.features.communities import components, leiden, modularity
from app.core.features.egonets import neighbour_counts
from app.core.features.evidence import counterparties
from app.core.features.membership import joined, merged
from app.core.graph import Graph
from app.core.matching import carried_over
from app.core.patch import Patch
from app.core.types import Array, Floats, Nodes, Plain

# The layers of a table's sums, each communities x columns.
TOTAL, COUNT, SQUARES = range(3)
# A later graph keeps the fitted communities while they hold this share of its nodes and of their
# modularity. Finding them anew would shift every node's score by chance.
STILL_TRUE = 0.75


class Cna(ContrastDetector):
    group = "community"

    def learn(self, graph: Graph, vectors: Vectors, seed: int) -> View:
        community = self._found(graph, seed)
        view = CommunityView(self, graph, vectors, community)
        degree = neighbour_counts(graph)
        self.state |= {
            "ids": graph.to_plain()["ids"],
            "seed": seed,
            "community": community,
            "share": np.bincount(community, degree) / max(degree.sum(), 1),
            "modularity": modularity(graph, community),
            "sums": view.sums,
        }
        return view

    def see(self, graph: Graph, vectors: Vectors) -> View:
        state = self.state
        if self.options.communities == "leiden":
            kept = carried_over(state["community"], state["ids"], graph.ids)
            if np.mean(kept >= 0) >= STILL_TRUE:
                kept = joined(graph, kept, state["share"])
                if modularity(graph, kept) >= state["modularity"] - (1 - STILL_TRUE) * abs(
                    state["modularity"]
                ):
                    return CommunityView(self, graph, vectors, kept)
        return CommunityView(self, graph, vectors, self._found(graph, state["seed"]))

    def see_patch(self, patch: Patch, vectors: Vectors) -> View:
        """The stored sums, with the new nodes added."""
        stored = patch.frozen(self.state["community"], -1)
        if self.options.communities == "leiden":
            found = joined(patch.graph, stored, self.state["share"])
        else:
            found = merged(patch.graph, stored)
        community = np.unique(found, return_inverse=True)[1].astype(np.int32)
        view = CommunityView(self, patch.graph, vectors, community, counted=stored < 0)
        old, first = np.unique(stored, return_index=True)
        for name, sums in view.sums.items():
            before = self.state["sums"][name][:, old[old >= 0]]
            np.add.at(sums.swapaxes(0, 1), community[first[old >= 0]], before.swapaxes(0, 1))
        return view

    def _found(self, graph: Graph, seed: int) -> Nodes:
        return leiden(graph, seed) if self.options.communities == "leiden" else components(graph)


class CommunityView(ContrastView):
    def __init__(
        self,
        detector: Cna,
        graph: Graph,
        vectors: Vectors,
        community: Nodes,
        counted: Array | slice = slice(None),
    ) -> None:
        super().__init__(detector, graph, vectors)
        self._community = community
        tables = {"values": vectors.values}
        if not self.state["on_values"]:
            tables["points"] = vectors.points
        self.sums: Plain = {}
        for name, table in tables.items():
            self.sums[name] = np.zeros((3, community.max() + 1, table.shape[1]))
            _add_up(table[counted], community[counted], self.sums[name])

    def group_sums(self, table: Array, nodes: Nodes) -> tuple[Floats, Array]:
        sums = self.sums["values" if table is self.vectors.values else "points"]
        return sums[TOTAL, self._community[nodes]], sums[COUNT, self._community[nodes]]

    def distances(self, nodes: Nodes) -> Floats:
        """The mean squared distance is that from the centre, plus the community's variance."""
        total, count, squares = self.sums["points"][:, self._community[nodes]]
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
        total, count, squares = sums[TOTAL, group], sums[COUNT, group], sums[SQUARES, group]
        for column in range(len(row)):
            value = row[column] if row[column] == row[column] else 0.0
            total[column] += value
            count[column] += row[column] == row[column]
            squares[column] += value * value
