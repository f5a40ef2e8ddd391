"""Rows of transfers to a Graph."""

import numpy as np

from oddnodes.core.compiled import in_chunks, kernel
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import UNLABELLED, Graph, TimeUnit
from oddnodes.core.graph.netting import net_amounts, pair_keys
from oddnodes.core.graph.sorting import sort_runs
from oddnodes.core.graph.transfers import NO_NODE, Transfers
from oddnodes.core.partitions.stretches import count_each
from oddnodes.core.types import Array, Floats, Nodes, Offsets

NOTHING: Floats = np.empty(0)


def build_graph(
    ids: NodeIds,
    source: Array,
    target: Array,
    amount: Floats | None = None,
    time: Floats | None = None,
    count: Floats | None = None,
    *,
    directed: bool = True,
    time_unit: TimeUnit = "steps",
) -> Graph:
    """The graph of bare columns. `dataclasses.replace` attaches features and labels."""
    transfers = Transfers(
        np.ascontiguousarray(source, np.int32),
        np.ascontiguousarray(target, np.int32),
        _floats(amount),
        _floats(time),
        _floats(count),
    )
    return index_transfers(
        ids, transfers, directed=directed, time_unit=None if time is None else time_unit
    )


def index_transfers(
    ids: NodeIds,
    transfers: Transfers,
    *,
    directed: bool,
    time_unit: TimeUnit | None,
    net: bool = False,
) -> Graph:
    """Sort the two-ended transfers and add up each pair. `net` sets refunds against payments."""
    nodes = len(ids)
    source, target = transfers.source, transfers.target
    amount = transfers.amount
    if net and len(amount):
        amount, _ = net_amounts(pair_keys(source, target, directed), amount)
    if not directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    is_one_ended = (source == NO_NODE) | (target == NO_NODE)
    one_ended = np.flatnonzero(is_one_ended).astype(np.int32)
    order = stable_order(target)
    if len(one_ended):
        order = order[~is_one_ended[order]]
    order = _gather(order, stable_order(_gather(source, order)))
    source = _gather(source, order)
    target = _gather(target, order)
    amount = _sorted_column(amount, order)
    np.fmax(np.abs(amount, out=amount), 0, out=amount)  # blanks become 0
    time = _sorted_column(transfers.time, order)
    count = _sorted_column(transfers.count, order)
    if not len(amount):
        amount = count.copy() if len(count) else np.ones(len(source))

    opens_pair = np.ones(len(source) + 1, bool)
    opens_pair[1:-1] = (source[1:] != source[:-1]) | (target[1:] != target[:-1])
    row_start = np.flatnonzero(opens_pair)
    source, target = source[row_start[:-1]], target[row_start[:-1]]
    del opens_pair
    # These take working memory, so they come before the last large arrays are made.
    in_pair = stable_order(target)
    out_start, in_start = offsets(source, nodes), offsets(target, nodes)
    weight, pair_count = np.empty(len(source)), np.empty(len(source))
    keys = (time, amount, count) if len(time) else (amount, count, NOTHING)

    def sort_and_add(first: int, stop: int) -> None:
        bounds = row_start[first : stop + 1]
        sort_runs(bounds, *keys, order)
        _add_rows(bounds, amount, count, weight[first:stop], pair_count[first:stop])

    in_chunks(sort_and_add, len(source), smallest=100_000)
    return Graph(
        ids=ids,
        directed=directed,
        weighted=not np.array_equal(weight, pair_count),
        time_unit=time_unit,
        transfers=transfers,
        out_start=out_start,
        source=source,
        target=target,
        weight=weight,
        count=pair_count,
        in_start=in_start,
        in_pair=in_pair,
        in_source=_gather(source, in_pair),
        row_start=row_start,
        amount=amount,
        time=time,
        row_count=count,
        row_transfer=order,
        one_ended=one_ended,
        features=np.empty((nodes, 0)),
        feature_names=[],
        categories={},
        labels=np.full(nodes, UNLABELLED, np.int8),
        node_time=NOTHING,
        node_time_unit=None,
        netted=net,
    )


def stable_order(nodes: Nodes) -> Nodes:
    """A stable argsort. Sorting packed words is vectorised, and so several times faster."""
    packed = nodes.astype(np.int64)
    packed <<= 32
    packed |= np.arange(len(nodes), dtype=np.int32)
    packed.sort()
    return packed.astype(np.int32)


def offsets(nodes: Nodes, node_count: int) -> Offsets:
    """Where each node's run starts once `nodes` is sorted."""
    return np.append(0, np.cumsum(count_each(nodes, node_count)[:-1]))


def _floats(column: Floats | None) -> Floats:
    return NOTHING if column is None else np.ascontiguousarray(column, np.float64)


def _sorted_column(column: Floats, order: Nodes) -> Floats:
    return _gather(column, order) if len(column) else NOTHING


def _gather(values: Array, places: Nodes) -> Array:
    """`values[places]` on all cores."""
    found = np.empty(len(places), values.dtype)
    in_chunks(
        lambda first, stop: values.take(places[first:stop], out=found[first:stop], mode="clip"),
        len(places),
        smallest=100_000,
    )
    return found


@kernel
def _add_rows(
    row_start: Offsets, amount: Floats, row_count: Floats, weight: Floats, transfers: Floats
) -> None:
    for pair in range(len(weight)):
        weight[pair] = transfers[pair] = 0.0
        for row in range(row_start[pair], row_start[pair + 1]):
            weight[pair] += amount[row]
            transfers[pair] += row_count[row] if len(row_count) else 1.0
