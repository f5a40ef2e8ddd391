"""The twelve centralities of a snapshot, with NetworkX's definitions."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from oddnodes.core.algorithms.pagerank import pagerank
from oddnodes.core.algorithms.paths import PathSums, path_sums
from oddnodes.core.algorithms.spectral import UndefinedError, eigenvector, hits
from oddnodes.core.change.options import Measure
from oddnodes.core.change.ranks import ranks_of
from oddnodes.core.change.snapshots import Snapshot, places
from oddnodes.core.compiled import in_chunks
from oddnodes.core.types import Array, Floats, Nodes

PATH_MEASURES = ("betweenness", "closeness")
EDGES_WORTH_THREADS = 200_000


def for_each(work: Callable[[Any], Any], items: Sequence[Any], edges: int) -> list[Any]:
    """Map in order, on all cores if the graph is large enough to gain from it."""
    smallest = 1 if edges >= EDGES_WORTH_THREADS else len(items) + 1
    chunks = in_chunks(lambda first, stop: [*map(work, items[first:stop])], len(items), smallest)
    return [result for chunk in chunks for result in chunk]


class Ranked(NamedTuple):
    values: Floats
    ranks: Nodes


class Centralities:
    """Computed once for a snapshot, and then read among the nodes of each comparison it is in.

    That is exact, because isolated nodes change only the factor that normalises a measure.
    """

    def __init__(self, snapshot: Snapshot, measures: list[Measure], pivots: Array | None) -> None:
        self.undefined: dict[Measure, str] = {}
        self.sampled = () if pivots is None else PATH_MEASURES
        self._ranked: dict[Measure, Ranked] = {}
        self._place = np.where(snapshot.present, places(snapshot.present), -1)
        formulas = _Formulas(snapshot, pivots, "betweenness" in measures)

        def compute(names: list[Measure]) -> None:
            for name in names:
                try:
                    values = getattr(formulas, name)()
                    if not np.isfinite(values).all():
                        raise UndefinedError("gives values too large to hold")
                    self._ranked[name] = Ranked(values, ranks_of(values))
                except UndefinedError as error:
                    self.undefined[name] = str(error)

        # Measures that share work stay on one thread.
        families = [PATH_MEASURES, ("hits_hubs", "hits_authorities")]
        groups = [[name for name in measures if name in family] for family in families]
        groups += [[name] for name in measures[::-1] if not any(name in f for f in families)]
        for_each(compute, groups, len(snapshot.weight))

    def ranks(self, nodes: Array, measure: Measure) -> Nodes:
        return self._ranked[measure].ranks[self._place[nodes]]

    def values(self, nodes: Array, measure: Measure) -> Floats:
        """In the graph of these nodes, which include all the present ones."""
        values = self._ranked[measure].values[self._place[nodes]]
        if measure.endswith("degree") or measure == "closeness":
            values /= max(len(nodes) - 1, 1)
        elif measure == "betweenness":
            values /= max((len(nodes) - 1) * (len(nodes) - 2), 1)
        elif measure == "pagerank":
            values /= values.sum()
        return values


class _Formulas:
    """One method for each measure, before it is normalised by the number of nodes."""

    def __init__(self, snapshot: Snapshot, pivots: Array | None, betweenness: bool) -> None:
        self.matrix, self.size = snapshot.matrix(), np.count_nonzero(snapshot.present) + 1
        self.directed, self.with_betweenness = snapshot.directed, betweenness
        self.sources = np.arange(self.size)
        self.each_stands_for = 1.0
        if pivots is not None:
            self.sources = np.flatnonzero(pivots[snapshot.present])
            self.each_stands_for = 1 / pivots.mean()

    def degree(self) -> Floats:
        return self._both_ways(self.indegree, self.outdegree, self.matrix.diagonal() > 0)

    def indegree(self) -> Floats:
        return np.bincount(self.matrix.indices, minlength=self.size).astype(np.float64)

    def outdegree(self) -> Floats:
        return np.diff(self.matrix.indptr).astype(np.float64)

    def strength(self) -> Floats:
        return self._both_ways(self.instrength, self.outstrength, self.matrix.diagonal())

    def instrength(self) -> Floats:
        return np.bincount(self.matrix.indices, self.matrix.data, self.size).astype(np.float64)

    def outstrength(self) -> Floats:
        return self.matrix @ np.ones(self.size)

    def betweenness(self) -> Floats:
        return self._paths.between * self.each_stands_for

    def closeness(self) -> Floats:
        return self._paths.reached_by**2 / np.maximum(self._paths.hops, 1) * self.each_stands_for

    def eigenvector(self) -> Floats:
        return eigenvector(self.matrix)

    def hits_hubs(self) -> Floats:
        return self._hits[0]

    def hits_authorities(self) -> Floats:
        return self._hits[1]

    def pagerank(self) -> Floats:
        return pagerank(self.matrix)

    def _both_ways(
        self, incoming: Callable[[], Floats], outgoing: Callable[[], Floats], loops: Array
    ) -> Floats:
        return outgoing() + (incoming() if self.directed else loops)

    @cached_property
    def _paths(self) -> PathSums:
        return path_sums(self.matrix, self.sources, betweenness=self.with_betweenness)

    @cached_property
    def _hits(self) -> tuple[Floats, Floats]:
        return hits(self.matrix)
