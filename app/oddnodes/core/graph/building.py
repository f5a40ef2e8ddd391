"""Rows of transfers to a Graph."""

import numpy as np

from oddnodes.core.compiled import in_chunks, kernel
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import UNLABELLED, Graph, TimeUnit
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
    """Sort the rows and add up each pair. `dataclasses.replace` attaches features and labels."""
    nodes = len(ids)
    source, target = np.asarray(source, np.int32), np.asarray(target, np.int32)
    if not directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    order = stable_order(target)
    order = _gather(order, stable_order(_gather(source, order)))
    # One column at a time, and under its old name, so that the unsorted one can be freed.
    source = _gather(source, order)
    target = _gather(target, order)
    is_timed = time is not None
    amount = _sorted_column(amount, order)
    time = _sorted_column(time, order)
    count = _sorted_column(count, order)
    del order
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
    weight, transfers = np.empty(len(source)), np.empty(len(source))
    in_chunks(
        lambda first, stop: _sort_and_add_rows(
            first, stop, row_start, amount, time, count, weight, transfers
        ),
        len(source),
        smallest=100_000,
    )
    return Graph(
        ids=ids,
        directed=directed,
        weighted=not np.array_equal(weight, transfers),
        time_unit=time_unit if is_timed else None,
        out_start=out_start,
        source=source,
        target=target,
        weight=weight,
        count=transfers,
        in_start=in_start,
        in_pair=in_pair,
        in_source=_gather(source, in_pair),
        row_start=row_start,
        amount=amount,
        time=time,
        row_count=count,
        features=np.empty((nodes, 0)),
        feature_names=[],
        categories={},
        labels=np.full(nodes, UNLABELLED, np.int8),
        node_time=NOTHING,
        node_time_unit=None,
    )


def row_ends(graph: Graph) -> tuple[Nodes, Nodes]:
    """The source and the target of every row."""
    rows = np.diff(graph.row_start)
    return np.repeat(graph.source, rows), np.repeat(graph.target, rows)


def stable_order(nodes: Nodes) -> Nodes:
    """A stable argsort. Sorting packed words is vectorised, and so several times faster."""
    packed = nodes.astype(np.int64)
    packed <<= 32
    packed |= np.arange(len(nodes), dtype=np.int32)
    packed.sort()
    return packed.astype(np.int32)


def offsets(nodes: Nodes, node_count: int) -> Offsets:
    """Where each node's run starts once `nodes` is sorted."""
    return np.append(0, np.cumsum(np.bincount(nodes, minlength=node_count)))


def _sorted_column(column: Floats | None, order: Nodes) -> Floats:
    return NOTHING if column is None else _gather(np.asarray(column, np.float64), order)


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
def _sort_and_add_rows(
    first: int,
    stop: int,
    row_start: Offsets,
    amount: Floats,
    time: Floats,
    row_count: Floats,
    weight: Floats,
    transfers: Floats,
) -> None:
    for pair in range(first, stop):
        low, high = row_start[pair], row_start[pair + 1]
        # Shell sort: in place on three columns, and quick on the usual handful of rows.
        gap = 1
        while gap < (high - low) // 3:
            gap = 3 * gap + 1
        while gap:
            for row in range(low + gap, high):
                while row - gap >= low and _precedes(row, row - gap, amount, time, row_count):
                    for column in (amount, time, row_count):
                        if len(column):
                            column[row], column[row - gap] = column[row - gap], column[row]
                    row -= gap
            gap //= 3
        weight[pair] = transfers[pair] = 0.0
        for row in range(low, high):
            weight[pair] += amount[row]
            transfers[pair] += row_count[row] if len(row_count) else 1.0


@kernel
def _precedes(row: int, other: int, amount: Floats, time: Floats, row_count: Floats) -> bool:
    if len(time) and time[row] != time[other] and np.isnan(time[row]) + np.isnan(time[other]) < 2:
        return time[row] < time[other] or np.isnan(time[other])
    if amount[row] != amount[other]:
        return amount[row] < amount[other]
    return len(row_count) > 0 and row_count[row] < row_count[other]
