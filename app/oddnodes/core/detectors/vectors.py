"""x(v): the feature file's columns or, on a bare edge list, the structure and flow columns."""

from functools import cached_property

import numpy as np

from oddnodes.core.detectors.options import ProjectionOptions
from oddnodes.core.features.columns import Column, file_columns
from oddnodes.core.features.local import fit_recipe, local_columns, local_features
from oddnodes.core.features.uploaded import attribute_names, attribute_rows, learn_attributes
from oddnodes.core.graph.index import Graph
from oddnodes.core.learning import drift
from oddnodes.core.patch.building import Patch
from oddnodes.core.types import Array, Floats, Nodes, Plain

CHUNK = 2048  # rows that stay in cache between steps
SAMPLE = 4000  # rows that give the medians


class Vectors:
    """`values` as an analyst knows them, and the `points` between which distances are taken."""

    def __init__(self, state: Plain, values: Array) -> None:
        self.state, self.values = state, values

    @cached_property
    def points(self) -> Floats:
        axes = self.state["axes"]
        points = np.empty((len(self.values), (self.values if axes is None else axes).shape[1]))
        for first in range(0, len(points), CHUNK):
            scaled = self.scaled(self.values[first : first + CHUNK])
            points[first : first + CHUNK] = scaled if axes is None else scaled @ axes
        return points

    def scaled(self, values: Array) -> Floats:
        """Centred and brought to scale, with a missing value at the centre."""
        unit, centre, spread = self.state["scale"]
        scaled = (_compressed(values, unit) if self.state["recipe"] else values) - centre
        scaled[np.isnan(scaled)] = 0
        scaled /= spread
        return scaled

    def by_column(self, contributions: Floats, scaled: Floats) -> Floats:
        """Share each principal component's contribution among the columns, by their part in it."""
        loadings, sizes = np.abs(self.state["axes"]), np.abs(scaled) + 1e-100
        return sizes * ((contributions / (sizes @ loadings)) @ loadings.T)


def columns_of(state: Plain) -> list[Column]:
    recipe = state["recipe"]
    return local_columns(recipe) if recipe else file_columns(attribute_names(state["layout"]))


def learn_vectors(graph: Graph, options: ProjectionOptions) -> Vectors:
    key = f"vectors {options.pca} {options.standardise}"
    if key not in graph.derived:
        layout = learn_attributes(graph)
        recipe = None if attribute_names(layout) else fit_recipe(graph)
        state: Plain = {"layout": layout, "recipe": recipe, "axes": None}
        vectors = Vectors(state, _values(state, graph))
        # Live calls read neighbours' values from here; a feature file is in the graph already.
        state["values"] = vectors.values if recipe else None
        _learn_scale(vectors, options)
        graph.derived[key] = vectors
    return graph.derived[key]


def frozen_vectors(state: Plain, graph: Graph) -> Vectors:
    """The members of a hybrid, which share one state, share the result too."""
    last = graph.derived.get("frozen vectors")
    if last is None or last.state is not state:
        graph.derived["frozen vectors"] = Vectors(state, _values(state, graph))
    return graph.derived["frozen vectors"]


def live_vectors(state: Plain, patch: Patch) -> Vectors:
    if not state["recipe"]:
        return Vectors(state, _values(state, patch.graph))
    fresh = local_features(patch.graph, state["recipe"], patch.fresh)
    return Vectors(state, patch.lay(state["values"], fresh))


def stored_vectors(state: Plain, graph: Graph, nodes: Nodes) -> Vectors:
    """Some nodes of the fitted graph, as they were at the fit."""
    if state["recipe"]:
        return Vectors(state, state["values"][nodes])
    return Vectors(state, attribute_rows(state["layout"], graph, nodes))


def _values(state: Plain, graph: Graph) -> Array:
    recipe = state["recipe"]
    return local_features(graph, recipe) if recipe else attribute_rows(state["layout"], graph)


def _compressed(values: Array, unit: Floats) -> Floats:
    """Counts and amounts span orders of magnitude; `unit` keeps the currency out of it."""
    return np.copysign(np.log1p(np.abs(values) / unit), values)


def _learn_scale(vectors: Vectors, options: ProjectionOptions) -> None:
    state, values = vectors.state, vectors.values
    count, width = values.shape
    sample = values[:: -(-count // SAMPLE)]
    unit, centre, spread = state["scale"] = np.ones((3, width))
    if state["recipe"]:
        unit[:] = np.nan_to_num(_medians(np.where(sample > 0, sample, np.nan)), nan=1)
        sample = _compressed(sample, unit)
    centre[:] = np.nan_to_num(_medians(sample))

    mean, products = np.zeros(width), np.zeros((width, width) if options.pca else width)
    for first in range(0, count, CHUNK):
        centred = vectors.scaled(values[first : first + CHUNK])
        mean += centred.sum(axis=0) / count
        products += (centred.T @ centred if options.pca else (centred**2).sum(axis=0)) / count
    variance = (np.diag(products) if options.pca else products) - mean**2
    if options.standardise:
        spread[:] = np.sqrt(np.where(variance > 0, variance, 1))
    if options.pca:
        held, axes = np.linalg.eigh((products - np.outer(mean, mean)) / np.outer(spread, spread))
        held = np.cumsum(held[::-1].clip(0))
        kept = np.count_nonzero(held < min(options.pca, 1 - 1e-12) * held[-1]) + 1
        state["axes"] = axes[:, ::-1][:, :kept].copy()


def _medians(rows: Array) -> Floats:
    return drift.medians(rows)
