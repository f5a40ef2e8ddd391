"""GLODA: a node's own features, against those of all nodes.

DNODA and CNA build on it, by setting the same features against a group's.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from oddnodes.core.detectors.contract import Detector, Features, Known, shared_out
from oddnodes.core.detectors.fitted import Tables, VectorParameters
from oddnodes.core.detectors.vectors import Vectors, fit_vectors
from oddnodes.core.features.columns import Column
from oddnodes.core.graph.index import Graph
from oddnodes.core.learning.outliers import LocalOutliers
from oddnodes.core.patch.building import Patch, cut_patch
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.types import Array, Floats, Nodes, Progress

HUB_ROWS = 20_000
HUB_SAMPLE = 128  # the payers, and the payees, that stand for a hub's neighbours


class VectorDetector(Detector):
    """A detector that reads x(v)."""

    parameters: VectorParameters

    @classmethod
    def fit(
        cls, graph: Graph, options: Any, supervised: bool, seed: int, progress: Progress
    ) -> tuple[Self, Features]:
        vectors = fit_vectors(graph, options)
        # Trees need no scaling, and make use of missing values.
        on_values = supervised and options.classifier != "naive_bayes" and not options.pca
        detector = cls(options, VectorParameters(vectors.space, on_values))
        detector = cls(options, detector._fitted_further(graph, vectors, supervised, seed))
        return detector, detector._features(graph, vectors)

    def transform(self, graph: Graph, progress: Progress) -> Features:
        progress(0, "computing features")
        return self._features(graph, self.parameters.space.transform(graph))

    def tabulate(self, features: "VectorFeatures", knowns: list[Known], tables: Tables) -> Tables:
        return replace(tables, vectors=features.vectors.to_store)

    def transform_live(
        self, graph: Graph, tables: Tables, overlay: Overlay, ids: list[str]
    ) -> tuple[Features, Nodes]:
        patch = cut_patch(graph, overlay, ids, hub_rows=HUB_ROWS, hub_sample=HUB_SAMPLE)
        own, seen = self.parameters.space.transform_live(patch, tables.vectors)
        features = self._live_features(graph, tables, patch, own, seen)
        for node in overlay.features:  # a hub too
            features.changed[patch.graph.ids.find(node)] = True
        return features, patch.asked

    @cached_property
    def columns(self) -> list[Column]:
        return self.parameters.space.columns

    @property
    def window(self) -> float:
        local = self.parameters.space.local
        return local.window if local else 0.0

    @property
    def relies_on(self) -> list[str]:
        return super().relies_on if self.parameters.space.local else []

    def _fitted_further(
        self, graph: Graph, vectors: Vectors, supervised: bool, seed: int
    ) -> VectorParameters:
        return self.parameters

    def _features(self, graph: Graph, vectors: Vectors) -> "VectorFeatures":
        return VectorFeatures(self, graph, vectors)

    def _live_features(
        self, graph: Graph, tables: Tables, patch: Patch, own: Vectors, seen: Vectors
    ) -> "VectorFeatures":
        features = self._features(patch.graph, own)
        features.seen, features.changed = seen, patch.beside(patch.touched)
        return features


class Gloda(VectorDetector):
    """Without labels, the score is the local outlier factor of x(v) among all nodes' vectors.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> from oddnodes.core.detectors.contract import all_nodes
    >>> from oddnodes.core.detectors.options import GlodaOptions
    >>> from oddnodes.core.types import no_progress
    >>> graph = toy_graph("ab bc cd de ea zy", amount=[10, 11, 12, 13, 14, 9000])
    >>> _, features = Gloda.fit(graph, GlodaOptions(), False, 0, no_progress)
    >>> sorted(graph.ids.take(features.predict(all_nodes(graph)).argsort()[-2:]))
    ['y', 'z']

    References
    ----------
    Breunig, Kriegel, Ng and Sander (2000). LOF: identifying density-based local outliers. SIGMOD.
    """

    def _fitted_further(
        self, graph: Graph, vectors: Vectors, supervised: bool, seed: int
    ) -> VectorParameters:
        outliers = None if supervised else LocalOutliers.fit(vectors.points, seed)
        return replace(self.parameters, outliers=outliers)


class VectorFeatures(Features):
    changed: Array  # in a live call, the mask of the nodes that it reaches

    def __init__(self, detector: VectorDetector, graph: Graph, vectors: Vectors) -> None:
        self.options, self.parameters = detector.options, detector.parameters
        self.graph, self.vectors = graph, vectors
        self.seen = vectors  # as other nodes' rows read them

    def table(self, vectors: Vectors, raw: bool = False) -> Array:
        """The values if `raw`, else what the classifier sees."""
        return vectors.values if raw or self.parameters.on_values else vectors.points

    def rows(self, nodes: Nodes, known: Known) -> Array:
        return self.vectors.values[nodes]

    def inputs(self, nodes: Nodes, known: Known) -> Array:
        return self.table(self.vectors)[nodes]

    def predict(self, nodes: Nodes) -> Floats:
        assert self.parameters.outliers
        return self.parameters.outliers.factors(self.vectors.points[nodes])

    def contributions(self, nodes: Nodes) -> Floats:
        assert self.parameters.outliers
        gaps = self.parameters.outliers.gaps(self.vectors.points[nodes])
        return shared_out(self.predict(nodes), gaps)

    def by_name(self, nodes: Nodes, contributions: Floats) -> Floats:
        space = self.parameters.space
        return space.by_column(contributions, space.scaled(self.vectors.values[nodes]))

    def reached(self, nodes: Nodes) -> Array:
        return self.changed[nodes]
