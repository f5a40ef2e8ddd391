"""A node's distinct neighbours in either direction."""

from typing import NamedTuple

import numpy as np

from oddnodes.core.compiled import in_chunks, kernel
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Floats, Nodes, Offsets


class Adjacency(NamedTuple):
    """Symmetric and sorted, without self-loops, with opposite weights added."""

    start: Offsets
    node: Nodes
    weight: Floats


def neighbours(graph: Graph) -> Adjacency:
    if "neighbours" not in graph.derived:
        pairs = (graph.out_start, graph.target, graph.in_start, graph.in_source, graph.in_pair)

        def merge(into: Adjacency) -> None:
            in_chunks(
                lambda first, stop: _merge(first, stop, *pairs, graph.weight, *into),
                graph.node_count,
            )

        start = np.zeros(graph.node_count + 1, np.int64)
        merge(Adjacency(start, np.empty(0, np.int32), np.empty(0)))
        np.cumsum(start, out=start)
        adjacency = Adjacency(start, np.empty(start[-1], np.int32), np.empty(start[-1]))
        if start[-1]:
            merge(adjacency)
        graph.derived["neighbours"] = adjacency
    return graph.derived["neighbours"]


@kernel
def _merge(
    first: int,
    stop: int,
    out_start: Offsets,
    target: Nodes,
    in_start: Offsets,
    in_source: Nodes,
    in_pair: Nodes,
    pair_weight: Floats,
    start: Offsets,
    node: Nodes,
    weight: Floats,
) -> None:
    """Merge each node's payees and payers into `node`; while that is empty, only count them."""
    beyond = len(out_start)
    for centre in range(first, stop):
        outgoing, incoming, found = out_start[centre], in_start[centre], 0
        while outgoing < out_start[centre + 1] or incoming < in_start[centre + 1]:
            payee = target[outgoing] if outgoing < out_start[centre + 1] else beyond
            payer = in_source[incoming] if incoming < in_start[centre + 1] else beyond
            other = min(payee, payer)
            if other != centre:
                if len(node):
                    total = pair_weight[outgoing] if payee == other else 0.0
                    total += pair_weight[in_pair[incoming]] if payer == other else 0.0
                    node[start[centre] + found] = other
                    weight[start[centre] + found] = total
                found += 1
            outgoing += payee == other
            incoming += payer == other
        if not len(node):
            start[centre + 1] = found
