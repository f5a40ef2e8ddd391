"""A node's features, and the same less the mean of a group: what DNODA and CNA share."""

from abc import abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np

from oddnodes.core.detectors.contract import Known
from oddnodes.core.detectors.gloda import OwnView, VectorDetector
from oddnodes.core.features.wording import sentence
from oddnodes.core.types import Array, Floats, Nodes


class ContrastDetector(VectorDetector):
    group: ClassVar[str]

    @cached_property
    def names(self) -> list[str]:
        own = [column.code for column in self.columns]
        return own + [f"{code}:against_{self.group}" for code in own]

    @cached_property
    def titles(self) -> list[str]:
        own = [column.name for column in self.columns]
        return own + [f"{name}, against its {self.group}" for name in own]


class ContrastView(OwnView):
    detector: ContrastDetector

    @abstractmethod
    def group_sums(self, table: Array, nodes: Nodes) -> tuple[Floats, Array]:
        """Over each node's group: the sums of the table's columns, and the values in each sum."""

    @abstractmethod
    def distances(self, nodes: Nodes) -> Floats:
        """Each coordinate's share of each node's distance from its group."""

    def rows(self, nodes: Nodes, known: Known) -> Array:
        return self._with_differences(self.vectors.values, nodes)

    def inputs(self, nodes: Nodes, known: Known) -> Array:
        if self.detector.options.difference == "mean":
            return self._with_differences(self.table, nodes)
        own, (total, count) = self.table[nodes], self.group_sums(self.table, nodes)
        return np.hstack([own, (count * own - total) / self._degrees[nodes, None] + 1])

    def scores(self, nodes: Nodes) -> Floats:
        return self.distances(nodes).sum(axis=1)

    def oddness(self, nodes: Nodes) -> Floats:
        distances = self.distances(nodes)
        return np.hstack([np.zeros_like(distances), distances])

    def by_name(self, nodes: Nodes, contributions: Floats) -> Floats:
        vectors = self.vectors
        if vectors.state["axes"] is None:
            return contributions
        values, differences = np.hsplit(self._with_differences(vectors.values, nodes), 2)
        scaled = vectors.scaled(values)
        behind = scaled, scaled - vectors.scaled(values - differences)
        return np.hstack(list(map(vectors.by_column, np.hsplit(contributions, 2), behind)))

    def compared(self, node: int, column: int, value: float, typical: float) -> tuple[float, float]:
        """A difference reads better as the node's own value beside its group's mean."""
        own, values = column - len(self.detector.columns), self.vectors.values
        if own < 0:
            return value, typical
        total, count = (
            part.item(own) for part in self.group_sums(values, np.array([node], np.int32))
        )
        return values.item(node, own), total / count if count else np.nan

    def describe(
        self, node: int, column: int, value: float, typical: float, known: Known
    ) -> tuple[str, list[str]]:
        own = column - len(self.detector.columns)
        if own < 0:
            return super().describe(node, column, value, typical, known)
        text = sentence(self.detector.columns[own], value, typical, self.vectors.state["recipe"])
        return f"{text} for its {self.detector.group}", self.behind_difference(node, own)

    @abstractmethod
    def behind_difference(self, node: int, column: int) -> list[str]:
        """The counterparties to look at, where a column sets the node apart from its group."""

    def _with_differences(self, table: Array, nodes: Nodes) -> Floats:
        own, (total, count) = table[nodes], self.group_sums(table, nodes)
        return np.hstack([own, np.where(count > 0, own - total / np.maximum(count, 1), 0)])

    @cached_property
    def _degrees(self) -> Floats:
        """Parallel edges count; an isolated node has 1."""
        graph = self.graph
        ends = (
            np.bincount(end, graph.count, graph.node_count) for end in (graph.source, graph.target)
        )
        return np.maximum(sum(ends), 1)
