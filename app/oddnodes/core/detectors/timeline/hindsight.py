"""Evidence for account scores that no transfer had when it was made. Used without flags."""

import numpy as np
from scipy import sparse

from oddnodes.core.detectors.timeline.feed import Batch
from oddnodes.core.features.typologies import BRIEF_UP_TO, WEB_DAYS
from oddnodes.core.types import Array, Floats

WEB_SHARE = 0.08  # of the transfers, the highest-scoring
MOST_PAIRS = 100  # an account with more, such as a shop, joins no web
SHIFTS = (0, 0.5)  # of the windows of WEB_DAYS
LOOP_WEIGHT = 3


def pair_sizes(transfers: Batch, accounts: int) -> tuple[Array, Array]:
    """The transfers that each one's pair ever makes, and each account's distinct pairs."""
    source, target = (end + 1 for end in transfers.ends)
    ones, shape = np.ones(len(source), np.int32), (accounts + 1, accounts + 1)
    pairs = sparse.csr_array((ones, (source, target)), shape)
    distinct = np.diff(pairs.indptr) + np.bincount(pairs.indices, minlength=accounts + 1)
    return pairs[source, target], distinct[1:]


def web_loops(
    transfers: Batch, log_odds: Floats, age: Floats, sizes: Array, pairs: Array, half_life: float
) -> Floats:
    """Each account's loops of four among high-scoring, brief pairs, within a month.

    Two accounts that both deal with the same two others make a loop. Layers and scatter-gathers
    are full of them, though each of their transfers may look ordinary. Loops fade as scores do.
    """
    source, target = transfers.ends
    may_join = np.append(pairs <= MOST_PAIRS, False)  # the last is for a blank end
    chosen = (log_odds > np.quantile(log_odds, 1 - WEB_SHARE)) & (sizes <= BRIEF_UP_TO)
    chosen &= may_join[source] & may_join[target] & (source != target)
    ends, loops = np.array([source[chosen], target[chosen]]), np.zeros(len(pairs))
    for shift in SHIFTS:
        window = (age[chosen] / WEB_DAYS + shift).astype(np.int64)
        # Each account is a node of its own in each window.
        nodes, place = np.unique(window * len(pairs) + ends, return_inverse=True)
        window, account = np.divmod(nodes, len(pairs))
        one, other = place.reshape(ends.shape)
        found = count_loops(one, other, len(nodes)) / (1 + window * WEB_DAYS / half_life)
        loops += np.bincount(account, found, len(pairs)) / len(SHIFTS)
    return loops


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
