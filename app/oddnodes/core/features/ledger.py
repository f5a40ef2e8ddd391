"""Each node's transfers on one side, gathered into contiguous runs."""

from typing import NamedTuple

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.features.columns import Side
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.lookup import one_ended_counts, one_ended_transfers
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.types import Array, Floats, Nodes, Offsets


class Ledger(NamedTuple):
    """Rows by node, then counterparty and time. Transfers to oneself are left out."""

    start: Offsets
    party: Nodes  # NO_NODE for a one-ended transfer, such as a cash deposit
    size: Floats  # the amount of one transfer; NaN for a blank
    transfers: Floats  # in the row
    time: Floats  # infinite for a blank, which so sorts last


def ledger(graph: Graph, nodes: Nodes, side: Side) -> Ledger:
    side = side if graph.directed else "all"
    if "amounts" not in graph.derived:
        graph.derived["amounts"] = row_amounts(graph, slice(None))
    pairs = (graph.out_start, graph.target, graph.in_start, graph.in_source, graph.in_pair)
    rows = (graph.row_start, graph.derived["amounts"], graph.row_count, graph.time)
    book = Ledger(np.zeros(len(nodes) + 1, np.int64), np.empty(0, np.int32), *np.empty((3, 0)))
    _gather(nodes, side != "in", side != "out", *pairs, *rows, *book)
    total = book.start[-1]
    book = Ledger(book.start, np.empty(total, np.int32), *np.empty((3, total)))
    _gather(nodes, side != "in", side != "out", *pairs, *rows, *book)
    if not len(graph.one_ended):
        return book

    transfers = one_ended_transfers(graph, nodes)
    owner = np.repeat(np.arange(len(nodes)), one_ended_counts(graph, nodes))
    if side != "all":
        on_side = (graph.transfers.source[transfers] == NO_NODE) == (side == "in")
        transfers, owner = transfers[on_side], owner[on_side]
    amount, time, count = transfer_columns(graph, transfers)
    count, time = np.where(count > 0, count, 1), np.fmin(time, np.inf)
    order = np.lexsort((count, amount, time, owner))  # as in a pair, the file's order plays no part
    places = book.start[owner + 1]
    return Ledger(
        book.start + owner.searchsorted(np.arange(len(book.start))),
        np.insert(book.party, places, NO_NODE),
        np.insert(book.size, places, (amount / count)[order]),
        np.insert(book.transfers, places, count[order]),
        np.insert(book.time, places, time[order]),
    )


def row_amounts(graph: Graph, rows: Array | slice) -> Floats:
    """The rows' amounts, with NaN for the blanks, which the index holds as 0."""
    amount = graph.amount[rows]
    zeros = np.flatnonzero(amount == 0)
    if len(zeros) and len(graph.transfers.amount):
        amount = amount.copy()
        amount[zeros[np.isnan(graph.transfers.amount[graph.row_transfer[rows][zeros]])]] = np.nan
    return amount


def transfer_columns(graph: Graph, numbers: Nodes) -> tuple[Floats, Floats, Floats]:
    """Unsigned amounts, times and counts, with the index's defaults for what the files lack."""
    transfers = graph.transfers
    count = transfers.count[numbers] if len(transfers.count) else np.ones(len(numbers))
    amount = np.abs(transfers.amount[numbers]) if len(transfers.amount) else count
    time = transfers.time[numbers] if len(transfers.time) else np.full(len(numbers), np.nan)
    return amount, time, count


@kernel
def _gather(
    nodes: Nodes,
    sent: bool,
    received: bool,
    out_start: Offsets,
    target: Nodes,
    in_start: Offsets,
    in_source: Nodes,
    in_pair: Nodes,
    row_start: Offsets,
    amount: Floats,
    row_count: Floats,
    row_time: Floats,
    start: Offsets,
    party: Nodes,
    size: Floats,
    count: Floats,
    time: Floats,
) -> None:
    """Copy the rows; while `party` is empty, only count them."""
    filled = 0
    for place in range(len(nodes)):
        node = nodes[place]
        payees = out_start[node + 1] - out_start[node] if sent else 0
        payers = in_start[node + 1] - in_start[node] if received else 0
        for link in range(payees + payers):
            if link < payees:
                pair = out_start[node] + link
                other = target[pair]
            else:
                pair = in_pair[in_start[node] + link - payees]
                other = in_source[in_start[node] + link - payees]
            if other == node:
                continue
            if not len(party):
                filled += row_start[pair + 1] - row_start[pair]
                continue
            for row in range(row_start[pair], row_start[pair + 1]):
                party[filled] = other
                count[filled] = row_count[row] if len(row_count) and row_count[row] > 0 else 1.0
                size[filled] = amount[row] / count[filled]
                dated = len(row_time) > 0 and not np.isnan(row_time[row])
                time[filled] = row_time[row] if dated else np.inf
                filled += 1
        start[place + 1] = filled


@kernel
def finite_end(rising: Floats, low: int, high: int) -> int:
    """Where a sorted run's blanks begin."""
    while high > low and rising[high - 1] == np.inf:
        high -= 1
    return high
