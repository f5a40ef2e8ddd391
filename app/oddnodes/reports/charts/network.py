"""Two snapshots on one layout. The macro `snapshots` in charts.html draws them."""

from typing import NamedTuple

import numpy as np

from oddnodes.core.change.pictures import Drawing
from oddnodes.core.types import Array, Floats
from oddnodes.reports.charts.plot import HALF_WIDTH, colour
from oddnodes.reports.wording import words

_MARGIN = 32
_HEAD = 7
_PULL = 0.25
_ROOMY = 100  # nodes


class Circle(NamedTuple):
    node: str
    rank: int | None
    style: str
    x: float
    y: float
    radius: float


class Arrow(NamedTuple):
    path: str
    head: str
    thickness: float


class Panel(NamedTuple):
    edges: str
    arrows: list[Arrow]
    circles: list[Circle]


class Network:
    size = HALF_WIDTH

    def __init__(self, snapshots: Drawing, by_planted_type: bool) -> None:
        self.snapshots = snapshots
        self._kinds = [
            node.planted if by_planted_type else node.pattern for node in snapshots.nodes
        ]
        kinds = sorted(set(filter(None, self._kinds)))
        self._styles = {kind: colour(number) for number, kind in enumerate(kinds)}
        self.legend = {words(kind): f"dots large {style}" for kind, style in self._styles.items()}
        self._places = _layout(len(self._kinds), snapshots.edges)
        self.panels = [self._panel(0), self._panel(1)]

    def _panel(self, which: int) -> Panel:
        sizes, weights, edges = self.snapshots.sizes, self.snapshots.weights, self.snapshots.edges
        smallest = 4.5 if len(self._places) <= _ROOMY else 2
        radii = np.round(smallest + 7 * np.sqrt(np.abs(sizes[which]) / (sizes.max() or 1)), 1)
        evidence, present = self.snapshots.evidence, np.flatnonzero(weights[which])
        largest = weights[:, :evidence].max(initial=0)
        lines = self._places[edges[present[present >= evidence]]].reshape(-1, 4).tolist()
        circles = [
            Circle(node.node, node.rank, self._styles.get(kind or "", "plain"), x, y, radius)
            for node, kind, (x, y), radius in zip(
                self.snapshots.nodes, self._kinds, self._places.tolist(), radii, strict=True
            )
        ]
        return Panel(
            "".join("M{:.0f} {:.0f}L{:.0f} {:.0f}".format(*line) for line in lines),
            [
                self._arrow(edges[edge], radii, weights[which, edge] / largest)
                for edge in present[present < evidence]
            ],
            sorted(circles, key=lambda circle: (bool(circle.rank), circle.style != "plain")),
        )

    def _arrow(self, ends: Array, radii: Floats, share: float) -> Arrow:
        start, stop = self._places[ends] @ [1, 1j]
        along = np.exp(1j * np.angle(stop - start))
        thickness = 0.9 + 3.5 * np.sqrt(share)
        tip = stop - along * (radii[ends[1]] + 1)
        base, wing = tip - along * _HEAD, along * 1j * (2.2 + thickness / 2)
        if not self.snapshots.directed:
            return Arrow(_through(start, stop), "", round(thickness, 1))
        head = _through(tip, base + wing, base - wing) + "z"
        return Arrow(_through(start, base), head, round(thickness, 1))


def _through(*points: complex) -> str:
    return "M" + "L".join(f"{point.real:.1f} {point.imag:.1f}" for point in points)


def _layout(count: int, edges: Array) -> Floats:
    """Springs. A hidden node pulls on all others, or unconnected parts would fly apart."""
    import networkx as nx

    graph = nx.star_graph([count, *range(count)])
    nx.set_edge_attributes(graph, _PULL, "weight")
    graph.add_edges_from(edges.tolist(), weight=min(1, count / (len(edges) + 1)))
    found = nx.spring_layout(graph, seed=0, iterations=80)
    places = np.array([found[node] for node in range(count)])
    places -= (places.min(axis=0) + places.max(axis=0)) / 2
    reach = np.maximum(places.max(axis=0), 1e-9)
    return np.round(HALF_WIDTH / 2 + places / reach * (HALF_WIDTH / 2 - _MARGIN), 1)
