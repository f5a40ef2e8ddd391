"""The edges of one moment, and how those of two moments differ."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from oddnodes.core.graph.building import offsets
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.netting import pair_keys
from oddnodes.core.types import Array, Floats, Nodes

# An edge's money moves between these shares of its total, so a stray small row does not date it.
MOVING_SHARES = (0.05, 0.95)


class Snapshot(NamedTuple):
    """Directed edges of positive weight, sorted, in a numbering shared with other snapshots."""

    present: Array  # a mask over the shared numbering
    source: Nodes
    target: Nodes
    weight: Floats
    transfers: Floats
    pair: Array  # the graph's pair behind each edge
    moving: Floats  # edge x (when its money began to move, when it ended); NaN where unknown
    directed: bool

    def matrix(self) -> csr_array:
        """Weights among the present nodes, and one more that stands for all absent ones."""
        place, size = places(self.present), int(self.present.sum()) + 1
        start = offsets(place[self.source], size).astype(np.int32)
        return csr_array((self.weight, place[self.target], start), (size, size))

    def renumbered(self, place: Nodes, node_count: int) -> "Snapshot":
        present = np.zeros(node_count, bool)
        present[place[self.present]] = True
        source, target = place[self.source], place[self.target]
        # An id that the other graph spells otherwise may move past its neighbours.
        order = np.argsort(_keys(source, target)) if (np.diff(place) < 0).any() else slice(None)
        columns: tuple[Array, ...] = (self.weight, self.transfers, self.pair, self.moving)
        weight, transfers, pair, moving = (column[order] for column in columns)
        source, target = source[order], target[order]
        return Snapshot(present, source, target, weight, transfers, pair, moving, self.directed)


def places(mask: Array) -> Nodes:
    """The number of each node among those in the mask."""
    return np.cumsum(mask, dtype=np.int32) - np.int32(1)


def snapshot_of(graph: Graph, self_loops: bool, rows: Array | None = None) -> Snapshot:
    """The whole graph, or just these rows (in rising order) and the nodes that they name."""
    present = np.full(graph.node_count, rows is None)
    if rows is None:
        pair, weight, transfers = np.arange(graph.pair_count), graph.weight, graph.count
        amount, time, first = graph.amount, graph.time, graph.row_start[:-1]
    else:
        amount, time = graph.amount[rows], graph.time[rows]
        pair = np.searchsorted(graph.row_start, rows, "right") - 1
        first = np.flatnonzero(np.diff(pair, prepend=-1))
        counts = graph.row_count[rows] if len(graph.row_count) else np.ones(len(rows))
        pair, weight = pair[first], np.add.reduceat(amount, first)
        transfers = np.add.reduceat(counts, first)
    source, target = graph.source[pair], graph.target[pair]
    present[source] = present[target] = True
    edges = np.flatnonzero((weight > 0) & (self_loops | (source != target)))
    source, target = source[edges], target[edges]
    if not graph.directed:
        back = source != target
        source, target = np.append(source, target[back]), np.append(target, source[back])
        order = np.argsort(_keys(source, target))
        source, target, edges = source[order], target[order], np.append(edges, edges[back])[order]
    moving = _moving_times(amount, time, first, weight)[edges]
    columns = (weight[edges], transfers[edges], pair[edges], moving)
    return Snapshot(present, source, target, *columns, graph.directed)


def _moving_times(amount: Floats, time: Floats, first: Array, weight: Floats) -> Floats:
    """For runs of rows in time order, when each had moved the MOVING_SHARES of its weight."""
    if not len(time):
        return np.full((len(first), 2), np.nan)
    lengths = np.diff(first, append=len(amount))
    # Shares rather than amounts, so that one huge run does not swallow those after it.
    running = np.cumsum(amount / np.repeat(np.where(weight > 0, weight, 1), lengths))
    reached = np.append(0, running)[first, None] + MOVING_SHARES
    return time.take(np.searchsorted(running, reached), mode="clip")


@dataclass(frozen=True, eq=False)
class Changes:
    """The edges of either snapshot, sorted, among the nodes of either. 0 marks an absent edge."""

    nodes: Array  # each node's number in the shared numbering
    source: Nodes
    target: Nodes
    before: Floats
    after: Floats
    transfers: Floats  # in the later snapshot
    pair: Array
    new_moving: Floats  # `Snapshot.moving` for each of `new`
    directed: bool  # where it is not, each edge is here in both directions

    @property
    def node_count(self) -> int:
        return len(self.nodes)

    @cached_property
    def kept(self) -> Array:
        return np.flatnonzero((self.before > 0) & (self.after > 0))

    @cached_property
    def lost(self) -> Array:
        return np.flatnonzero(self.after == 0)

    @cached_property
    def new(self) -> Array:
        return np.flatnonzero(self.before == 0)

    def total(self, ends: Nodes, values: Array | None = None) -> Floats:
        """Add up one value for each edge, or count the edges, at these ends."""
        return np.bincount(ends, values, self.node_count).astype(np.float64, copy=False)

    def at_both_ends(self, edges: Array, values: Array | None = None) -> Floats:
        return self.total(self.source[edges], values) + self.total(self.target[edges], values)

    @cached_property
    def business(self) -> Floats:
        """The weight of each node's edges, each at the larger of its two."""
        larger = np.maximum(self.before, self.after)
        return self.total(self.source, larger) + self.total(self.target, larger)

    @cached_property
    def degree_before(self) -> Floats:
        return self.at_both_ends(self.kept) + self.at_both_ends(self.lost)

    @cached_property
    def degree_after(self) -> Floats:
        return self.at_both_ends(self.kept) + self.at_both_ends(self.new)


def changes_between(before: Snapshot, after: Snapshot) -> Changes:
    keys = np.append(_keys(before.source, before.target), _keys(after.source, after.target))
    order = np.argsort(keys, kind="stable")  # merges the two sorted runs in linear time
    keys = keys[order]
    distinct = np.diff(keys, prepend=-1) > 0
    edge = np.empty(len(keys), np.int32)
    edge[order] = places(distinct)
    earlier, later = np.split(edge, [len(before.source)])
    keys = keys[distinct]

    def column(edges: Array, values: Array) -> Array:
        result = np.zeros(len(keys), values.dtype)
        result[edges] = values
        return result

    earlier_weight = column(earlier, before.weight)
    either = before.present | after.present
    place = places(either)
    return Changes(
        nodes=np.flatnonzero(either),
        source=place[keys >> 32],
        target=place[keys & 0xFFFFFFFF],
        before=earlier_weight,
        after=column(later, after.weight),
        transfers=column(later, after.transfers),
        pair=column(later, after.pair),
        new_moving=after.moving[earlier_weight[later] == 0],
        directed=after.directed,
    )


def _keys(source: Nodes, target: Nodes) -> Array:
    return pair_keys(source, target, directed=True)
