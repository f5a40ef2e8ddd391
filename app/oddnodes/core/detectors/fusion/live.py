"""Fusion's rows for the nodes of one live call: fresh near the overlay, stored further away."""

import numpy as np

from oddnodes.core.detectors.contract import Known
from oddnodes.core.detectors.fusion.layout import Layout
from oddnodes.core.detectors.fusion.oddness import Oddness
from oddnodes.core.detectors.fusion.stories import Stories
from oddnodes.core.detectors.fusion.view import FusionView
from oddnodes.core.features import reach, standing
from oddnodes.core.features.local import local_features
from oddnodes.core.features.membership import joined
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.patch.building import Patch
from oddnodes.core.types import Array, Floats, Nodes, Plain


class PatchView(FusionView):
    """Right for the patch's asked nodes only."""

    def __init__(
        self, layout: Layout, fitted: Graph, patch: Patch, state: Plain, telling: Oddness | Stories
    ) -> None:
        self._patch, self._state = patch, state
        super().__init__(layout, patch.graph, _own_columns(layout, patch, state), telling)
        self._asked = np.unique(patch.asked)
        self._blind = super().blind_rows(self._asked)
        self._label_rows: dict[tuple[int, bytes], Floats] = {}
        hubs = patch.hub[self._asked]
        if layout.spreads and hubs.any():
            spread = state["hub_spreads"][self._hub_places(self._asked[hubs])]
            self._blind[hubs, layout.first_spread : layout.first_label] = spread

        # Rings are searched in the stored graph, where new nodes take numbers past its last.
        new = fitted.node_count + np.arange(len(patch.stored))
        self._number = np.where(patch.stored < 0, new, patch.stored)
        near, far = (self._number[ends.ravel()] for ends in (patch.edges, patch.edges[:, ::-1]))
        order = near.argsort()
        self._search = reach.Search(fitted, near[order], far[order])

    def label_rows(self, nodes: Nodes, known: Known) -> Floats:
        key = known.number, nodes.tobytes()  # a call with reasons asks twice
        if key not in self._label_rows:
            rows, hubs = super().label_rows(nodes, known), self._patch.hub[nodes]
            rows[hubs] = self._state["hub_reach"][known.number, self._hub_places(nodes[hubs])]
            self._label_rows[key] = rows
        return self._label_rows[key]

    def blind_rows(self, nodes: Nodes) -> Array:
        return self._blind[self._asked.searchsorted(nodes)]

    def _all_means(self) -> Array:
        if not self.layout.spreads:
            return self.shared
        return self._patch.lay(self._state["means"], self._means(self._patch.fresh))

    def _tally(self, known: Known) -> tuple[Array, Nodes]:
        labels = self._patch.frozen(known.labels, UNLABELLED)
        counts = reach.tally(self.graph, labels)[self._patch.fresh]
        return labels, self._patch.lay(self._state["tallies"][known.number], counts)

    def _rings(self, nodes: Nodes, known: Known) -> Floats:
        return reach.rings(self._search, self._number[nodes], np.asarray(known.labels))

    def _hub_places(self, nodes: Nodes) -> Array:
        return self._state["hubs"].searchsorted(self._patch.stored[nodes])


def _own_columns(layout: Layout, patch: Patch, state: Plain) -> Array:
    stored = state["own"]
    graph, fresh, local = patch.graph, patch.fresh, len(layout.local)
    wide = slice(local, local + len(standing.GRAPH_WIDE))
    values = np.empty((len(fresh), len(layout.own)), np.float32)
    local_features(graph, layout.recipe, fresh, values[:, :local])
    if layout.structure:
        community = joined(graph, patch.frozen(state["community"], -1), state["community_share"])
        parts = [
            patch.frozen(stored[:, wide]),
            standing.belonging(graph, community),
            standing.around(graph, layout.laws, layout.directed),
        ]
        values[:, local:] = np.hstack([part[fresh] for part in parts])
    own = patch.lay(stored, values)

    if (hubs := patch.hub[fresh]).any():
        # Part of a hub's transfers is enough to show a new record, such as a larger fan-in.
        grows = np.array([column.grows for column in layout.own])
        kept = own[fresh[hubs]]
        own[fresh[hubs]] = np.where(grows, np.fmax(kept, values[hubs]), kept)
    if layout.structure:
        changed = np.setdiff1d(patch.edges, fresh[hubs])
        changed = np.union1d(changed, np.flatnonzero(patch.stored < 0)).astype(np.int32)
        payees = own[:, standing.PAYEES if layout.directed else 0]
        own[:, wide] = standing.moved(graph, own[:, wide], own[:, 0], payees, changed)
    return own
