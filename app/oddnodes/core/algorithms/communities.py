"""Groups of nodes, numbered from 0. Amounts play no part: only who deals with whom."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from oddnodes.core.algorithms.hashing import id_hashes
from oddnodes.core.compiled import kernel
from oddnodes.core.graph.adjacency import neighbours
from oddnodes.core.graph.building import offsets, stable_order
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Nodes, Offsets

MOST_LEVELS = 30
MOST_SWEEPS = 6


class Level(NamedTuple):
    """A graph whose nodes stand for groups of the original nodes."""

    start: Offsets
    node: Nodes
    links: Nodes
    degree: Floats


def components(graph: Graph) -> Nodes:
    """Each node's connected component, with directions ignored.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> components(toy_graph("ab cb de")).tolist()
    [0, 0, 0, 1, 1]
    """
    return connected(graph.source, graph.target, graph.node_count)


def connected(source: Array, target: Array, count: int) -> Nodes:
    """The component of each of `count` nodes."""
    links = coo_array((np.ones(len(source), bool), (source, target)), (count, count))
    return connected_components(links, directed=False)[1]


def leiden(graph: Graph, seed: int = 0) -> Nodes:
    """Communities of high `modularity`, with greedy refinement.

    Each level moves nodes between communities, splits those into connected parts, and shrinks each
    part to one node.

    Parameters
    ----------
    seed
        With the ids, it fixes the order of the moves, which other nodes therefore do not shuffle.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> leiden(toy_graph("ab bc ca cd de ef fd")).tolist()
    [0, 0, 0, 1, 1, 1]

    References
    ----------
    Traag, Waltman and van Eck (2019). From Louvain to Leiden. Scientific Reports 9.
    """
    key = f"leiden {seed}"
    if key not in graph.derived:
        start, node, _ = neighbours(graph)
        level = Level(start, node, np.ones(len(node), np.int32), np.diff(start).astype(np.float64))
        turn = id_hashes(graph.ids, seed)
        community = shrunk_to = np.arange(graph.node_count, dtype=np.int32)
        for _ in range(MOST_LEVELS):
            count = len(community)
            order = np.argsort(turn).astype(np.int32)
            community = _improved(level, order, community, np.empty(0, np.int32))
            part = _improved(level, order, np.arange(count, dtype=np.int32), community)
            if part.max(initial=-1) + 1 == count:
                break
            level, shrunk_to = _shrunk(level, part), part[shrunk_to]
            inherited = np.empty(len(level.degree), np.int32)
            inherited[part] = community
            earliest = np.full(len(inherited), turn.max())
            np.minimum.at(earliest, part, turn)
            community, turn = inherited, earliest
        graph.derived[key] = shrunk_to
    return graph.derived[key]


def modularity(graph: Graph, community: Nodes) -> float:
    """The share of the edges inside communities, less the sum of their squared shares of edge ends.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> modularity(toy_graph("ab cd"), np.array([0, 0, 1, 1]))
    0.5

    References
    ----------
    Newman and Girvan (2004). Finding and evaluating community structure in networks. Physical
    Review E 69.
    """
    start, node, _ = neighbours(graph)
    if not len(node):
        return 0.0
    degree = np.diff(start)
    inside = np.count_nonzero(np.repeat(community, degree) == community[node])
    return float(inside / len(node) - np.sum((np.bincount(community, degree) / len(node)) ** 2))


def _improved(level: Level, order: Nodes, group: Nodes, within: Nodes) -> Nodes:
    count = len(group)
    group = group.copy()
    scratch = np.zeros(count, np.int32), np.empty(count + 1, np.int32), np.ones(count, bool)
    total = np.bincount(group, level.degree, count).astype(np.float64)
    for _ in range(1 if len(within) else MOST_SWEEPS):
        if not _sweep(*level, order, within, group, total, *scratch):
            break
    return _renumbered(group)


def _renumbered(group: Nodes) -> Nodes:
    return (np.cumsum(np.bincount(group) > 0, dtype=np.int32) - np.int32(1))[group]


def _shrunk(level: Level, part: Nodes) -> Level:
    degree = np.bincount(part, level.degree).astype(np.float64)
    count, room = len(degree), len(level.node)
    start = np.zeros(count + 1, np.int64)
    node, links = np.empty(room, np.int32), np.empty(room, np.int32)
    members = stable_order(part), offsets(part, count)
    _shrink(*level[:3], part, *members, np.full(count, -1), start, node, links)
    return Level(start, node[: start[-1]], links[: start[-1]], degree)


@kernel
def _sweep(
    start: Offsets,
    node: Nodes,
    links: Nodes,
    degree: Floats,
    order: Nodes,
    within: Nodes,
    group: Nodes,
    total: Floats,
    shared: Nodes,
    met: Nodes,
    waiting: Array,
) -> int:
    """Move each waiting node to the neighbouring group that gains most, and count the moves.

    With `within`, only nodes that are still alone move, and not out of their community.
    """
    ends = moves = 0
    for centre in range(len(degree)):
        ends += int(degree[centre])
    for centre in order:
        if not waiting[centre]:
            continue
        waiting[centre] = False
        found = 0
        for edge in range(start[centre], start[centre + 1]):
            if not len(within) or within[node[edge]] == within[centre]:
                met[found] = group[node[edge]]
                found += shared[group[node[edge]]] == 0
                shared[group[node[edge]]] += links[edge]
        own = best = group[centre]
        total[own] -= degree[centre]
        share = degree[centre] / max(ends, 1)
        most = shared[own] - share * total[own]
        for place in range(found):
            gain = shared[met[place]] - share * total[met[place]]
            shared[met[place]] = 0
            if gain > most + 1e-12:
                best, most = met[place], gain
        total[best] += degree[centre]
        if best != own:
            group[centre] = best
            moves += 1
            if len(within):
                waiting[best] = False
            else:
                for edge in range(start[centre], start[centre + 1]):
                    waiting[node[edge]] |= group[node[edge]] != best
    return moves


@kernel
def _shrink(
    start: Offsets,
    node: Nodes,
    links: Nodes,
    part: Nodes,
    members: Nodes,
    member_start: Offsets,
    place: Offsets,
    new_start: Offsets,
    new_node: Nodes,
    new_links: Nodes,
) -> None:
    filled = 0
    for own in range(len(place)):
        for member in members[member_start[own] : member_start[own + 1]]:
            for edge in range(start[member], start[member + 1]):
                other = part[node[edge]]
                if other == own:
                    continue
                if place[other] < new_start[own]:
                    place[other], new_node[filled], new_links[filled] = filled, other, 0
                    filled += 1
                new_links[place[other]] += links[edge]
        new_start[own + 1] = filled
