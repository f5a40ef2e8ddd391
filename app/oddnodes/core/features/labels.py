"""The known labels within reach of a node. Its own label never counts."""

from typing import NamedTuple

import numpy as np

from oddnodes.core.algorithms.rings import HOPS
from oddnodes.core.compiled import kernel
from oddnodes.core.features.columns import WORDS, Column, Side, by_name
from oddnodes.core.features.neighbourhoods import Links, links
from oddnodes.core.features.ties import close_ties
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Nodes, Offsets

WITHIN = (2, 3, 4, HOPS)


def _columns(titles: dict[str, str]) -> list[Column]:
    return [Column(name, title, "labels") for name, title in titles.items()]


DIRECT = _columns(
    {
        "illicit_{parties}": "number of known illicit {parties}",
        "licit_{parties}": "number of known licit {parties}",
        "illicit_share_{parties}": "illicit share of its labelled {parties}",
    }
)
FURTHER = _columns(
    {
        "illicit_share_two_hops": "illicit share of the labels two hops away",
        "labels_two_hops": "number of paths to labels two hops away",
        "illicit_share_shared": "illicit share of those who share its counterparties",
        "illicit_exposure": "exposure of its counterparties to illicit accounts",
        **{f"illicit_share_within_{hops}": f"illicit share within {hops} hops" for hops in WITHIN},
        "illicit_share_nearby": "illicit share nearby, nearer labels counting more",
        "hops_to_illicit": "number of hops to a known illicit account",
        "hops_to_licit": "number of hops to a known licit account",
    }
)
TIED = _columns(
    {
        "illicit_ties": "number of known illicit close ties",
        "licit_ties": "number of known licit close ties",
        "illicit_share_ties": "illicit share of its labelled close ties",
        "illicit_share_strong": "illicit share of its strongest ties",
        "illicit_share_alike": "illicit share of its closest ties",
    }
)


class Tally(NamedTuple):
    labels: Array
    counts: Nodes  # each node's licit and illicit neighbours


def label_columns(directed: bool, tied: bool) -> list[Column]:
    direct = [column.on(side) for side in _sides(directed) for column in DIRECT]
    return [*direct, *FURTHER, *(TIED if tied else [])]


def tally(graph: Graph, labels: Array) -> Tally:
    counts = np.zeros((graph.node_count, 2), np.int32)
    _tally(*links(graph, "all")[:2], labels, counts)
    return Tally(labels, counts)


def at_one_hop(graph: Graph, nodes: Nodes, labels: Array, directed: bool) -> dict[str, Array]:
    values: dict[str, Array] = {}
    for side in _sides(directed):
        values |= _counts_and_share(
            WORDS[side]["parties"], _sums(links(graph, side), nodes, labels)
        )
    return values


def among_ties(graph: Graph, nodes: Nodes, labels: Array, by_overlap: Links) -> dict[str, Array]:
    ties = close_ties(graph)
    return _counts_and_share("ties", _sums(Links(ties.start, ties.other), nodes, labels)) | {
        "illicit_share_strong": _share(_sums(ties.weighed(ties.strength), nodes, labels)),
        "illicit_share_alike": _share(_sums(by_overlap, nodes, labels), 0.01),
    }


def at_two_hops(graph: Graph, nodes: Nodes, seen: Tally, degree: Array) -> dict[str, Array]:
    paths, shared = np.zeros((2, 2, len(nodes)))
    _add_second_hops(nodes, *links(graph, "all")[:2], *seen, degree, paths, shared)
    return {
        "illicit_share_two_hops": _share(paths),
        "labels_two_hops": paths.sum(axis=0),
        "illicit_share_shared": _share(shared, 0.1),
        "illicit_exposure": shared[1],
    }


def in_rings(counts: Floats) -> dict[str, Array]:
    """From the counts of a `RingSearch`."""
    within = counts.cumsum(axis=1)
    to_licit, to_illicit = np.where(within[:, -1] > 0, 1.0 + (within == 0).sum(axis=1), np.nan).T
    nearby = (counts.transpose(2, 0, 1) * 0.5 ** np.arange(HOPS)).sum(axis=2)
    return {f"illicit_share_within_{hops}": _share(within[:, hops - 1].T) for hops in WITHIN} | {
        "illicit_share_nearby": _share(nearby, 0.2),
        "hops_to_illicit": to_illicit,
        "hops_to_licit": to_licit,
    }


def _sides(directed: bool) -> list[Side]:
    return ["all", "in", "out"] if directed else ["all"]


COLUMNS = by_name(label_columns(directed=True, tied=True))


def _sums(among: Links, nodes: Nodes, labels: Array) -> Floats:
    sums = np.zeros((2, len(nodes)))
    _add_labels(nodes, *among, labels, sums)
    return sums


def _counts_and_share(whom: str, counts: Floats) -> dict[str, Array]:
    licit, illicit = counts
    return {
        f"illicit_{whom}": illicit,
        f"licit_{whom}": licit,
        f"illicit_share_{whom}": _share(counts),
    }


def _share(counts: Floats, smoothing: float = 1.0) -> Floats:
    """Drawn towards 0, so that one illicit neighbour in one counts for less than five in five."""
    licit, illicit = counts
    return np.where(licit + illicit > 0, illicit / (licit + illicit + smoothing), np.nan)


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
