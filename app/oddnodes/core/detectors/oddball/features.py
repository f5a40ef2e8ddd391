"""OddBall's scores, patterns and plots, from the measures of each egonet."""

from typing import NamedTuple

import numpy as np

from oddnodes.core.detectors.contract import Features, Known
from oddnodes.core.detectors.fitted import LawPlot, NamedPoint, OddballLaw
from oddnodes.core.features.laws import AXES, LARGEST_LOG
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Nodes

GRID = 80
NAMED = 10


class Wording(NamedTuple):
    across: str
    up: str
    above: str
    below: str


WORDING = {
    "density": Wording("members", "edges", "near-clique", "near-star"),
    "weight": Wording("edges", "total weight", "heavy vicinity", "light vicinity"),
    "eigenvalue": Wording("total weight", "largest eigenvalue", "dominant pair", "even spread"),
}


class EgonetFeatures(Features):
    """A column is a law's observed value over its fitted one."""

    changed: Array  # in a live call, the mask of the nodes that it reaches

    def __init__(
        self,
        laws: dict[str, OddballLaw],
        graph: Graph,
        induced: dict[str, Floats],
        measures: dict[str, Floats],
    ) -> None:
        self.laws, self.graph, self.induced, self.measures = laws, graph, induced, measures

    def points(self, law: str, nodes: Nodes | slice) -> tuple[Floats, Floats]:
        across, up = AXES[law]
        return self.measures[across][nodes], self.measures[up][nodes]

    def rows(self, nodes: Nodes, known: Known) -> Array:
        return np.exp(self._residuals(nodes).clip(-LARGEST_LOG, LARGEST_LOG))

    def contributions(self, nodes: Nodes) -> Floats:
        """The laws' scores differ by orders of magnitude, so their logarithms are added."""
        scores = self._by_law(nodes)
        return scores if len(self.laws) == 1 else np.log1p(scores)

    def reached(self, nodes: Nodes) -> Array:
        return self.changed[nodes]

    def extras(self, nodes: Nodes) -> dict[str, Array]:
        scores = self._by_law(nodes)
        leading = scores.argmax(axis=1)
        side = (self._residuals(nodes)[np.arange(len(nodes)), leading] > 0).astype(np.intp)
        patterns = np.array([(WORDING[law].below, WORDING[law].above) for law in self.laws], "S")
        pattern = np.where(scores.max(axis=1) > 1e-9, patterns[leading, side], b"")
        by_law = {f"laws.{law}": scores[:, at].copy() for at, law in enumerate(self.laws)}
        return {"pattern": pattern} | by_law

    def plot(self, law: str, incident: bool) -> LawPlot:
        """Points for a log-log plot, one in each cell of a grid, and the law's top outliers."""
        x, y = self.points(law, slice(None))
        shown = top = nodes = np.flatnonzero((x > 0) & (y > 0))
        if len(nodes):
            logs = plane(x[nodes], y[nodes])
            cells = ((logs - logs.min(0)) / (np.ptp(logs, 0) + 1e-9) * GRID).astype(np.int64)
            holder = np.full(GRID * GRID, -1)
            holder[cells @ [GRID, 1]] = nodes
            shown = holder[holder >= 0]
            scores = self.laws[law].line.out_of_line(x[nodes], y[nodes], self.laws[law].unit)
            top = nodes[np.argsort(-scores, kind="stable")[:NAMED]]
        named = [NamedPoint(self.graph.ids[at], x.item(at), y.item(at)) for at in top.tolist()]
        across = "neighbours" if law == "density" and not incident else WORDING[law].across
        return LawPlot(across, WORDING[law].up, x[shown].tolist(), y[shown].tolist(), named)

    def _residuals(self, nodes: Nodes) -> Floats:
        return np.column_stack(
            [law.line.residuals(*self.points(name, nodes)) for name, law in self.laws.items()]
        )

    def _by_law(self, nodes: Nodes) -> Floats:
        scores = []
        for name, law in self.laws.items():
            x, y = self.points(name, nodes)
            distance = law.line.out_of_line(x, y, law.unit) / law.largest_distance
            scores.append(distance + outlier_factors(law, x, y) / law.largest_factor)
        return np.column_stack(scores)


def outlier_factors(law: OddballLaw, x: Floats, y: Floats) -> Floats:
    if law.outliers is None:
        return np.zeros(len(x))
    return np.where((x > 0) & (y > 0), law.outliers.factors(plane(x, y)), 0)


def plane(x: Floats, y: Floats) -> Floats:
    points = np.column_stack([x, y])
    return np.log(np.where(points > 0, points, 1))
