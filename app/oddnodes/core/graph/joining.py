"""Sets of node ids, joined and cut without losing their order."""

import numpy as np

from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.types import Array, Nodes


def join_ids(first: NodeIds, second: NodeIds) -> tuple[NodeIds, Nodes, Nodes]:
    """The union, and the place in it of each node of `first` and of `second`."""
    if np.array_equal(first.text, second.text):
        same = np.arange(len(first), dtype=np.int32)
        return first, same, same
    names = np.array(first.tolist() + second.tolist(), object)
    order = np.argsort(names, kind="stable")  # merges the two sorted runs in linear time
    names = names[order]
    distinct = np.append(True, names[1:] != names[:-1])
    place = np.empty(len(names), np.int32)
    place[order] = np.cumsum(distinct) - 1
    return NodeIds.from_sorted(names[distinct]), place[: len(first)], place[len(first) :]


def select_ids(ids: NodeIds, wanted: Array) -> NodeIds:
    """The ids where the mask `wanted` is true."""
    lengths = np.diff(ids.start)
    return NodeIds(ids.text[np.repeat(wanted, lengths)], np.append(0, np.cumsum(lengths[wanted])))
