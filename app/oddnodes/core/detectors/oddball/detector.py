"""OddBall (Akoglu, McGlohon and Faloutsos, 2010): egonets that break the graph's power laws."""

from typing import Any, Self

import numpy as np

from oddnodes.core.detectors.contract import Detector, View, all_nodes
from oddnodes.core.detectors.gloda import HUB_ROWS
from oddnodes.core.detectors.oddball.egonets import (
    AXES,
    own_measures,
    weighed_by_distance,
)
from oddnodes.core.detectors.oddball.view import WORDING, EgonetView, plane
from oddnodes.core.detectors.vectors import frozen_vectors, learn_vectors, live_vectors
from oddnodes.core.features import laws
from oddnodes.core.graph.index import Graph
from oddnodes.core.learning.outliers import LocalOutliers
from oddnodes.core.patch.building import cut_patch
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.types import Floats, Nodes, Plain, Progress


class Oddball(Detector):
    @classmethod
    def fit(
        cls, graph: Graph, options: Any, supervised: bool, seed: int, progress: Progress
    ) -> tuple[Self, View]:
        state: Plain = {"by_distance": False}
        if options.feature_weights and graph.feature_names and not graph.weighted:
            vectors = learn_vectors(graph, options)
            state = {"by_distance": True, "vectors": vectors.state}
            graph = weighed_by_distance(graph, vectors)
        chosen = {
            "all": list(AXES) if graph.weighted else ["density"],
            "auto": ["weight" if graph.weighted else "density"],
        }.get(options.law, [options.law])
        state["measures"] = own_measures(graph, chosen, options.egonet == "incident")
        detector = cls(options, state)
        view = EgonetView(detector, graph, state["measures"])
        state["laws"] = {}
        for law in chosen:
            x, y = view.points(law, slice(None))
            learned = state["laws"][law] = laws.fit_line(x, y, options.line_fit)
            # Merged laws count weight in typical edges, which takes the currency out.
            in_money = len(chosen) > 1 and law != "density"
            learned["unit"] = (
                float(np.median(graph.weight[graph.weight > 0]))
                if in_money and graph.weight.any()
                else 1.0
            )
            if options.lof:
                learned["outliers"] = vars(LocalOutliers.fit(plane(x, y), seed))
                parts = view.parts(law, all_nodes(graph))
                learned["highest"] = [float(part.max()) or 1.0 for part in parts]
        return detector, view

    @property
    def names(self) -> list[str]:
        return [f"{law}_law" for law in self.state["laws"]]

    @property
    def titles(self) -> list[str]:
        return [f"{WORDING[law].up} of its egonet against the law" for law in self.state["laws"]]

    @property
    def relies_on(self) -> list[str]:
        amounts = list(self.state["laws"]) != ["density"] and not self.state["by_distance"]
        return ["directed"] * (self.options.egonet == "incident") + ["weighted"] * amounts

    def view(self, graph: Graph, progress: Progress) -> View:
        progress(0, "measuring egonets")
        if self.state["by_distance"]:
            graph = weighed_by_distance(graph, frozen_vectors(self.state["vectors"], graph))
        return EgonetView(self, graph, self._measures(graph))

    def live(self, graph: Graph, overlay: Overlay, ids: list[str]) -> tuple[View, Nodes]:
        wanted = ids
        if self.state["by_distance"] and overlay.features:
            # New features change the weight of the neighbours' edges too.
            wanted = (
                ids + cut_patch(graph, Overlay(features=overlay.features), []).graph.ids.tolist()
            )
        patch = cut_patch(graph, overlay, wanted, hub_rows=HUB_ROWS)
        cut = patch.graph
        if self.state["by_distance"]:
            cut = weighed_by_distance(cut, live_vectors(self.state["vectors"], patch))
        measures = patch.lay(self.state["measures"], self._measures(cut)[patch.fresh])
        return EgonetView(self, cut, measures), patch.asked[: len(ids)]

    def summary(self, view: View) -> Plain:
        assert isinstance(view, EgonetView)
        found = self.state["laws"]
        lines = {
            law: {key: found[law][key] for key in ("coefficient", "exponent")} for law in found
        }
        return {"laws": lines, "law_plots": {law: view.plot(law) for law in found}}

    def _measures(self, graph: Graph) -> Floats:
        return own_measures(graph, list(self.state["laws"]), self.options.egonet == "incident")
