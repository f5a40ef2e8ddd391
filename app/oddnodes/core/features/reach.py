"""The known labels within reach of a node. Its own label never counts."""

from typing import NamedTuple

import numpy as np

from oddnodes.core.compiled import in_chunks, kernel
from oddnodes.core.features.columns import Column, Side
from oddnodes.core.features.evidence import strongest
from oddnodes.core.features.neighbourhoods import Links, links
from oddnodes.core.features.ties import close_ties
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Nodes, Offsets

HOPS = 6
MOST_LINKS = 512  # a search stops at the ring that would take it past these
SLOTS = 2048  # a power of two, well above that
NO_EDGES = np.empty(0, np.int64)

DIRECT = [
    Column(
        "illicit_{parties}",
        "number of known illicit {parties}",
        "count",
        says="{moved} money {to} {value} accounts known to be illicit",
    ),
    Column("licit_{parties}", "number of known licit {parties}", "count"),
    Column("illicit_share_{parties}", "illicit share of its labelled {parties}", "share"),
]
TWO_HOPS = [
    Column("illicit_share_two_hops", "illicit share of the labels two hops away", "share"),
    Column("labels_two_hops", "number of paths to labels two hops away", "count"),
    Column("illicit_share_shared", "illicit share of those who share its counterparties", "share"),
    Column("illicit_exposure", "exposure of its counterparties to illicit accounts"),
]
RINGS = [
    *(
        Column(f"illicit_share_within_{hops}", f"illicit share within {hops} hops", "share")
        for hops in (2, 3, 4, HOPS)
    ),
    Column("illicit_share_nearby", "illicit share nearby, nearer labels counting more", "share"),
    Column("hops_to_illicit", "number of hops to a known illicit account", "count"),
    Column("hops_to_licit", "number of hops to a known licit account", "count"),
]
TIED = [
    Column(
        "illicit_ties",
        "number of known illicit close ties",
        "count",
        "linked",
        "is closely tied to {value} accounts known to be illicit",
    ),
    Column("licit_ties", "number of known licit close ties", "count", "linked"),
    Column("illicit_share_ties", "illicit share of its labelled close ties", "share", "linked"),
    Column("illicit_share_strong", "illicit share of its strongest ties", "share", "linked"),
    Column("illicit_share_alike", "illicit share of its closest ties", "share", "linked"),
]


class Search(NamedTuple):
    """Where rings are searched: a whole graph, and edges that are not in it, sorted by `near`."""

    graph: Graph
    near: Offsets = NO_EDGES
    far: Offsets = NO_EDGES


def reach_columns(directed: bool, tied: bool) -> list[Column]:
    direct = [column.on(side) for side in _sides(directed) for column in DIRECT]
    return direct + TWO_HOPS + TIED * tied + RINGS


def tally(graph: Graph, labels: Array) -> Nodes:
    """How many licit and how many illicit neighbours each node has."""
    counts = np.zeros((graph.node_count, 2), np.int32)
    _tally(*links(graph, "all")[:2], labels, counts)
    return counts


def close_by(
    graph: Graph,
    nodes: Nodes,
    labels: Array,
    further: tuple[Array, Nodes],
    degree: Array,
    directed: bool,
    tied: list[Links],
) -> Floats:
    """The columns before `RINGS`.

    `further` is the labels for the second hop, and their `tally`. `tied` is empty, or the close
    ties unweighted, by strength and by overlap.
    """
    groups = [links(graph, side) for side in _sides(directed)] + tied
    sums = np.zeros((len(groups) + 2, 2, len(nodes)))
    for among, found in zip(groups, sums, strict=False):
        _add_labels(nodes, *among, labels, found)
    _add_second_hops(nodes, *groups[0][:2], *further, degree, sums[-2], sums[-1])
    *direct, paths, shared = sums
    columns = [
        part for found in direct[: len(groups) - len(tied)] for part in _counts_and_share(found)
    ]
    columns += [_share(paths), paths.sum(axis=0), _share(shared, 0.1), shared[1]]
    if tied:
        plain, strong, alike = direct[-3:]
        columns += [*_counts_and_share(plain), _share(strong), _share(alike, 0.01)]
    return np.array(columns).T


def rings(search: Search, nodes: Offsets, labels: Array) -> Floats:
    """`RINGS`. Numbers past the graph's last node are nodes that only the extra edges have."""
    graph, counts = search.graph, np.zeros((len(nodes), HOPS, 2))
    pairs = (graph.out_start, graph.target, graph.in_start, graph.in_source, *search[1:])

    def work(first: int, stop: int) -> None:
        scratch = np.full((SLOTS, 2), -1), np.empty(MOST_LINKS + 1, np.int64)
        _count_rings(nodes[first:stop], *pairs, labels, *scratch, counts[first:stop])

    in_chunks(work, len(nodes))
    within = counts.cumsum(axis=1)
    shares = _share(within[:, [1, 2, 3, -1]].T).T
    nearby = _share((counts.transpose(2, 0, 1) * 0.5 ** np.arange(HOPS)).sum(axis=2), 0.2)
    hops = np.where(within[:, -1] > 0, 1.0 + (within == 0).sum(axis=1), np.nan)
    return np.column_stack([shares, nearby, hops[:, ::-1]])


def joined(near: Floats, far: Floats) -> Floats:
    """`close_by` and `rings`, all NaN for a node with no label in reach."""
    rows = np.hstack([near, far])
    rows[~(np.nan_to_num(rows) > 0).any(axis=1)] = np.nan
    return rows


def behind(graph: Graph, column: Column, node: int, labels: Array, counts: Nodes) -> Nodes:
    """The neighbours that hold the labels a column counts, or that lead to them."""
    wanted = int("illicit" in column.code)
    among = (
        Links(*close_ties(graph)[:2]) if column.behind == "linked" else links(graph, column.side)
    )
    others = among.of(node)
    weight = (labels[others] == wanted).astype(np.float64)
    if column in TWO_HOPS + RINGS:
        beyond = counts[others, wanted] - (labels[node] == wanted)
        weight += beyond / (1 + counts[others].sum(axis=1))
    return strongest(others[weight > 0], weight[weight > 0])


def _sides(directed: bool) -> list[Side]:
    return ["all", "in", "out"] if directed else ["all"]


def _counts_and_share(counts: Floats) -> list[Floats]:
    return [counts[1], counts[0], _share(counts)]


def _share(counts: Floats, smoothing: float = 1.0) -> Floats:
    """Drawn towards 0, so that one illicit neighbour in one counts for less than five in five."""
    total = counts[0] + counts[1]
    return np.where(total > 0, counts[1] / (total + smoothing), np.nan)


@kernel
def _tally(start: Offsets, other: Nodes, labels: Array, counts: Nodes) -> None:
    for node in range(len(labels)):
        if labels[node] >= 0:
            for link in range(start[node], start[node + 1]):
                counts[other[link], labels[node]] += 1


@kernel
def _add_labels(
    nodes: Nodes, start: Offsets, other: Nodes, weight: Array, labels: Array, sums: Floats
) -> None:
    for place, node in enumerate(nodes):
        for link in range(start[node], start[node + 1]):
            if other[link] != node and labels[other[link]] >= 0:
                sums[labels[other[link]], place] += weight[link] if len(weight) else 1.0


@kernel
def _add_second_hops(
    nodes: Nodes,
    start: Offsets,
    other: Nodes,
    labels: Array,
    counts: Nodes,
    degree: Array,
    paths: Floats,
    shared: Floats,
) -> None:
    for place, node in enumerate(nodes):
        for near in other[start[node] : start[node + 1]]:
            for label in range(2):
                # Taken out here, in whole numbers: a rounding error could give the label away.
                others = max(counts[near, label] - (labels[node] == label), 0)
                paths[label, place] += others
                shared[label, place] += others / max(degree[near], 1)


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
) -> None:
    stored = len(labels)
    for place in range(len(nodes)):
        queue[0], low, high, work = nodes[place], 0, 1, 0
        _is_new(seen, place, nodes[place])
        for hop in range(HOPS):
            for node in queue[low:high]:
                work += _after(extra_near, node) - _after(extra_near, node - 1)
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
                        if near < stored and labels[near] >= 0:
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
