"""A stored graph with one call's transfers laid over it, read a few accounts at a time."""

from collections import defaultdict
from functools import cached_property
from math import nan
from typing import Literal, NamedTuple

import numpy as np

from oddnodes.core.algorithms.subgraphs import pairs_among
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.lookup import one_ended_transfers
from oddnodes.core.graph.runs import distinct, ranges
from oddnodes.core.graph.transfers import Transfers
from oddnodes.core.patch.cutting import has_more_rows
from oddnodes.core.patch.features import set_features
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.types import Array, Floats

# The transfers that an account received, those that it sent, or both.
Side = Literal["in", "out", "all"]

MOST_LINKS = 5000  # followed in one step of a walk


class Links(NamedTuple):
    """Stored pairs, then the call's transfers, so a pair may repeat."""

    source: Array
    target: Array
    number: Array  # of the pair; the call's transfers follow the last


class Network:
    """The call's new accounts and transfers are numbered after the stored ones."""

    def __init__(self, graph: Graph, overlay: Overlay) -> None:
        self.graph, self.overlay = graph, overlay
        self.stored = graph.node_count
        edges = overlay.edges
        named = [*(end for edge in edges for end in edge[:2]), *overlay.features]
        self._numbers = {name: graph.ids.find(name) for name in set(named)}
        self._new = sorted(name for name, node in self._numbers.items() if node < 0)
        self._numbers |= {name: self.stored + place for place, name in enumerate(self._new)}
        self.added = Transfers(
            np.array([self._numbers[edge.source] for edge in edges], np.int32),
            np.array([self._numbers[edge.target] for edge in edges], np.int32),
            np.array([nan if edge.weight is None else edge.weight for edge in edges]),
            np.array([nan if edge.time is None else edge.time for edge in edges]),
            np.empty(0),
        )
        self.added_at: dict[int, list[int]] = defaultdict(list)
        for place, edge in enumerate(edges):
            for end in {self._numbers[edge.source], self._numbers[edge.target]}:
                self.added_at[end].append(place)

    @cached_property
    def features(self) -> dict[int, Floats]:
        """The whole rows of the accounts whose features the call sets."""
        rows = {}
        for name, given in self.overlay.features.items():
            node, blank = self._numbers[name], np.full(len(self.graph.feature_names), nan)
            rows[node] = np.array(self.graph.features[node]) if node < self.stored else blank
            set_features(self.graph, rows[node], name, given)
        return rows

    def number(self, node_id: str) -> int:
        return self._numbers[node_id] if node_id in self._numbers else self.graph.ids.find(node_id)

    def name(self, node: int) -> str:
        return self.graph.ids[node] if node < self.stored else self._new[node - self.stored]

    def transfer_id(self, transfer: int) -> str:
        """A call's own transfers have no ids, so they go by their place in it."""
        stored = self.graph.transfers
        return (
            stored.ids[transfer] if transfer < len(stored) else f"edges[{transfer - len(stored)}]"
        )

    def pair(self, source: int, target: int) -> int:
        """The stored pair's number, or -1."""
        if max(source, target) >= self.stored:
            return -1
        low, high = self.graph.out_start[source : source + 2].tolist()
        pair = low + int(self.graph.target[low:high].searchsorted(np.int32(target)))
        return pair if pair < high and self.graph.target[pair] == target else -1

    def pays_itself(self, node: int) -> bool:
        added = self.added_at.get(node, ())
        source, target = self.added.source, self.added.target
        return self.pair(node, node) >= 0 or any(source[at] == target[at] for at in added)

    def links(self, nodes: Array, side: Literal["in", "out"]) -> Links:
        """What reaches or leaves the sorted `nodes`, without transfers to oneself."""
        ends = self.added.target if side == "in" else self.added.source
        return self._links(self.pairs(nodes[nodes < self.stored], side), among(ends, nodes))

    def pairs(self, stored: Array, side: Literal["in", "out"]) -> Array:
        start = self.graph.in_start if side == "in" else self.graph.out_start
        first = start[stored]
        places = ranges(first, start[stored + 1] - first)
        return self.graph.in_pair[places] if side == "in" else places

    def has_more_rows(self, nodes: Array, most: int) -> Array:
        """Stored rows, counted without reading a hub's."""
        more, stored = np.zeros(len(nodes), bool), nodes < self.stored
        room = np.full(np.count_nonzero(stored), most)
        if len(self.graph.one_ended):
            room -= np.array([len(one_ended_transfers(self.graph, n)) for n in nodes[stored]], int)
        more[stored] = has_more_rows(self.graph, nodes[stored], room)
        return more

    def links_among(self, nodes: Array) -> Links:
        """What joins two of the sorted `nodes`."""
        inside = among(self.added.source, nodes) & among(self.added.target, nodes)
        return self._links(pairs_among(self.graph, nodes[nodes < self.stored]), inside)

    def weights(self, links: Links) -> Floats:
        pairs, added = self._split(links)
        amount = self.added.amount[added] if self.graph.weighted else np.ones(len(added))
        return np.concatenate([self.graph.weight[pairs], np.nan_to_num(amount)])

    def first_and_last_times(self, links: Links) -> tuple[Floats, Floats]:
        """NaN for a link with no dated transfer, and 0 for all in a graph without times."""
        graph, (pairs, added) = self.graph, self._split(links)
        if not graph.timed:
            return np.zeros(len(links.number)), np.zeros(len(links.number))
        low, high = graph.row_start[pairs], graph.row_start[pairs + 1]
        first, last = graph.time[low], graph.time[high - 1]
        for place in np.flatnonzero(np.isnan(last) & ~np.isnan(first)):  # blanks sort last
            last[place] = np.nanmax(graph.time[low[place] : high[place]])
        return np.append(first, self.added.time[added]), np.append(last, self.added.time[added])

    def steps(self, nodes: Array, side: Side) -> tuple[Array, Array]:
        """Each of the sorted `nodes` beside each of its distinct counterparties on that side."""
        keys = []
        if side != "in" or not self.graph.directed:
            sent = self.links(nodes, "out")
            keys.append(sent.source << 32 | sent.target)
        if side != "out" or not self.graph.directed:
            received = self.links(nodes, "in")
            keys.append(received.target << 32 | received.source)
        steps = distinct(np.concatenate(keys))
        return steps >> 32, steps & 0xFFFFFFFF

    def link_counts(self, nodes: Array, side: Side) -> Array:
        """Stored pairs only: what it costs to step on from each node."""
        stored = np.minimum(nodes, self.stored - 1)
        counts = np.zeros(len(nodes), np.int64)
        for start, other in ((self.graph.out_start, "in"), (self.graph.in_start, "out")):
            if side != other or not self.graph.directed:
                counts += start[stored + 1] - start[stored]
        return counts * (nodes < self.stored)

    def walkable(self, nodes: Array, side: Side) -> Array:
        """The sorted `nodes`, less as many of the busiest as take a step past `MOST_LINKS`."""
        counts = self.link_counts(nodes, side)
        if counts.sum() <= MOST_LINKS:
            return nodes
        order = counts.argsort(kind="stable")
        return np.sort(nodes[order[counts[order].cumsum() <= MOST_LINKS]])

    def _links(self, pairs: Array, chosen: Array) -> Links:
        graph, added = self.graph, self.added
        source = np.concatenate([graph.source[pairs], added.source[chosen]], dtype=np.int64)
        target = np.concatenate([graph.target[pairs], added.target[chosen]], dtype=np.int64)
        number = np.concatenate([pairs, graph.pair_count + chosen.nonzero()[0]])
        apart = source != target
        return Links(source[apart], target[apart], number[apart])

    def _split(self, links: Links) -> tuple[Array, Array]:
        """The stored pairs, and the places of the call's transfers."""
        stored = links.number < self.graph.pair_count
        return links.number[stored], links.number[~stored] - self.graph.pair_count


def among(values: Array, rising: Array) -> Array:
    """`np.isin` for a sorted set, which on a few values is several times quicker."""
    if not len(rising) or not len(values):
        return np.zeros(len(values), bool)
    return rising.take(rising.searchsorted(values), mode="clip") == values
