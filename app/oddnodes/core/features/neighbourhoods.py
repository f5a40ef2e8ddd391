"""Summaries of a table of values over each node's neighbours."""

from typing import NamedTuple

import numpy as np

from oddnodes.core.compiled import in_chunks, kernel, prefetch
from oddnodes.core.features.columns import Side
from oddnodes.core.graph.adjacency import neighbours
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Nodes, Offsets

AHEAD = 6  # links between asking for a row and reading it


class Links(NamedTuple):
    start: Offsets
    other: Nodes
    weight: Array = np.empty(0, np.float32)  # in means; empty where all links count alike


class Summary(NamedTuple):
    """Nodes x columns, over the neighbours whose value is not NaN."""

    total: Floats
    present: Floats
    highest: Array  # these two are infinite where none is present
    lowest: Array

    @property
    def mean(self) -> Floats:
        with np.errstate(invalid="ignore"):
            return self.total / self.present

    @property
    def maximum(self) -> Array:
        return np.where(self.present > 0, self.highest, np.nan)

    @property
    def minimum(self) -> Array:
        return np.where(self.present > 0, self.lowest, np.nan)


def links(graph: Graph, side: Side) -> Links:
    """Each node's payers, payees or both. A node that pays itself is among the first two."""
    if side == "all" or not graph.directed:
        return Links(*neighbours(graph)[:2])
    if side == "in":
        return Links(graph.in_start, graph.in_source)
    return Links(graph.out_start, graph.target)


def node_numbers(graph: Graph, nodes: Array | None) -> Nodes:
    if nodes is None:
        return np.arange(graph.node_count, dtype=np.int32)
    return np.ascontiguousarray(nodes, np.int32)


def summarise(graph: Graph, values: Array, nodes: Array | None, side: Side = "all") -> Summary:
    return summarise_over(links(graph, side), values, node_numbers(graph, nodes), values.shape[1])


def summarise_over(among: Links, values: Array, nodes: Nodes, width: int) -> Summary:
    """Only the first `width` columns."""
    values = np.ascontiguousarray(values, np.result_type(values, np.float32))
    shape = len(nodes), width
    extremes = (np.full(shape, start, values.dtype) for start in (-np.inf, np.inf))
    summary = Summary(np.zeros(shape), np.zeros(shape), *extremes)
    in_chunks(
        lambda first, stop: _summarise(first, stop, nodes, *among, values, *summary), len(nodes)
    )
    return summary


@kernel
def _summarise(
    first: int,
    stop: int,
    nodes: Nodes,
    start: Offsets,
    other: Nodes,
    weights: Array,
    values: Array,
    totals: Floats,
    counts: Floats,
    highests: Array,
    lowests: Array,
) -> None:
    width = totals.shape[1]
    for place in range(first, stop):
        node = nodes[place]
        for link in range(start[node], start[node + 1]):
            ahead = other[min(link + AHEAD, len(other) - 1)] * values.shape[1]
            for column in range(0, width, 16):
                prefetch(values, ahead + column)
            near, weight = other[link], np.float64(weights[link]) if len(weights) else 1.0
            if near == node or not weight:
                continue
            # Short loops without branches, so that they are vectorised.
            for column in range(width):
                value = np.float64(values[near, column])
                present = weight if value == value else 0.0
                totals[place, column] += weight * (value if value == value else 0.0)
                counts[place, column] += present
            for column in range(width):
                own, highest, lowest = (
                    values[near, column],
                    highests[place, column],
                    lowests[place, column],
                )
                highests[place, column] = own if own > highest else highest
                lowests[place, column] = own if own < lowest else lowest
