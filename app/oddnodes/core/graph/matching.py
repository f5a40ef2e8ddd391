"""The same accounts in two graphs."""

import numpy as np

from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.joining import join_ids
from oddnodes.core.types import Array, Plain


def carried_over(values: Array, of: Plain, to: NodeIds) -> Array:
    """Along the last axis: for each node of `to`, the value of its id among `of`, or -1."""
    union, old, new = join_ids(NodeIds(**of), to)
    joined = np.full((*values.shape[:-1], len(union)), -1, values.dtype)
    joined[..., old] = values
    return joined[..., new]
