"""A node's place in the whole graph, and how a few new edges move it."""

import numpy as np

from oddnodes.core.algorithms.egonets import neighbour_counts
from oddnodes.core.compiled import kernel
from oddnodes.core.features.columns import Column
from oddnodes.core.features.laws import fit_laws, law_points, residuals
from oddnodes.core.features.neighbourhoods import links, summarise
from oddnodes.core.features.ties import close_ties
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Nodes, Offsets, Plain

DAMPING = 0.85
PAYEES = 2  # the place of that count among the local columns
SWEEPS = 4  # how far along a chain of new nodes an update travels

GRAPH_WIDE = [
    Column("pagerank", "PageRank, where an account that nobody pays has 1", side="in", shared=True),
    Column("core", "core number", "count", shared=True),
]
# Nothing about the community itself, such as its size: trees would use that as its name.
BELONGING = Column("belonging", "share of its counterparties in its own community", "share")
AROUND = [
    Column(
        "ties",
        "number of close ties",
        "count",
        "linked",
        "has {value} counterparties that share another with it or pay both ways",
        shared=True,
        grows=True,
    ),
    Column(
        "tied_share", "share of close ties among its counterparties", "share", "linked", shared=True
    ),
    Column(
        "strongest_tie", "strength of its closest tie", "count", "linked", shared=True, grows=True
    ),
]
TIED_SIDE = Column(
    "tied_{parties}",
    "number of close ties among its {parties}",
    "count",
    "linked",
    shared=True,
    grows=True,
)
RESIDUALS = {
    "density": Column(
        "density_residual", "log excess of links around it", behind="linked", shared=True
    ),
    "weight": Column("weight_residual", "log excess of money around it"),
}


def learn_laws(graph: Graph) -> Plain:
    return fit_laws(graph, list(RESIDUALS)[: 1 + graph.weighted])


def standing_columns(laws: Plain, directed: bool) -> list[Column]:
    sides = [TIED_SIDE.on("in"), TIED_SIDE.on("out")] * directed
    return GRAPH_WIDE + [BELONGING] + AROUND + sides + [RESIDUALS[law] for law in laws]


def graph_wide(graph: Graph) -> Floats:
    from oddnodes.core.algorithms.pagerank import (  # slow to import; no live call needs it
        pagerank,
        pair_matrix,
    )

    matrix = pair_matrix(graph, np.ones(graph.pair_count))
    rank = pagerank(matrix, 1e-4)
    unpaid = (1 - DAMPING + DAMPING * rank[np.diff(matrix.indptr) == 0].sum()) / graph.node_count
    del matrix
    core = neighbour_counts(graph).astype(np.int32)
    order = np.argsort(core, kind="stable").astype(np.int32)
    first = np.searchsorted(core[order], np.arange(core.max(initial=0) + 1))
    _peel(*links(graph, "all")[:2], core, order, np.argsort(order), first)
    return np.column_stack([rank / unpaid, core])


def moved(graph: Graph, stored: Array, degree: Array, payees: Array, nodes: Nodes) -> Array:
    """`GRAPH_WIDE` on a patch: `nodes` settle against their neighbours, which stay as stored."""
    rank, core = stored.T.astype(np.float64)
    floor = np.nan_to_num(core[nodes])
    rank[np.isnan(rank)] = 1
    core[nodes] = np.minimum(degree[nodes], np.where(floor > 0, floor + 1, np.inf))
    for _ in range(SWEEPS):
        passed = (rank / np.maximum(payees, 1))[:, None]
        rank[nodes] = 1 + DAMPING * summarise(graph, passed, nodes, "in").total[:, 0]
        _settle(nodes, *links(graph, "all")[:2], floor, core)
    return np.column_stack([rank, core])


def belonging(graph: Graph, community: Nodes) -> Floats:
    inside = np.zeros(graph.node_count)
    _share_inside(*links(graph, "all")[:2], community, inside)
    return inside[:, None]


def around(graph: Graph, laws: Plain, directed: bool) -> Floats:
    """The columns after `BELONGING`, which need no more than each node's egonet."""
    ties = close_ties(graph)
    count = np.diff(ties.start)

    def over_ties(operation: np.ufunc, values: Array) -> Floats:
        found = np.zeros(graph.node_count)
        found[count > 0] = operation.reduceat(values, ties.start[:-1][count > 0])
        return found

    columns = [count, count / np.maximum(neighbour_counts(graph), 1)]
    columns.append(over_ties(np.maximum, ties.strength))
    if directed:
        columns += [over_ties(np.add, flags) for flags in (ties.payer, ties.payee)]
    columns += [residuals(line, *law_points(graph, law)) for law, line in laws.items()]
    return np.column_stack(columns)


@kernel
def _peel(
    start: Offsets, other: Nodes, core: Nodes, order: Nodes, place: Offsets, first: Offsets
) -> None:
    """Degrees to core numbers, with the nodes kept in buckets (Batagelj and Zaversnik, 2003)."""
    for done in range(len(order)):
        node = order[done]
        for link in range(start[node], start[node + 1]):
            near = other[link]
            if core[near] > core[node]:
                front, held = first[core[near]], place[near]
                order[held], place[order[front]] = order[front], held
                order[front], place[near] = near, front
                first[core[near]] += 1
                core[near] -= 1


@kernel
def _settle(nodes: Nodes, start: Offsets, other: Nodes, floor: Floats, core: Floats) -> None:
    """Lower each node to the largest k with k neighbours of core number k or more."""
    for place, node in enumerate(nodes):
        low, high = floor[place], core[node]
        while low < high:
            middle, reached = np.ceil((low + high) / 2), 0
            for link in range(start[node], start[node + 1]):
                reached += core[other[link]] >= middle
            low, high = (middle, high) if reached >= middle else (low, middle - 1)
        core[node] = low


@kernel
def _share_inside(start: Offsets, other: Nodes, community: Nodes, inside: Floats) -> None:
    for node in range(len(inside)):
        for near in other[start[node] : start[node + 1]]:
            inside[node] += community[near] == community[node]
        inside[node] /= start[node + 1] - start[node]
