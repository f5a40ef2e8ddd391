"""A node's features, and the same less the mean of a group: what DNODA and CNA share."""

from abc import abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np

from oddnodes.core.detectors.contract import Known
from oddnodes.core.detectors.gloda import VectorDetector, VectorFeatures
from oddnodes.core.features.columns import Column
from oddnodes.core.types import Array, Floats, Nodes


class ContrastDetector(VectorDetector):
    group: ClassVar[str]

    @cached_property
    def columns(self) -> list[Column]:
        own, group = self.parameters.space.columns, self.group
        return own + [
            Column(f"{name}:against_{group}", f"{title}, against its {group}", "neighbourhood")
            for name, title, *_ in own
        ]


class ContrastFeatures(VectorFeatures):
    @abstractmethod
    def group_sums(self, nodes: Nodes, raw: bool) -> tuple[Floats, Array]:
        """Over each node's group: the sums of `table`'s columns, and the values in each sum."""

    @abstractmethod
    def distances(self, nodes: Nodes) -> Floats:
        """Each coordinate's share of each node's distance from its group."""

    def rows(self, nodes: Nodes, known: Known) -> Array:
        return self._with_differences(nodes, raw=True)

    def inputs(self, nodes: Nodes, known: Known) -> Array:
        if self.options.difference == "mean":
            return self._with_differences(nodes, raw=False)
        own, (total, count) = self.table(self.vectors)[nodes], self.group_sums(nodes, raw=False)
        return np.hstack([own, (count * own - total) / self._degrees[nodes, None] + 1])

    def predict(self, nodes: Nodes) -> Floats:
        return self.distances(nodes).sum(axis=1)

    def contributions(self, nodes: Nodes) -> Floats:
        distances = self.distances(nodes)
        return np.hstack([np.zeros_like(distances), distances])

    def by_name(self, nodes: Nodes, contributions: Floats) -> Floats:
        space = self.parameters.space
        if space.axes is None:
            return contributions
        values, differences = np.hsplit(self._with_differences(nodes, raw=True), 2)
        scaled = space.scaled(values)
        behind = scaled, scaled - space.scaled(values - differences)
        return np.hstack(list(map(space.by_column, np.hsplit(contributions, 2), behind)))

    def _with_differences(self, nodes: Nodes, raw: bool) -> Floats:
        own, (total, count) = self.table(self.vectors, raw)[nodes], self.group_sums(nodes, raw)
        return np.hstack([own, np.where(count > 0, own - total / np.maximum(count, 1), 0)])

    @cached_property
    def _degrees(self) -> Floats:
        """Parallel edges count; an isolated node has 1."""
        graph = self.graph
        ends = (
            np.bincount(end, graph.count, graph.node_count) for end in (graph.source, graph.target)
        )
        return np.maximum(sum(ends), 1)
