"""The shape of one test's result."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from oddnodes.core.types import Array, Floats


class Description(NamedTuple):
    """Of the nodes that were asked for, in their order."""

    pattern: Array  # codes of `patterns.PATTERNS`
    facts: Sequence[Array | float]
    # The edges behind the findings. Those of other nodes may be among them.
    evidence_node: Array
    evidence_edge: Array
    lead: Array | None = None  # each finding's edge to show first; else the largest change is


class Signal(NamedTuple):
    score: Floats  # -ln(tail probability) for each node, and never negative
    describe: Callable[[Array], Description]  # takes nodes of positive score


def strongest(node_count: int, nodes: Array, scores: Floats) -> tuple[Floats, Array]:
    """Each node's highest positive score, and that entry's place; else 0 and -1."""
    best, place = np.zeros(node_count), np.full(node_count, -1)
    entries = np.flatnonzero(scores > 0)
    nodes, scores = nodes[entries], scores[entries]
    np.maximum.at(best, nodes, scores)
    winners = scores == best[nodes]
    place[nodes[winners]] = entries[winners]
    return best, place
