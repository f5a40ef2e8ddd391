"""The labels at each number of hops from a node, by a breadth-first search of bounded work."""

from dataclasses import dataclass, field

import numpy as np

from oddnodes.core.compiled import in_chunks, kernel
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Nodes, Offsets

HOPS = 6
MOST_LINKS = 512  # a search stops at the ring that would take it past these
SLOTS = 2048  # a power of two, well above that


@dataclass(frozen=True, eq=False)
class RingSearch:
    """A whole graph, and links that are not in it, sorted by `near`. Directions are ignored.

    Numbers past the graph's last node are nodes that only the extra links have.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> search, labels = RingSearch(toy_graph("ab bc cd")), np.array([-1, 0, -1, 1], np.int8)
    >>> search.count(np.array([0]), labels)[0, :3].tolist()
    [[1.0, 0.0], [0.0, 0.0], [0.0, 1.0]]
    """

    graph: Graph
    near: Offsets = field(default_factory=lambda: np.empty(0, np.int64))
    far: Offsets = field(default_factory=lambda: np.empty(0, np.int64))

    def count(self, nodes: Offsets, labels: Array) -> Floats:
        """Nodes x `HOPS` x the numbers of licit and of illicit nodes at just that distance."""
        return self._search(nodes, labels)[0]

    def meets_extra_links(self, nodes: Offsets) -> Array:
        return self._search(nodes, np.empty(0, np.int8))[1]

    def _search(self, nodes: Offsets, labels: Array) -> tuple[Floats, Array]:
        graph, found = self.graph, (np.zeros((len(nodes), HOPS, 2)), np.zeros(len(nodes), bool))
        pairs = (
            graph.out_start,
            graph.target,
            graph.in_start,
            graph.in_source,
            self.near,
            self.far,
        )

        def work(first: int, stop: int) -> None:
            scratch = np.full((SLOTS, 2), -1), np.empty(MOST_LINKS + 1, np.int64)
            parts = (part[first:stop] for part in found)
            _count_rings(nodes[first:stop], *pairs, labels, *scratch, *parts)

        in_chunks(work, len(nodes))
        return found


@kernel
def _count_rings(
    nodes: Offsets,
    out_start: Offsets,
    target: Nodes,
    in_start: Offsets,
    in_source: Nodes,
    extra_near: Offsets,
    extra_far: Offsets,
    labels: Array,
    seen: Array,
    queue: Offsets,
    counts: Floats,
    met_extra: Array,
) -> None:
    stored = len(out_start) - 1
    for place in range(len(nodes)):
        queue[0], low, high, work = nodes[place], 0, 1, 0
        _is_new(seen, place, nodes[place])
        for hop in range(HOPS):
            for node in queue[low:high]:
                extras = _after(extra_near, node) - _after(extra_near, node - 1)
                work += extras
                met_extra[place] |= extras > 0
                if node < stored:
                    work += (
                        out_start[node + 1] - out_start[node] + in_start[node + 1] - in_start[node]
                    )
                if work > MOST_LINKS:
                    break
            if work > MOST_LINKS:
                break
            end = high
            for node in queue[low:high]:
                payees = out_start[node + 1] - out_start[node] if node < stored else 0
                both = payees + in_start[node + 1] - in_start[node] if node < stored else 0
                extra = _after(extra_near, node - 1)
                for link in range(both + _after(extra_near, node) - extra):
                    if link < payees:
                        near = np.int64(target[out_start[node] + link])
                    elif link < both:
                        near = np.int64(in_source[in_start[node] + link - payees])
                    else:
                        near = extra_far[extra + link - both]
                    if _is_new(seen, place, near):
                        queue[end], end = near, end + 1
                        if near < len(labels) and labels[near] >= 0:
                            counts[place, hop, labels[near]] += 1
            low, high = high, end


@kernel
def _is_new(seen: Array, place: int, node: int) -> bool:
    """Add the node to a hash set of (owner, node), which a change of owner empties."""
    slot = (node * 2654435761 >> 12) & (SLOTS - 1)
    while seen[slot, 0] == place:
        if seen[slot, 1] == node:
            return False
        slot = (slot + 1) & (SLOTS - 1)
    seen[slot, 0], seen[slot, 1] = place, node
    return True


@kernel
def _after(rising: Offsets, value: int) -> int:
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rising[middle] <= value else (low, middle)
    return low
