"""Fusion's rows for the nodes of one live call: fresh near the overlay, stored further away."""

from functools import cached_property

import numpy as np

from oddnodes.core.algorithms.rings import RingSearch
from oddnodes.core.detectors.contract import Known, all_nodes
from oddnodes.core.detectors.fitted import FusionParameters, FusionTables
from oddnodes.core.detectors.fusion.columns import FusionColumns
from oddnodes.core.detectors.fusion.features import FusionFeatures
from oddnodes.core.detectors.fusion.own import named, own_rows
from oddnodes.core.features import labels, position
from oddnodes.core.features.labels import Tally
from oddnodes.core.features.membership import joined
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.patch.building import Patch, cut_patch
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.types import Array, Floats, Nodes

HUB_ROWS = 500


class LiveFeatures(FusionFeatures):
    """Right for the patch's asked nodes only."""

    def __init__(
        self,
        parameters: FusionParameters,
        columns: FusionColumns,
        graph: Graph,
        tables: FusionTables,
        overlay: Overlay,
        ids: list[str],
    ) -> None:
        self.parameters, self.columns, self._tables = parameters, columns, tables
        paths = "motifs" in parameters.local.groups
        self.patch = patch = cut_patch(graph, overlay, ids, hub_rows=HUB_ROWS, paths=paths)
        fresh = self._fresh_rows(patch)
        own = patch.lay(tables.own, fresh)
        if (hubs := patch.hub & patch.touched).any():
            # What a hub shows must not take in its pairs with nodes that were only asked for.
            alone = patch
            if not patch.touched[patch.fresh].all():
                alone = cut_patch(graph, overlay, [], hub_rows=HUB_ROWS, paths=paths)
            partial = (fresh if alone is patch else self._fresh_rows(alone))[alone.hub[alone.fresh]]
            # Part of its transfers is enough to show a new record, such as a larger fan-in.
            grows = [column.grows for column in columns.own]
            own[hubs] = np.where(grows, np.fmax(own[hubs], partial), own[hubs])
        if parameters.position:
            self._move_centralities(own)
        super().__init__(parameters, columns, patch.graph, own, None)

        # Rings are searched in the stored graph, where new nodes take numbers past its last.
        self._number = np.where(
            patch.stored < 0, graph.node_count + all_nodes(patch.graph), patch.stored
        ).astype(np.int64)
        near, far = (self._number[ends.ravel()] for ends in (patch.edges, patch.edges[:, ::-1]))
        order = near.argsort()
        self._search = RingSearch(graph, near[order], far[order])
        self._label_rows: dict[tuple[int, bytes], Floats] = {}

    def reached(self, nodes: Nodes) -> Array:
        patch = self.patch
        reached = (patch.touched | patch.beside(patch.touched))[nodes]
        if self.parameters.labels and not reached.all():
            reached |= self._search.meets_extra_links(self._number[nodes]) & ~patch.hub[nodes]
        return reached

    def label_free_rows(self, nodes: Nodes) -> Array:
        asked, rows = self._asked_rows
        return rows[asked.searchsorted(nodes)]

    def label_rows(self, nodes: Nodes, known: Known) -> Floats:
        key = known.number, nodes.tobytes()  # a call with reasons asks twice
        if key not in self._label_rows:
            rows, hubs = super().label_rows(nodes, known), self.patch.hub[nodes]
            rows[hubs] = self._tables.hub_labels[known.number, self._hub_places(nodes[hubs])]
            self._label_rows[key] = rows
        return self._label_rows[key]

    @cached_property
    def shared(self) -> Array:
        touched = self.patch.touched[:, None]
        return self._shared_part(np.where(touched, self.own, self.patch.frozen(self._tables.own)))

    @cached_property
    def means(self) -> Array:
        return self.patch.lay(self._tables.means, self._fresh_means, self.patch.touched)

    @cached_property
    def _fresh_means(self) -> Array:
        return self._means(self.patch.fresh)

    def _own_means(self, nodes: Nodes) -> Array:
        return self._fresh_means[self.patch.fresh.searchsorted(nodes)]

    @cached_property
    def _asked_rows(self) -> tuple[Nodes, Array]:
        asked = np.unique(self.patch.asked)
        rows, hubs = super().label_free_rows(asked), self.patch.hub[asked]
        if self.parameters.summaries and hubs.any():
            stored = self._tables.hub_summaries[self._hub_places(asked[hubs])]
            rows[hubs, self.columns.summaries] = stored
        return asked, rows

    def _count_labels(self, known: Known) -> Tally:
        seen = labels.tally(self.graph, self.patch.frozen(known.labels, UNLABELLED))
        counts = self.patch.lay(self._tables.tallies[known.number], seen.counts[self.patch.fresh])
        return Tally(seen.labels, counts)

    def _ring_counts(self, nodes: Nodes, ring_labels: Array) -> Floats:
        return self._search.count(self._number[nodes], ring_labels)

    def _hub_places(self, nodes: Nodes) -> Array:
        return self._tables.hubs.searchsorted(self.patch.stored[nodes])

    def _fresh_rows(self, patch: Patch) -> Array:
        """With the centralities still as they were stored."""
        values = {}
        if communities := self._tables.communities:
            community = joined(
                patch.graph, patch.frozen(communities.community, -1), communities.share
            )
            values = position.surroundings(patch.graph, self.parameters.laws, community)
            for name in position.CENTRALITIES:
                values[name] = patch.frozen(self._tables.own[:, self.columns.place[name]])
        return own_rows(self.parameters, self.columns, patch.graph, patch.fresh, values)

    def _move_centralities(self, own: Array) -> None:
        patch, place = self.patch, self.columns.place
        moving = patch.stored < 0
        moving[patch.edges] = True
        values = named(self.columns, own)
        nodes = np.flatnonzero(moving & ~patch.hub).astype(np.int32)
        for name, updated in position.updated_centralities(patch.graph, values, nodes).items():
            own[:, place[name]] = updated
