"""x(v): the feature file's columns or, on a bare edge list, the structure and flow columns."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from oddnodes.core.detectors.options import ProjectionOptions
from oddnodes.core.features.columns import Column
from oddnodes.core.features.local import LocalColumns
from oddnodes.core.features.uploaded import UploadedColumns
from oddnodes.core.graph.index import Graph
from oddnodes.core.learning.drift import medians
from oddnodes.core.patch.building import Patch
from oddnodes.core.types import Array, Floats, Nodes

CHUNK = 2048  # rows that stay in cache between steps
SAMPLE = 4000  # rows that give the medians


@dataclass(frozen=True, eq=False)
class VectorSpace:
    """How x(v) is made, and how it becomes a point between which distances are taken."""

    uploaded: UploadedColumns
    local: LocalColumns | None  # only where there is no feature file
    unit: Floats
    centre: Floats
    spread: Floats
    axes: Floats | None  # columns x principal components

    @property
    def columns(self) -> list[Column]:
        return (self.local or self.uploaded).columns

    def scaled(self, values: Array) -> Floats:
        """Centred and brought to scale, with a missing value at the centre."""
        scaled = (_compressed(values, self.unit) if self.local else values) - self.centre
        scaled[np.isnan(scaled)] = 0
        scaled /= self.spread
        return scaled

    def by_column(self, contributions: Floats, scaled: Floats) -> Floats:
        """Share each principal component's contribution among the columns, by their part in it."""
        if self.axes is None:
            return contributions
        loadings, sizes = np.abs(self.axes), np.abs(scaled) + 1e-100
        return sizes * ((contributions / (sizes @ loadings)) @ loadings.T)

    def transform(self, graph: Graph) -> "Vectors":
        """The members of a hybrid, whose spaces are equal, share the result."""
        last = graph.derived.get("vectors")
        if last is None or last.space._identity != self._identity:
            graph.derived["vectors"] = Vectors(self, (self.local or self.uploaded).transform(graph))
        return graph.derived["vectors"]

    def transform_live(self, patch: Patch, stored: Array | None) -> tuple["Vectors", "Vectors"]:
        """Each node's vector as its own row has it, and as other nodes' rows read it."""
        if self.local is None or stored is None:
            return (self.transform(patch.graph),) * 2
        fresh = self.local.transform(patch.graph, patch.fresh)
        own, seen = (
            Vectors(self, patch.lay(stored, fresh, only)) for only in (True, patch.touched)
        )
        return own, own if patch.touched[patch.fresh].all() else seen

    def before_call(self, graph: Graph, stored: Array | None, nodes: Nodes) -> "Vectors":
        values = self.uploaded.transform(graph, nodes) if stored is None else stored[nodes]
        return Vectors(self, values)

    @cached_property
    def _identity(self) -> list[object]:
        arrays = (self.unit, self.centre, self.spread, self.axes)
        return [self.uploaded, self.local, *(each.tobytes() for each in arrays if each is not None)]


class Vectors:
    """`values` as an analyst knows them, and their `points`."""

    def __init__(self, space: VectorSpace, values: Array) -> None:
        self.space, self.values = space, values

    @cached_property
    def points(self) -> Floats:
        axes = self.space.axes
        points = np.empty((len(self.values), (self.values if axes is None else axes).shape[1]))
        for first in range(0, len(points), CHUNK):
            scaled = self.space.scaled(self.values[first : first + CHUNK])
            points[first : first + CHUNK] = scaled if axes is None else scaled @ axes
        return points

    @property
    def to_store(self) -> Array | None:
        """A feature file is in the graph already."""
        return self.values if self.space.local else None


def fit_vectors(graph: Graph, options: ProjectionOptions) -> Vectors:
    key = f"vectors {options.pca} {options.standardise}"
    if key not in graph.derived:
        uploaded = UploadedColumns.fit(graph)
        local = None if uploaded.columns else LocalColumns.fit(graph)
        values = (local or uploaded).transform(graph)
        sample, ones = values[:: -(-len(values) // SAMPLE)], np.ones(values.shape[1])
        unit = ones
        if local:
            unit = np.nan_to_num(medians(np.where(sample > 0, sample, np.nan)), nan=1)
            sample = _compressed(sample, unit)
        space = VectorSpace(uploaded, local, unit, np.nan_to_num(medians(sample)), ones, None)
        if options.standardise:
            space = replace(space, spread=_deviations(space, values))
        if options.pca:
            space = replace(space, axes=_principal_axes(Vectors(space, values).points, options.pca))
        graph.derived[key] = Vectors(space, values)
    return graph.derived[key]


def _compressed(values: Array, unit: Floats) -> Floats:
    """Counts and amounts span orders of magnitude; `unit` keeps the currency out of it."""
    return np.copysign(np.log1p(np.abs(values) / unit), values)


def _deviations(space: VectorSpace, values: Array) -> Floats:
    mean, squares = np.zeros((2, values.shape[1]))
    for first in range(0, len(values), CHUNK):
        centred = space.scaled(values[first : first + CHUNK])
        mean += centred.sum(axis=0) / len(values)
        squares += (centred**2).sum(axis=0) / len(values)
    return np.sqrt(np.where(squares > mean**2, squares - mean**2, 1))


def _principal_axes(points: Floats, share: float) -> Floats:
    from sklearn.decomposition import PCA  # slow to import, and only a fit needs it

    if not np.ptp(points, axis=0).any():
        return np.eye(points.shape[1], 1)
    pca = PCA(min(share, 1 - 1e-12), copy=False, svd_solver="covariance_eigh").fit(points)
    return pca.components_.T.copy()
