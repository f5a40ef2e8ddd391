"""Refunds set against the payments of their pair."""

import numpy as np

from oddnodes.core.partitions.groups import Groups
from oddnodes.core.partitions.workspace import Workspace
from oddnodes.core.types import Floats, Nodes, Offsets


def pair_keys(source: Nodes, target: Nodes, directed: bool) -> Offsets:
    """One number for each distinct pair of ends."""
    if not directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    return source.astype(np.int64) * 2**32 + target


def by_pair(source: Nodes, target: Nodes, directed: bool, workspace: Workspace) -> Groups:
    """A hub's pairs spread over all the groups."""
    return Groups.by_key(
        len(source), lambda rows: pair_keys(source[rows], target[rows], directed), workspace
    )


def net_amounts(pair: Offsets, signed: Floats) -> tuple[Floats, int]:
    """Amounts with each pair's refunds spread over its payments, and how many pairs end below 0.

    >>> net_amounts(np.array([7, 7, 7, 9]), np.array([30.0, 10, -20, -5]))
    (array([15.,  5.,  0.,  0.]), 1)
    """
    amount = np.nan_to_num(signed)
    touched = np.flatnonzero(np.isin(pair, pair[amount < 0]))
    # Adding in order of size makes the sums independent of the order of the rows.
    touched = touched[np.argsort(amount[touched])]
    group = np.unique(pair[touched], return_inverse=True)[1]
    paid = np.maximum(amount[touched], 0)
    net, gross = np.bincount(group, amount[touched]), np.bincount(group, paid)
    share = np.divide(paid, gross[group], out=np.zeros(len(paid)), where=paid > 0)
    amount[touched] = share * np.maximum(net, 0)[group]
    return amount, int((net < 0).sum())
