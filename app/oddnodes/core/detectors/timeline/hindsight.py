"""Evidence for account scores that no transfer had when it was made. Used without flags."""

from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
from scipy import sparse

from oddnodes.core.detectors.timeline.feed import Batch
from oddnodes.core.features.typologies import BRIEF_UP_TO, WEB_DAYS
from oddnodes.core.graph.netting import by_pair
from oddnodes.core.partitions.ordering import nth_lowest
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Array, Floats, Nodes

WEB_SHARE = 0.08  # of the transfers, the highest-scoring
MOST_PAIRS = 100  # an account with more, such as a shop, joins no web
SHIFTS = (0, 0.5)  # of the windows of WEB_DAYS
LOOP_WEIGHT = 3
LINK = np.dtype([("source", "i4"), ("target", "i4"), ("age", "f8")])


def pair_sizes(transfers: Batch, accounts: int, workspace: Workspace = HERE) -> tuple[Array, Array]:
    """The transfers that each one's pair ever makes, and each account's distinct pairs."""
    groups = by_pair(*transfers.ends, True, workspace)
    sizes, distinct = workspace.growing(len(transfers), np.int32), np.zeros(accounts + 1, np.int64)
    for own_sizes, own_pairs in groups.map(partial(_pair_sizes, accounts), *transfers.ends):
        sizes.extend(own_sizes)
        distinct += own_pairs
    return groups.undealt(sizes.take()), distinct[1:]


def _pair_sizes(accounts: int, source: Nodes, target: Nodes) -> tuple[Array, Array]:
    ends, ones = (source + 1, target + 1), np.ones(len(source), np.int32)
    pairs = sparse.csr_array((ones, ends), (accounts + 1, accounts + 1))
    distinct = np.diff(pairs.indptr) + np.bincount(pairs.indices, minlength=accounts + 1)
    return pairs[ends], distinct.astype(np.int32)


def web_loops(
    transfers: Batch,
    log_odds: Floats,
    age_of: Callable[[slice], Floats],
    sizes: Array,
    pairs: Array,
    half_life: float,
    workspace: Workspace = HERE,
) -> Floats:
    """Each account's loops of four among high-scoring, brief pairs, within a month.

    Two accounts that both deal with the same two others make a loop. Layers and scatter-gathers
    are full of them, though each of their transfers may look ordinary. Loops fade as scores do.
    """
    may_join = np.append(pairs <= MOST_PAIRS, False)  # the last is for a blank end
    least = nth_lowest(log_odds, int((1 - WEB_SHARE) * (len(log_odds) - 1)), workspace)

    def links_among(rows: slice) -> Array:
        chosen = np.flatnonzero((log_odds[rows] > least) & (sizes[rows] <= BRIEF_UP_TO))
        links = np.empty(len(chosen), LINK)
        source = links["source"] = transfers.source[rows][chosen]
        target = links["target"] = transfers.target[rows][chosen]
        links["age"] = age_of(rows)[chosen]
        return links[may_join[source] & may_join[target] & (source != target)]

    links, loops = workspace.computed(len(transfers), links_among), np.zeros(len(pairs))
    workspace = workspace.for_rows(len(links))
    for shift in SHIFTS:
        work = partial(_faded_loops, len(pairs), half_life, shift)
        found = workspace.map(work, _in_whole_windows(links, shift, workspace))
        loops += sum(found, np.zeros(len(pairs))) / len(SHIFTS)
    return loops


def _windows(links: Array, shift: float) -> Array:
    return (links["age"] / WEB_DAYS + shift).astype(np.int64)


def _in_whole_windows(links: Array, shift: float, workspace: Workspace) -> list[Array]:
    """Partitions of the links, whose ages only fall."""

    def lateness(row: int) -> int:
        return -int(_windows(links[row], shift))

    rows = range(len(links))
    starts = {
        bisect_left(rows, lateness(partition.start), key=lateness)
        for partition in workspace.partitions(len(links))[1:]
    }
    return [links[first:stop] for first, stop in pairwise(sorted({0, *starts, len(links)}))]


def _faded_loops(accounts: int, half_life: float, shift: float, links: Array) -> Array:
    ends = np.array([links["source"], links["target"]])
    # Each account is a node of its own in each window.
    nodes, place = np.unique(_windows(links, shift) * accounts + ends, return_inverse=True)
    window, account = np.divmod(nodes, accounts)
    one, other = place.reshape(ends.shape)
    found = count_loops(one, other, len(nodes)) / (1 + window * WEB_DAYS / half_life)
    return np.bincount(account, found, accounts)


def count_loops(one: Array, other: Array, nodes: int) -> Floats:
    """The cycles of four through each node of the undirected graph with these edges.

    >>> count_loops(np.array([0, 0, 1, 2, 3]), np.array([1, 2, 3, 3, 4]), 5).tolist()
    [1.0, 1.0, 1.0, 1.0, 0.0]
    """
    edges = sparse.csr_array((np.ones(len(one)), (one, other)), (nodes, nodes))
    edges = (edges + edges.T).sign()
    shared, degree = edges @ edges, edges.sum(axis=1)
    shared.data *= shared.data - 1
    return (shared.sum(axis=1) - degree * (degree - 1)) / 2
