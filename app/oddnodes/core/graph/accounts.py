"""What a file of features says of accounts. A later file's rows replace earlier ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from oddnodes.core.graph.index import Graph, TimeUnit
from oddnodes.core.graph.transfers import NO_VALUE, Category
from oddnodes.core.types import Array, Floats, Nodes


@dataclass(frozen=True, eq=False)
class AccountRows:
    node: Nodes  # distinct
    names: list[str]
    values: Floats  # rows x names; NaN for a missing value
    categories: dict[str, list[str]]  # as in Graph
    dates: list[str] = field(default_factory=list)
    time: Floats = field(default_factory=lambda: np.empty(0))
    time_unit: TimeUnit | None = None
    customer: Category | None = None
    segment: Category | None = None

    @classmethod
    def of(cls, graph: Graph) -> "AccountRows":
        """Where the graph does not say who was listed, those with any value were."""
        is_listed = ~np.isnan(graph.features).all(axis=1)
        if graph.node_time_unit:
            is_listed |= ~np.isnan(graph.node_time)
        if graph.customer:
            is_listed |= graph.customer.codes != NO_VALUE
        every = cls(
            np.arange(graph.node_count, dtype=np.int32),
            graph.feature_names,
            graph.features,
            graph.categories,
            graph.date_features,
            graph.node_time,
            graph.node_time_unit,
            graph.customer,
            graph.segment,
        )
        return every.select(np.flatnonzero(~graph.external if len(graph.external) else is_listed))

    def select(self, rows: Array) -> "AccountRows":
        def chosen(column: Category | None) -> Category | None:
            return column and replace(column, codes=column.codes[rows])

        return replace(
            self,
            node=self.node[rows],
            values=self.values[rows],
            time=self.time[rows] if self.time_unit else self.time,
            customer=chosen(self.customer),
            segment=chosen(self.segment),
        )

    def category(self, name: str) -> Category | None:
        """A column as text. One that a file left all blank has no values."""
        if name not in self.names:
            return None
        codes = np.nan_to_num(self.values[:, self.names.index(name)], nan=NO_VALUE)
        return Category(name, self.categories.get(name, []), codes.astype(np.int32))


def feature_names(parts: Sequence[AccountRows]) -> list[str]:
    return next((part.names for part in parts if part.names), [])


def node_time_unit(parts: Sequence[AccountRows]) -> TimeUnit | None:
    return next((part.time_unit for part in parts if part.time_unit), None)


def listed_accounts(parts: Sequence[AccountRows], node_count: int) -> Array:
    is_listed = np.zeros(node_count, bool)
    for part in parts:
        is_listed[part.node] = True
    return is_listed


def with_accounts(graph: Graph, parts: Sequence[AccountRows]) -> Graph:
    size, unit = graph.node_count, node_time_unit(parts)
    time = np.full(size if unit else 0, np.nan)
    for part in parts:
        if part.time_unit:
            time[part.node] = part.time
    features, categories = _features([part for part in parts if part.names], size)
    return replace(
        graph,
        features=features,
        feature_names=feature_names(parts),
        categories=categories,
        date_features=sorted({name for part in parts for name in part.dates}),
        node_time=time,
        node_time_unit=unit,
        customer=_laid_over(size, [(part.node, part.customer) for part in parts]),
        segment=_laid_over(size, [(part.node, part.segment) for part in parts]),
    )


def _features(parts: Sequence[AccountRows], size: int) -> tuple[Floats, dict[str, list[str]]]:
    if len(parts) == 1 and np.array_equal(parts[0].node, np.arange(size)):
        return parts[0].values, parts[0].categories  # and so a stored table stays mapped
    names = feature_names(parts)
    place_of = {name: place for place, name in enumerate(names)}
    features = np.full((size, len(names)), np.nan)
    for part in parts:
        places = np.array([place_of[name] for name in part.names], np.int32)
        features[part.node if part.names == names else np.ix_(part.node, places)] = part.values
    categories = {}
    for name in (name for name in names if any(name in part.categories for part in parts)):
        if column := _laid_over(size, [(part.node, part.category(name)) for part in parts]):
            categories[name] = column.values
            features[:, place_of[name]] = column.as_feature()
    return features, categories


def _laid_over(size: int, pieces: list[tuple[Nodes, Category | None]]) -> Category | None:
    given = [(nodes, column) for nodes, column in pieces if column]
    return Category.laid_over(size, given) if given else None
