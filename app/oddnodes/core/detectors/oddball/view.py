"""OddBall's scores, patterns, reasons and plots, from a table of egonet measures."""

from typing import NamedTuple

import numpy as np

from oddnodes.core.detectors.contract import Detector, Known, View
from oddnodes.core.detectors.oddball.egonets import (
    AXES,
    incident_measures,
)
from oddnodes.core.features import laws
from oddnodes.core.features.columns import Behind, Column
from oddnodes.core.features.evidence import counterparties
from oddnodes.core.features.wording import number
from oddnodes.core.graph.index import Graph
from oddnodes.core.learning.outliers import LocalOutliers
from oddnodes.core.types import Array, Floats, Nodes, Plain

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


class EgonetView(View):
    """A column is a law's observed value over its fitted one."""

    def __init__(self, detector: Detector, graph: Graph, measures: Floats) -> None:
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
            factors = LocalOutliers(**learned["outliers"]).factors(plane(x, y))
            parts.append(np.where((x > 0) & (y > 0), factors, 0))
        return parts

    def rows(self, nodes: Nodes, known: Known) -> Array:
        return np.exp(self._residuals(nodes).clip(-laws.LARGEST_LOG, laws.LARGEST_LOG))

    def oddness(self, nodes: Nodes) -> Floats:
        return _merged(self._by_law(nodes))

    def extras(self, nodes: Nodes) -> dict[str, Array]:
        used, scores, residuals = (
            list(self._state["laws"]),
            self._by_law(nodes),
            self._residuals(nodes),
        )
        leading = scores.argmax(axis=1)
        side = (residuals[np.arange(len(nodes)), leading] > 0).astype(np.intp)
        patterns = np.array([(WORDING[law].below, WORDING[law].above) for law in used], "S")
        pattern = np.where(scores.max(axis=1) > 1e-9, patterns[leading, side], b"")
        return {"pattern": pattern} | {
            f"laws.{law}": scores[:, at].copy() for at, law in enumerate(used)
        }

    def compared(self, node: int, column: int, value: float, typical: float) -> tuple[float, float]:
        observed = self._measures.item(node, AXES[list(self._state["laws"])[column]][1])
        return observed, observed / value

    def describe(
        self, node: int, column: int, value: float, typical: float, known: Known
    ) -> tuple[str, list[str]]:
        law = list(self._state["laws"])[column]
        words, (x, y) = WORDING[law], self._measures[node, list(AXES[law])]
        found = words.says.format(x=number(x), y=number(y), across=self._across(law))
        pattern = words.above if value > typical else words.below
        text = f"{pattern}: {found}; typical is {number(typical)}"
        behind = Column(law, law, behind=words.behind if value > typical else "value")
        return text, counterparties(self._graph, behind, node)

    def plot(self, law: str) -> Plain:
        """Points for a log-log plot, one in each cell of a grid, and the law's top outliers."""
        x, y = self.points(law, slice(None))
        nodes = np.flatnonzero((x > 0) & (y > 0)).astype(np.int32)
        plot: Plain = {"x_label": self._across(law), "y_label": WORDING[law].up}
        shown = top = nodes
        if len(nodes):
            logs = plane(x[nodes], y[nodes])
            cells = ((logs - logs.min(0)) / (np.ptp(logs, 0) + 1e-9) * GRID).astype(np.int64)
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


def _merged(scores: Floats) -> Floats:
    """The laws' scores differ by orders of magnitude, so their logarithms are added."""
    return scores if scores.shape[1] == 1 else np.log1p(scores)


def plane(x: Floats, y: Floats) -> Floats:
    points = np.column_stack([x, y])
    return np.log(np.where(points > 0, points, 1))
