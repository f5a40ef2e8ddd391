"""Summaries of a table of values over each node's neighbours."""

from typing import NamedTuple

import numpy as np

from app.core.adjacency import neighbours
from app.core.compiled import in_chunks, kernel
from app.core.features.columns import Side
from app.core.graph import Graph
from app.core.types import Array, Floats, Nodes, Offsets


class Summary(NamedTuple):
    """Nodes x columns, over the neighbours whose value is not NaN."""

    total: Floats
    count: Array
    highest: Array  # minus infinity where the count is 0

    @property
    def mean(self) -> Floats:
        with np.errstate(invalid="ignore"):
            return self.total / self.count

    @property
    def maximum(self) -> Array:
        return np.where(self.count > 0, self.highest, np.nan)


def links(graph: Graph, side: Side) -> tuple[Offsets, Nodes]:
    """Each node's payers, payees or both. A node that pays itself is among the first two."""
    if side == "all" or not graph.directed:
        return neighbours(graph)[:2]
    return (graph.in_start, graph.in_source) if side == "in" else (graph.out_start, graph.target)


def node_numbers(graph: Graph, nodes: Array | None) -> Nodes:
    if nodes is None:
        return np.arange(graph.node_count, dtype=np.int32)
    return np.ascontiguousarray(nodes, np.int32)


def summarise(graph: Graph, values: Array, nodes: Array | None, side: Side = "all") -> Summary:
    nodes, (start, other) = node_numbers(graph, nodes), links(graph, side)
    values = np.ascontiguousarray(values, np.result_type(values, np.float32))
    shape = len(nodes), values.shape[1]
    summary = Summary(
        np.zeros(shape), np.zeros(shape, np.int32), np.full(shape, -np.inf, values.dtype)
    )
    in_chunks(
        lambda first, stop: _summarise(first, stop, nodes, start, other, values, *summary),
        len(nodes),
    )
    return summary


def neighbour_mean(graph: Graph, values: Array, nodes: Array | None = None) -> Floats:
    """The mean over each node's distinct neighbours, or NaN where none has a value."""
    return summarise(graph, values, nodes).mean


def neighbour_sum(graph: Graph, values: Array, nodes: Array | None = None) -> Floats:
    return summarise(graph, values, nodes).total


@kernel
def _summarise(
    first: int,
    stop: int,
    nodes: Nodes,
    start: Offsets,
    other: Nodes,
    values: Array,
    totals: Floats,
    counts: Array,
    highests: Array,
) -> None:
    for place in range(first, stop):
        node = nodes[place]
        total, count, highest = totals[place], counts[place], highests[place]
        for link in range(start[node], start[node + 1]):
            if other[link] != node:
                row = values[other[link]]
                # No branches, so that the loop is vectorised.
                for column in range(len(row)):
                    value = row[column]
                    total[column] += value if value == value else 0.0
                    count[column] += value == value
                    highest[column] = value if value > highest[column] else highest[column]
