"""Finding a graph's transfers by account and by time."""

import numpy as np

from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.runs import ranges
from oddnodes.core.types import Array, Floats, Nodes


def in_span(time: Floats, since: float | None, until: float | None) -> Array:
    """`since` is inside the span and `until` outside it. A blank time is in no bounded span."""
    inside = np.ones(len(time), bool) if since is None else time >= since
    return inside if until is None else inside & (time < until)


def node_transfers(graph: Graph, node: int) -> Nodes:
    """The numbers of all transfers that the node sent or received, by time and then arrival."""
    first, stop = graph.row_start[graph.out_start[node : node + 2]]
    pairs = graph.in_pair[graph.in_start[node] : graph.in_start[node + 1]]
    received = ranges(graph.row_start[pairs], graph.row_start[pairs + 1] - graph.row_start[pairs])
    found = [graph.row_transfer[first:stop], graph.row_transfer[received]]
    numbers = np.unique(np.concatenate([*found, one_ended_transfers(graph, node)]))
    if not len(graph.transfers.time):
        return numbers
    return numbers[np.argsort(graph.transfers.time[numbers], kind="stable")]


def one_ended_transfers(graph: Graph, nodes: int | Array) -> Nodes:
    """The numbers of the transfers whose other end is blank, node by node in order of arrival."""
    packed, first, stop = _one_ended_runs(graph, nodes)
    return packed[ranges(first, stop - first)].astype(np.int32)


def one_ended_counts(graph: Graph, nodes: Array) -> Array:
    _, first, stop = _one_ended_runs(graph, nodes)
    return stop - first


def _one_ended_runs(graph: Graph, nodes: int | Array) -> tuple[Array, Array, Array]:
    if "one_ended" not in graph.derived:
        transfers, numbers = graph.transfers, graph.one_ended
        owner = np.maximum(transfers.source[numbers], transfers.target[numbers])
        graph.derived["one_ended"] = np.sort(owner.astype(np.int64) << 32 | numbers)
    packed, owners = graph.derived["one_ended"], np.array(nodes, np.int64, ndmin=1)
    return packed, packed.searchsorted(owners << 32), packed.searchsorted(owners + 1 << 32)


def transfers_in_time_order(graph: Graph) -> Nodes:
    if "time_order" not in graph.derived:
        graph.derived["time_order"] = graph.transfers.time_order()
    return graph.derived["time_order"]
