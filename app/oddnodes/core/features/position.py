"""A node's place in the whole graph, and how a few new edges move it."""

import numpy as np

from oddnodes.core.algorithms.cores import core_numbers, settle_cores
from oddnodes.core.algorithms.egonets import neighbour_counts
from oddnodes.core.algorithms.pagerank import DAMPING, relative_pagerank
from oddnodes.core.compiled import kernel
from oddnodes.core.features.columns import Column, by_name
from oddnodes.core.features.laws import PowerLaw, law_points
from oddnodes.core.features.neighbourhoods import links, summarise
from oddnodes.core.features.ties import close_ties
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Nodes, Offsets

CENTRALITIES = ("pagerank", "core")
SWEEPS = 4  # how far along a chain of new nodes an update travels
# Where nearly all egonets are stars, the law fits so closely that any residual would seem rare.
LAW_TOLERANCE = 0.01


def _count(name: str, title: str) -> Column:
    return Column(name, title, "structure", shared=True, grows=True)


POSITION = [
    Column(
        "pagerank", "PageRank, where an account that nobody pays has 1", "structure", shared=True
    ),
    Column("core", "core number", "structure", shared=True),
    # Nothing about the community itself, such as its size: trees would use that as its name.
    Column("belonging", "share of its counterparties in its own community", "structure"),
    _count("ties", "number of close ties"),
    Column("tied_share", "share of close ties among its counterparties", "structure", shared=True),
    _count("strongest_tie", "strength of its closest tie"),
]
DIRECTED_TIES = [
    _count("tied_payers", "number of close ties among its payers"),
    _count("tied_payees", "number of close ties among its payees"),
]
RESIDUALS = {
    "density": Column(
        "density_residual", "log excess of links around it", "structure", shared=True
    ),
    "weight": Column("weight_residual", "log excess of money around it", "structure"),
}
COLUMNS = by_name([*POSITION, *DIRECTED_TIES, *RESIDUALS.values()])


def fit_laws(graph: Graph) -> dict[str, PowerLaw]:
    """Two accounts that deal only with each other are left out, and so move nobody's residual."""
    degree = neighbour_counts(graph)
    attached = degree > 1
    attached[graph.source[degree[graph.target] > 1]] = True
    attached[graph.target[degree[graph.source] > 1]] = True
    laws = {}
    for law in ["density", "weight"] if graph.weighted else ["density"]:
        x, y = law_points(graph, law)
        laws[law] = PowerLaw.fit(x[attached], y[attached], tolerance=LAW_TOLERANCE)
    return laws


def position_columns(laws: dict[str, PowerLaw], directed: bool) -> list[Column]:
    return [*POSITION, *(DIRECTED_TIES if directed else []), *(RESIDUALS[law] for law in laws)]


def centralities(graph: Graph) -> dict[str, Array]:
    """The columns that need the whole graph."""
    return {"pagerank": relative_pagerank(graph, 1e-4), "core": core_numbers(graph)}


def updated_centralities(graph: Graph, values: dict[str, Array], nodes: Nodes) -> dict[str, Array]:
    """`centralities` on a patch: `nodes` settle against their neighbours, which stay as stored.

    `values` holds the stored centralities, NaN for a new node, and the enlarged graph's degrees.
    """
    rank, core = (values[name].astype(np.float64) for name in ("pagerank", "core"))
    degree, floor = values["degree"], np.nan_to_num(core[nodes])
    payees = np.maximum(values.get("out_degree", degree), 1)
    rank[np.isnan(rank)] = 1
    core[nodes] = np.minimum(degree[nodes], np.where(floor > 0, floor + 1, np.inf))
    for _ in range(SWEEPS):
        rank[nodes] = (
            1 + DAMPING * summarise(graph, (rank / payees)[:, None], nodes, "in").total[:, 0]
        )
        settle_cores(nodes, *links(graph, "all")[:2], floor, core)
    return {"pagerank": rank, "core": core}


def surroundings(graph: Graph, laws: dict[str, PowerLaw], community: Nodes) -> dict[str, Array]:
    """The columns that need no more than each node's egonet."""
    ties, belonging = close_ties(graph), np.zeros(graph.node_count)
    count = np.diff(ties.start)
    _share_inside(*links(graph, "all")[:2], community, belonging)

    def over_ties(operation: np.ufunc, values: Array) -> Floats:
        found = np.zeros(graph.node_count)
        found[count > 0] = operation.reduceat(values, ties.start[:-1][count > 0])
        return found

    return {
        "belonging": belonging,
        "ties": count,
        "tied_share": count / np.maximum(neighbour_counts(graph), 1),
        "strongest_tie": over_ties(np.maximum, ties.strength),
        "tied_payers": over_ties(np.add, ties.payer),
        "tied_payees": over_ties(np.add, ties.payee),
    } | {RESIDUALS[law].name: line.residuals(*law_points(graph, law)) for law, line in laws.items()}


@kernel
def _share_inside(start: Offsets, other: Nodes, community: Nodes, inside: Floats) -> None:
    for node in range(len(inside)):
        for near in other[start[node] : start[node + 1]]:
            inside[node] += community[near] == community[node]
        inside[node] /= start[node + 1] - start[node]
