"""Fusion: everything that the graph says about a node, in one model."""

from functools import cached_property

import numpy as np

from oddnodes.core.algorithms.communities import leiden
from oddnodes.core.detectors.contract import Detector, Known, View
from oddnodes.core.detectors.fusion.layout import Layout
from oddnodes.core.detectors.fusion.live import PatchView
from oddnodes.core.detectors.fusion.oddness import Oddness, learn_oddness
from oddnodes.core.detectors.fusion.options import FusionOptions
from oddnodes.core.detectors.fusion.stories import Stories
from oddnodes.core.detectors.fusion.view import FusionView
from oddnodes.core.features import standing
from oddnodes.core.features.local import fit_recipe, local_features
from oddnodes.core.features.uploaded import attribute_rows, learn_attributes
from oddnodes.core.graph.index import Graph
from oddnodes.core.learning.settings import Boosting
from oddnodes.core.patch.building import cut_patch
from oddnodes.core.patch.cutting import has_more_rows
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.types import Array, Nodes, Plain, Progress

HUB_ROWS = 500
JOURNEY = 16.0  # the number of trees times the learning rate
NEED_LABELS = ("neighbourhood", "labels")


class Fusion(Detector):
    @classmethod
    def fit(
        cls, graph: Graph, options: FusionOptions, supervised: bool, seed: int, progress: Progress
    ) -> tuple["Fusion", View]:
        groups = [name for name in options.feature_groups if supervised or name not in NEED_LABELS]
        state: Plain = {
            "groups": groups,
            "recipe": fit_recipe(graph, groups),
            "attributes": learn_attributes(graph),
            "laws": standing.learn_laws(graph) if "structure" in groups else {},
            "illicit": int(np.count_nonzero(graph.labels == 1)),
            "oddness": None,
            "seed": seed,
        }
        detector = cls(options, state)
        layout = detector.layout
        state["own"] = own = detector._own_columns(graph, progress)
        if layout.structure:
            state["community"] = community = leiden(graph, seed)
            state["community_share"] = np.bincount(community, own[:, 0]) / max(own[:, 0].sum(), 1)
        if not supervised:
            state["oddness"] = learn_oddness(layout, graph, own)
        view = FusionView(layout, graph, own, detector._telling)
        if layout.spreads:
            state["means"] = view.means
        return detector, view

    def remember(self, view: View, knowns: list[Known]) -> None:
        """Live calls read no hub's whole neighbourhood, so what it gives is kept here."""
        assert isinstance(view, FusionView)
        layout, nodes = self.layout, np.arange(view.graph.node_count)
        busy = has_more_rows(view.graph, nodes, np.full(len(nodes), HUB_ROWS))
        self.state["hubs"] = hubs = nodes[busy].astype(np.int32)
        self.state["hub_spreads"] = view.blind_rows(hubs)[
            :, layout.first_spread : layout.first_label
        ]
        if layout.labelled:
            self.state["hub_reach"] = np.stack([view.label_rows(hubs, known) for known in knowns])
            self.state["tallies"] = np.stack([view.seen(known)[1] for known in knowns])

    def view(self, graph: Graph, progress: Progress) -> View:
        attribute_rows(self.layout.attributes, graph, slice(0))  # refuses before the long work
        return FusionView(self.layout, graph, self._own_columns(graph, progress), self._telling)

    def live(self, graph: Graph, overlay: Overlay, ids: list[str]) -> tuple[View, Nodes]:
        paths = "motifs" in self.layout.recipe["groups"]
        patch = cut_patch(graph, overlay, ids, hub_rows=HUB_ROWS, paths=paths)
        return PatchView(self.layout, graph, patch, self.state, self._telling), patch.asked

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.state)

    @cached_property
    def names(self) -> list[str]:
        return [column.code for column in self.layout.columns]

    @cached_property
    def titles(self) -> list[str]:
        return [column.name for column in self.layout.columns]

    @property
    def label_columns(self) -> list[int]:
        return list(range(self.layout.first_label, len(self.layout.columns)))

    @property
    def boosting(self) -> Boosting:
        """Few illicit examples support only small trees."""
        return Boosting(
            trees=self.options.trees,
            learning_rate=min(0.2, JOURNEY / self.options.trees),
            leaves=int(np.clip(self.state["illicit"] ** 0.5 / 2.5, 8, 63)),
            column_share=0.15,
            row_share=1.0,
            smallest_leaf=30,
            l2=10.0,
            patience=max(10, self.options.trees // 8),
        )

    @cached_property
    def _telling(self) -> Oddness | Stories:
        return Oddness(self.state["oddness"]) if self.state["oddness"] else Stories(self.layout)

    def _own_columns(self, graph: Graph, progress: Progress) -> Array:
        layout, local = self.layout, len(self.layout.local)
        own = np.empty((graph.node_count, len(layout.own)), np.float32)
        if layout.structure:
            progress(0.1, "measuring structure")
            wide = standing.graph_wide(graph)
            belonging = standing.belonging(graph, leiden(graph, self.state["seed"]))
            around = standing.around(graph, layout.laws, layout.directed)
            np.concatenate([wide, belonging, around], axis=1, out=own[:, local:])
        progress(0.5, "measuring flows")
        local_features(graph, layout.recipe, out=own[:, :local])
        progress(0.8, "summarising neighbours")
        return own
