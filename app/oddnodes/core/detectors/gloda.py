"""GLODA: a node's own features, against those of all nodes.

DNODA and CNA build on it, by setting the same features against a group's.
"""

from functools import cached_property
from typing import Any, Self

from oddnodes.core.detectors.contract import Detector, Known, View, shared_out
from oddnodes.core.detectors.vectors import (
    Vectors,
    columns_of,
    frozen_vectors,
    learn_vectors,
    live_vectors,
)
from oddnodes.core.features.columns import Column
from oddnodes.core.features.evidence import counterparties
from oddnodes.core.features.wording import sentence
from oddnodes.core.graph.index import Graph
from oddnodes.core.learning.outliers import LocalOutliers
from oddnodes.core.patch.building import Patch, cut_patch
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.types import Array, Floats, Nodes, Plain, Progress

HUB_ROWS = 20_000


class VectorDetector(Detector):
    """A detector that reads x(v)."""

    @classmethod
    def fit(
        cls, graph: Graph, options: Any, supervised: bool, seed: int, progress: Progress
    ) -> tuple[Self, View]:
        vectors = learn_vectors(graph, options)
        # Trees need no scaling, and make use of missing values.
        on_values = supervised and options.classifier != "naive_bayes" and not options.pca
        state = {"vectors": vectors.state, "supervised": supervised, "on_values": on_values}
        detector = cls(options, state)
        return detector, detector.learn(graph, vectors, seed)

    def view(self, graph: Graph, progress: Progress) -> View:
        progress(0, "computing features")
        return self.see(graph, frozen_vectors(self.state["vectors"], graph))

    def live(self, graph: Graph, overlay: Overlay, ids: list[str]) -> tuple[View, Nodes]:
        patch = cut_patch(graph, overlay, ids, hub_rows=HUB_ROWS)
        return self.see_patch(graph, patch, live_vectors(self.state["vectors"], patch)), patch.asked

    def learn(self, graph: Graph, vectors: Vectors, seed: int) -> View:
        """Add to the state, and give the view of the fitted graph."""
        return self.see(graph, vectors)

    def see(self, graph: Graph, vectors: Vectors) -> View:
        return OwnView(self, graph, vectors)

    def see_patch(self, fitted: Graph, patch: Patch, vectors: Vectors) -> View:
        return self.see(patch.graph, vectors)

    @property
    def relies_on(self) -> list[str]:
        return super().relies_on if self.state["vectors"]["recipe"] else []

    @cached_property
    def columns(self) -> list[Column]:
        return columns_of(self.state["vectors"])

    @cached_property
    def names(self) -> list[str]:
        return [column.code for column in self.columns]

    @cached_property
    def titles(self) -> list[str]:
        return [column.name for column in self.columns]


class Gloda(VectorDetector):
    def learn(self, graph: Graph, vectors: Vectors, seed: int) -> View:
        if not self.state["supervised"]:
            self.state["outliers"] = vars(LocalOutliers.fit(vectors.points, seed))
        return self.see(graph, vectors)


class OwnView(View):
    def __init__(self, detector: VectorDetector, graph: Graph, vectors: Vectors) -> None:
        self.detector, self.graph, self.vectors = detector, graph, vectors
        self.state: Plain = detector.state

    @property
    def table(self) -> Array:
        """What the classifier sees of every node."""
        return self.vectors.values if self.state["on_values"] else self.vectors.points

    def rows(self, nodes: Nodes, known: Known) -> Array:
        return self.vectors.values[nodes]

    def inputs(self, nodes: Nodes, known: Known) -> Array:
        return self.table[nodes]

    def scores(self, nodes: Nodes) -> Floats:
        return LocalOutliers(**self.state["outliers"]).factors(self.vectors.points[nodes])

    def oddness(self, nodes: Nodes) -> Floats:
        gaps = LocalOutliers(**self.state["outliers"]).gaps(self.vectors.points[nodes])
        return shared_out(self.scores(nodes), gaps)

    def by_name(self, nodes: Nodes, contributions: Floats) -> Floats:
        vectors = self.vectors
        if vectors.state["axes"] is None:
            return contributions
        return vectors.by_column(contributions, vectors.scaled(vectors.values[nodes]))

    def describe(
        self, node: int, column: int, value: float, typical: float, known: Known
    ) -> tuple[str, list[str]]:
        about, recipe = self.detector.columns[column], self.vectors.state["recipe"]
        return sentence(about, value, typical, recipe), counterparties(
            self.graph, about, node, recipe
        )
