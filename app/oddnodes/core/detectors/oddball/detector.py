"""OddBall: egonets that break the graph's power laws."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from oddnodes.core.detectors.contract import Detector, Features, Known, all_nodes
from oddnodes.core.detectors.fitted import (
    DetectorSummary,
    Line,
    OddballLaw,
    OddballParameters,
    Tables,
)
from oddnodes.core.detectors.gloda import HUB_ROWS
from oddnodes.core.detectors.oddball.egonets import (
    incident_measures,
    induced_measures,
    weighed_by_distance,
)
from oddnodes.core.detectors.oddball.features import WORDING, EgonetFeatures, outlier_factors, plane
from oddnodes.core.detectors.options import OddballOptions
from oddnodes.core.detectors.vectors import fit_vectors
from oddnodes.core.features.columns import Column
from oddnodes.core.features.laws import AXES, PowerLaw
from oddnodes.core.graph.index import Graph
from oddnodes.core.learning.outliers import LocalOutliers
from oddnodes.core.patch.building import cut_patch
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.types import Floats, Nodes, Progress


class Oddball(Detector):
    """A law's score is max(y, f) / min(y, f) * ln(|y - f| + 1), for observed y and fitted f.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> from oddnodes.core.types import no_progress
    >>> graph = toy_graph("ab ac ad bc bd cd he hf hg hi hj hk kl")
    >>> _, features = Oddball.fit(graph, OddballOptions(), False, 0, no_progress)
    >>> features.extras(np.array([0, 7]))["pattern"].tolist()
    [b'near-clique', b'near-star']

    References
    ----------
    Akoglu, McGlohon and Faloutsos (2010). OddBall: spotting anomalies in weighted graphs. PAKDD.
    """

    parameters: OddballParameters

    @classmethod
    def fit(
        cls, graph: Graph, options: OddballOptions, supervised: bool, seed: int, progress: Progress
    ) -> tuple[Self, Features]:
        space = None
        if options.feature_weights and graph.feature_names and not graph.weighted:
            vectors = fit_vectors(graph, options)
            space, graph = vectors.space, weighed_by_distance(graph, vectors)
        chosen = {
            "all": list(AXES) if graph.weighted else ["density"],
            "auto": ["weight" if graph.weighted else "density"],
        }.get(options.law, [options.law])
        # Merged laws count weight in typical edges, which takes the currency out.
        in_edges = len(chosen) > 1 and graph.weight.any()
        typical_edge = float(np.median(graph.weight[graph.weight > 0])) if in_edges else 1.0
        features = _measured(graph, chosen, options)
        for name in chosen:
            unit = 1.0 if name == "density" else typical_edge
            features.laws[name] = _fit_law(*features.points(name, slice(None)), unit, options, seed)
        return cls(options, OddballParameters(features.laws, space)), features

    def transform(self, graph: Graph, progress: Progress) -> Features:
        progress(0, "measuring egonets")
        if space := self.parameters.space:
            graph = weighed_by_distance(graph, space.transform(graph))
        features = _measured(graph, list(self.parameters.laws), self.options)
        features.laws = self.parameters.laws
        return features

    def tabulate(self, features: EgonetFeatures, knowns: list[Known], tables: Tables) -> Tables:
        return replace(tables, egonets=features.induced)

    def transform_live(
        self, graph: Graph, tables: Tables, overlay: Overlay, ids: list[str]
    ) -> tuple[Features, Nodes]:
        assert tables.egonets
        laws, space, reweighed = self.parameters.laws, self.parameters.space, []
        if space and overlay.features:
            # New features change the weight of the neighbours' edges too.
            reweighed = cut_patch(graph, Overlay(features=overlay.features), []).graph.ids.tolist()
        patch = cut_patch(graph, overlay, ids + reweighed, hub_rows=HUB_ROWS)
        cut, changed = patch.graph, patch.touched.copy()
        changed[patch.asked[len(ids) :]] = True
        if space:
            cut = weighed_by_distance(cut, space.transform(cut))
        fresh = induced_measures(cut, patch.fresh, laws, self._incident)
        measures = induced = {name: patch.lay(tables.egonets[name], fresh[name]) for name in fresh}
        if self._incident:
            measures = incident_measures(cut, all_nodes(cut), induced)
        if self._incident and patch.hub.any():
            of_hubs = incident_measures(graph, patch.stored[patch.hub], tables.egonets)
            for name, values in measures.items():
                values[patch.hub] = of_hubs[name]
        features = EgonetFeatures(laws, cut, induced, measures)
        features.changed = patch.beside(changed)
        return features, patch.asked[: len(ids)]

    @cached_property
    def columns(self) -> list[Column]:
        return [
            Column(f"{law}_law", f"{WORDING[law].up} of its egonet against the law", "structure")
            for law in self.parameters.laws
        ]

    @property
    def relies_on(self) -> list[str]:
        traits = ["directed"] if self._incident else []
        if list(self.parameters.laws) != ["density"] and not self.parameters.space:
            traits.append("weighted")
        return traits

    def summary(self, features: EgonetFeatures) -> DetectorSummary:
        lines = {name: law.line for name, law in self.parameters.laws.items()}
        return DetectorSummary(
            {name: Line(line.coefficient, line.exponent) for name, line in lines.items()},
            {name: features.plot(name, self._incident) for name in lines},
        )

    @property
    def _incident(self) -> bool:
        return self.options.egonet == "incident"


def _measured(graph: Graph, laws: list[str], options: OddballOptions) -> EgonetFeatures:
    """With no laws yet."""
    nodes, incident = all_nodes(graph), options.egonet == "incident"
    induced = induced_measures(graph, nodes, laws, incident)
    measures = incident_measures(graph, nodes, induced) if incident else induced
    return EgonetFeatures({}, graph, induced, measures)


def _fit_law(x: Floats, y: Floats, unit: float, options: OddballOptions, seed: int) -> OddballLaw:
    law = OddballLaw(PowerLaw.fit(x, y, options.line_fit), unit)
    if not options.lof:
        return law
    law = replace(law, outliers=LocalOutliers.fit(plane(x, y), seed))
    return replace(
        law,
        largest_distance=float(law.line.out_of_line(x, y, unit).max()) or 1.0,
        largest_factor=float(outlier_factors(law, x, y).max()) or 1.0,
    )
