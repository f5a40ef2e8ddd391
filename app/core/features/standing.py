"""A node's place in the whole graph, and how a few new edges move it."""

import numpy as np

from app.core.compiled import kernel
from app.core.features.columns import Column
from app.core.features.egonets import neighbour_counts
from app.core.features.laws import fit_laws, law_points, residuals
from app.core.features.neighbourhoods import links, summarise
from app.core.features.ties import close_ties
from app.core.graph import Graph
from app.core.types import Array, Floats, Nodes, Offsets, Plain

DAMPING = 0.85
PAYEES = 2  # the place of that count among the local columns
SWEEPS = 4  # how far along a chain of new nodes an update travels

GRAPH_WIDE = [
    Column("pagerank", "PageRank, where an account that nobody pays has 1", side="in", shared=True),
    Column("core", "core number", "count", shared=True),
]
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
RESIDUALS = {
    "density": Column(
        "density_residual", "log excess of links around it", behind="linked", shared=True
    ),
    "weight": Column("weight_residual", "log excess of money around it"),
}


def learn_laws(graph: Graph) -> Plain:
    return fit_laws(graph, list(RESIDUALS)[: 1 + graph.weighted])


def standing_columns(laws: Plain) -> list[Column]:
    return GRAPH_WIDE + AROUND + [RESIDUALS[law] for law in laws]


def graph_wide(graph: Graph) -> Floats:
    from app.core.pagerank import pagerank, pair_matrix  # slow to import; no live call needs it

    matrix = pair_matrix(graph, np.ones(graph.pair_count))
    rank = pagerank(matrix, 1e-4)
    unpaid = (1 - DAMPING + DAMPING * rank[np.diff(matrix.indptr) == 0].sum()) / graph.node_count
    del matrix
    core = neighbour_counts(graph).astype(np.int32)
    order = np.argsort(core, kind="stable").astype(np.int32)
    first = np.searchsorted(core[order], np.arange(core.max(initial=0) + 1))
    _peel(*links(graph, "all"), core, order, np.argsort(order), first)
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
        _settle(nodes, *links(graph, "all"), floor, core)
    return np.column_stack([rank, core])


def around(graph: Graph, laws: Plain) -> Floats:
    """`AROUND` and `RESIDUALS`, which need no more than each node's egonet."""
    (start, _), strength = close_ties(graph)
    ties = np.diff(start)
    strongest = np.zeros(graph.node_count)
    strongest[ties > 0] = np.maximum.reduceat(strength, start[:-1][ties > 0])
    excess = [residuals(line, *law_points(graph, law)) for law, line in laws.items()]
    return np.column_stack(
        [ties, ties / np.maximum(neighbour_counts(graph), 1), strongest, *excess]
    )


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
