"""OddBall (Akoglu, McGlohon and Faloutsos, 2010): egonets that break the graph's power laws."""

from typing import Any, NamedTuple, Self

import numpy as np

from app.core import outliers
from app.core.detectors.contract import Detector, Known, View, all_nodes
from app.core.detectors.gloda import HUB_ROWS
from app.core.detectors.oddball_egonets import (
    AXES,
    incident_measures,
    own_measures,
    weighed_by_distance,
)
from app.core.detectors.vectors import frozen_vectors, learn_vectors, live_vectors
from app.core.features import laws
from app.core.features.columns import Behind, Column
from app.core.features.evidence import counterparties
from app.core.features.wording import _number as number
from app.core.graph import Graph
from app.core.overlay import Overlay
from app.core.patch import cut_patch
from app.core.types import Array, Floats, Nodes, Plain, Progress

GRID = 80
NAMED = 10


class Wording(NamedTuple):
    across: str
    up: str
    says: str
    above: str
    below: str
    behind: Behind = "value"


WORDING = {
    "density": Wording(
        "members",
        "edges",
        "with {x} {across}, the edges around it number {y}",
        "near-clique",
        "near-star",
        "linked",
    ),
    "weight": Wording(
        "edges",
        "total weight",
        "the {x} edges around it carry {y}",
        "heavy vicinity",
        "light vicinity",
    ),
    "eigenvalue": Wording(
        "total weight",
        "largest eigenvalue",
        "of the {x} moved around it, about {y} is in one tie",
        "dominant pair",
        "even spread",
    ),
}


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
                learned["outliers"] = outliers.learn_outliers(_plane(x, y), seed)
                parts = view.parts(law, all_nodes(graph))
                learned["highest"] = [float(part.max()) or 1.0 for part in parts]
        return detector, view

    @property
    def names(self) -> list[str]:
        return [f"{law}_law" for law in self.state["laws"]]

    @property
    def titles(self) -> list[str]:
        return [f"{WORDING[law].up} of its egonet against the law" for law in self.state["laws"]]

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


class EgonetView(View):
    """A column is a law's observed value over its fitted one."""

    def __init__(self, detector: Oddball, graph: Graph, measures: Floats) -> None:
        self._graph, self._state, self._options = graph, detector.state, detector.options
        self._incident = self._options.egonet == "incident"
        self._measures = incident_measures(graph, measures) if self._incident else measures

    def points(self, law: str, nodes: Nodes | slice) -> tuple[Floats, Floats]:
        across, up = AXES[law]
        return self._measures[nodes, across], self._measures[nodes, up]

    def parts(self, law: str, nodes: Nodes) -> list[Floats]:
        """The distance from the line and, with `lof`, the outlier factor."""
        learned, (x, y) = self._state["laws"][law], self.points(law, nodes)
        parts = [laws.out_of_line(learned, x, y, learned["unit"])]
        if self._options.lof:
            factors = outliers.outlier_factors(learned["outliers"], _plane(x, y))
            parts.append(np.where((x > 0) & (y > 0), factors, 0))
        return parts

    def rows(self, nodes: Nodes, known: Known) -> Array:
        return np.exp(self._residuals(nodes).clip(-laws.LARGEST_LOG, laws.LARGEST_LOG))

    def oddness(self, nodes: Nodes) -> Floats:
        return self._merged(self._by_law(nodes), self._residuals(nodes))

    def extras(self, nodes: Nodes) -> dict[str, Array]:
        used, scores, residuals = (
            list(self._state["laws"]),
            self._by_law(nodes),
            self._residuals(nodes),
        )
        shares = self._merged(scores, residuals)
        leading = shares.argmax(axis=1)
        side = (residuals[np.arange(len(nodes)), leading] > 0).astype(np.intp)
        patterns = np.array([(WORDING[law].below, WORDING[law].above) for law in used], "S")
        pattern = np.where(shares.max(axis=1) > 1e-9, patterns[leading, side], b"")
        return {"pattern": pattern} | {
            f"laws.{law}": scores[:, at].copy() for at, law in enumerate(used)
        }

    def describe(
        self, node: int, column: int, value: float, typical: float, known: Known
    ) -> tuple[str, list[str]]:
        law = list(self._state["laws"])[column]
        words, (x, y) = WORDING[law], self._measures[node, list(AXES[law])]
        found = words.says.format(x=number(x), y=number(y), across=self._across(law))
        pattern = words.above if value > 1 else words.below
        text = f"{pattern}: {found}; typical is {number(y / value)}"
        behind = Column(law, law, behind=words.behind if value > 1 else "value")
        return text, counterparties(self._graph, behind, node)

    def plot(self, law: str) -> Plain:
        """Points for a log-log plot, one in each cell of a grid, and the law's top outliers."""
        x, y = self.points(law, slice(None))
        nodes = np.flatnonzero((x > 0) & (y > 0)).astype(np.int32)
        plot: Plain = {"x_label": self._across(law), "y_label": WORDING[law].up}
        shown = top = nodes
        if len(nodes):
            plane = _plane(x[nodes], y[nodes])
            cells = ((plane - plane.min(0)) / (np.ptp(plane, 0) + 1e-9) * GRID).astype(np.int64)
            holder = np.full(GRID * GRID, -1)
            holder[cells @ [GRID, 1]] = nodes
            shown = holder[holder >= 0]
            scores = self.parts(law, nodes)[0]
            top = nodes[np.argsort(-scores, kind="stable")[:NAMED]]
        named = [
            {"node": self._graph.ids[at], "x": x.item(at), "y": y.item(at)} for at in top.tolist()
        ]
        return plot | {"x": x[shown].tolist(), "y": y[shown].tolist(), "outliers": named}

    def _across(self, law: str) -> str:
        return "neighbours" if law == "density" and not self._incident else WORDING[law].across

    def _residuals(self, nodes: Nodes) -> Floats:
        lines = self._state["laws"].items()
        return np.column_stack(
            [laws.residuals(line, *self.points(law, nodes)) for law, line in lines]
        )

    def _by_law(self, nodes: Nodes) -> Floats:
        return np.column_stack(
            [
                sum(map(np.divide, self.parts(law, nodes), learned.get("highest", [1])))
                for law, learned in self._state["laws"].items()
            ]
        )

    def _merged(self, scores: Floats, residuals: Floats) -> Floats:
        return scores if scores.shape[1] == 1 else np.log1p(scores)


def _plane(x: Floats, y: Floats) -> Floats:
    points = np.column_stack([x, y])
    return np.log(np.where(points > 0, points, 1))
