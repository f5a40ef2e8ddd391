"""Graphs small enough to check by hand, for the examples in docstrings."""

from collections.abc import Sequence

import numpy as np

from oddnodes.core.graph.building import build_graph
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import Graph


def toy_graph(
    transfers: str, amount: Sequence[float] | None = None, time: Sequence[float] | None = None
) -> Graph:
    """Each word is a transfer from its first letter to its second.

    >>> toy_graph("ab bc").ids.tolist()
    ['a', 'b', 'c']
    """
    names, ends = np.unique([list(word) for word in transfers.split()], return_inverse=True)
    amounts, times = (None if each is None else np.array(each, float) for each in (amount, time))
    return build_graph(NodeIds.from_sorted(names), ends[:, 0], ends[:, 1], amounts, times)
