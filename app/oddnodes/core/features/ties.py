"""Close ties: counterparties that share a third one, or that pay each other both ways.

A node's close ties are its egonet without the members that hang on a single edge. A ring is made
of them, however many ordinary payments its members make besides.
"""

from typing import NamedTuple

import numpy as np

from oddnodes.core.algorithms.orientation import oriented_edges
from oddnodes.core.compiled import in_chunks, kernel
from oddnodes.core.features.neighbourhoods import Links
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Nodes, Offsets

LANES = 2  # each needs a count for every edge


class Ties(NamedTuple):
    start: Offsets
    other: Nodes
    strength: Array  # counterparties in common, plus 1 if money moves both ways
    payer: Array  # 1 where the other pays the node, else 0
    payee: Array

    def by_overlap(self, degree: Array) -> Links:
        """Weighed by the squared share of their counterparties that the two have in common."""
        together = np.repeat(degree, np.diff(self.start)) + degree[self.other] - self.strength
        return self.weighed(np.square(self.strength / np.maximum(together, 1)))

    def weighed(self, weight: Array) -> Links:
        return Links(self.start, self.other, weight)


def close_ties(graph: Graph) -> Ties:
    if "ties" not in graph.derived:
        rank, start, higher, _ = oriented_edges(graph)
        count = graph.node_count
        lanes = LANES if len(higher) > 50_000 else 1

        def work(first: int, stop: int) -> Nodes:
            common = np.zeros(len(higher), np.int32)
            for lane in range(first, stop):
                _count_common(lane, lanes, start, higher, np.zeros(count, np.int64), common)
            return common

        common, *others = in_chunks(work, lanes, 1)
        while others:
            common += others.pop()
        node = np.empty(count, np.int32)
        node[rank] = np.arange(count, dtype=np.int32)
        pairs = (graph.out_start, graph.target, graph.in_start, graph.in_source)
        if graph.directed:
            _add_mutual(node, rank, *pairs, start, higher, np.zeros(count, np.int32), common)
        size = 2 * np.count_nonzero(common)
        tie_start = np.zeros(count + 2, np.int64)
        ties = Ties(tie_start[:-1], np.empty(size, np.int32), *np.ones((3, size), np.float32))
        _list_both_ways(node, start, higher, common, tie_start, ties.other, ties.strength)
        if graph.directed:
            _mark(*ties[:2], *pairs[2:], np.full(count, -1, np.int32), ties.payer)
            _mark(*ties[:2], *pairs[:2], np.full(count, -1, np.int32), ties.payee)
        graph.derived["ties"] = ties
    return graph.derived["ties"]


@kernel
def _count_common(
    lane: int, lanes: int, start: Offsets, higher: Array, via: Offsets, common: Nodes
) -> None:
    for low in range(lane, len(via), lanes):
        first = start[low]
        for edge in range(first, start[low + 1]):
            via[higher[edge]] = edge + 1
        for edge in range(first, start[low + 1]):
            for onward in range(start[higher[edge]], start[higher[edge] + 1]):
                if via[higher[onward]] > first:
                    common[edge] += 1
                    common[onward] += 1
                    common[via[higher[onward]] - 1] += 1


@kernel
def _add_mutual(
    node: Nodes,
    rank: Nodes,
    out_start: Offsets,
    target: Nodes,
    in_start: Offsets,
    in_source: Nodes,
    start: Offsets,
    higher: Array,
    mutual: Nodes,
    common: Nodes,
) -> None:
    for low in range(len(node)):
        link, stop, found = in_start[node[low]], in_start[node[low] + 1], False
        for pair in range(out_start[node[low]], out_start[node[low] + 1]):
            while link < stop and in_source[link] < target[pair]:
                link += 1
            if link < stop and in_source[link] == target[pair]:
                mutual[rank[target[pair]]], found = low + 1, True
        if found:
            for edge in range(start[low], start[low + 1]):
                common[edge] += mutual[higher[edge]] == low + 1


@kernel
def _list_both_ways(
    node: Nodes,
    start: Offsets,
    higher: Array,
    common: Nodes,
    tie_start: Offsets,
    other: Nodes,
    strength: Array,
) -> None:
    """A counting sort, whose offsets move down one place as they are used."""
    for low in range(len(node)):
        for edge in range(start[low], start[low + 1]):
            if common[edge]:
                tie_start[node[low] + 2] += 1
                tie_start[node[higher[edge]] + 2] += 1
    for place in range(1, len(tie_start)):
        tie_start[place] += tie_start[place - 1]
    for low in range(len(node)):
        for edge in range(start[low], start[low + 1]):
            if common[edge]:
                for near, far in ((node[low], node[higher[edge]]), (node[higher[edge]], node[low])):
                    other[tie_start[near + 1]], strength[tie_start[near + 1]] = far, common[edge]
                    tie_start[near + 1] += 1


@kernel
def _mark(
    start: Offsets, other: Nodes, side_start: Offsets, side: Nodes, seen: Nodes, flags: Array
) -> None:
    """Flag the ties that are also among the node's payers, or among its payees."""
    for node in range(len(seen)):
        if start[node] < start[node + 1]:
            for link in range(side_start[node], side_start[node + 1]):
                seen[side[link]] = node
            for tie in range(start[node], start[node + 1]):
                flags[tie] = seen[other[tie]] == node
