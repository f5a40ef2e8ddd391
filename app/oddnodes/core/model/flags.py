"""Accounts whose labels come from the same flagged transfer, and so give each other away."""

import numpy as np

from oddnodes.core.algorithms.communities import leiden
from oddnodes.core.graph.building import build_graph
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.graph.joining import select_ids
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.types import Array, Nodes

# An account with more flagged partners than both of these would pull too many into one fold.
HUB_PARTNERS, HUB_SHARE = 20, 0.05


def from_flags(graph: Graph) -> Array:
    """True where a node's label only repeats the flags of its transfers."""
    if len(graph.label_from_flags):
        return np.array(graph.label_from_flags)
    return np.zeros(graph.node_count, bool)


def flagged_ends(graph: Graph) -> tuple[Nodes, Nodes]:
    """The two accounts of each flagged transfer that labels at least one of them.

    Where a flag is not known, as in format 1, any transfer between two illicit accounts counts.
    """
    if "flagged ends" not in graph.derived:
        transfers, derived = graph.transfers, from_flags(graph)
        illicit = graph.labels == 1
        flagged = np.empty(0, np.int64)
        if derived.any():
            flag = transfers.flag if len(transfers.flag) else UNLABELLED
            suspect = illicit[transfers.source] & illicit[transfers.target]
            flagged = np.flatnonzero((flag == 1) | (suspect & (flag == UNLABELLED)))
        source, target = transfers.source[flagged], transfers.target[flagged]
        two_ended = (source != NO_NODE) & (target != NO_NODE) & (source != target)
        kept = two_ended & (derived[source] | derived[target])
        graph.derived["flagged ends"] = source[kept], target[kept]
    return graph.derived["flagged ends"]


def flag_groups(graph: Graph) -> Array:
    """Each node's group, named by its first member: a community of the flagged transfers.

    A fit may not learn from the flagged partners of the accounts that it holds out. Holding out
    a ring as a whole leaves it few partners to give up.
    """
    if "flag groups" not in graph.derived:
        groups = np.arange(graph.node_count)
        pairs = np.unique(np.sort(flagged_ends(graph), axis=0), axis=1)
        partners = np.bincount(pairs.ravel(), minlength=graph.node_count)
        hub = partners > max(HUB_PARTNERS, HUB_SHARE * np.count_nonzero(partners))
        pairs = pairs[:, ~hub[pairs].any(axis=0)]
        if pairs.size:
            members, ends = np.unique(pairs.ravel(), return_inverse=True)
            source, target = ends.astype(np.int32).reshape(2, -1)
            flagged = build_graph(
                select_ids(graph.ids, np.isin(groups, members)), source, target, directed=False
            )
            _, first, group = np.unique(leiden(flagged, 0), return_index=True, return_inverse=True)
            groups[members] = members[first[group]]
        graph.derived["flag groups"] = groups
    return graph.derived["flag groups"]
