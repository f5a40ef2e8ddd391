"""The index of more transfers than a process should hold, built one range of pairs at a time."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from oddnodes.core.graph.building import index_transfers, offsets
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import Graph, TimeUnit
from oddnodes.core.graph.netting import pair_keys
from oddnodes.core.graph.transfers import NO_NODE, Transfers
from oddnodes.core.partitions.groups import Groups
from oddnodes.core.partitions.ordering import Ordering
from oddnodes.core.partitions.workspace import Workspace
from oddnodes.core.types import Array

_OF_PAIRS_AND_ROWS = ("source", "target", "weight", "count", "amount", "time", "row_count")


def index_in_partitions(
    ids: NodeIds,
    transfers: Transfers,
    directed: bool,
    time_unit: TimeUnit | None,
    net: bool,
    workspace: Workspace,
) -> Graph:
    """What `index_transfers` gives, with its long arrays in the workspace."""
    index = partial(index_transfers, ids, directed=directed, time_unit=time_unit, net=net)
    if not workspace.is_split(size := len(transfers)):
        return index(transfers)
    source, target = transfers.source, transfers.target
    ranges = Groups.in_ranges(
        size, lambda rows: pair_keys(source[rows], target[rows], directed), workspace
    )
    columns: list[Array] = [source, target, transfers.amount, transfers.time, transfers.count]
    *dealt, numbers = map(ranges.dealt, [*columns, workspace.numbers(0, size, np.int32)])

    def index_of(span: slice) -> Graph:
        source, target, amount, time, count = (column[span] for column in dealt)
        return index(Transfers(source, target, amount, time, count))

    empty = index_of(slice(0))
    grown = {
        name: workspace.growing(size, getattr(empty, name).dtype) for name in _OF_PAIRS_AND_ROWS
    }
    row_start, row_transfer = workspace.growing(size, np.int64), workspace.growing(size, np.int32)
    rows, weighted = 0, False
    for span in ranges.spans:
        part = index_of(span)
        for name, column in grown.items():
            column.extend(getattr(part, name))
        row_start.extend(rows + part.row_start[:-1])
        row_transfer.extend(numbers[span][part.row_transfer])
        rows, weighted = rows + len(part.row_transfer), weighted or part.weighted
    row_start.extend(np.array([rows]))

    def one_ended(rows: slice) -> Array:
        is_one_ended = np.minimum(source[rows], target[rows]) == NO_NODE
        return (rows.start + np.flatnonzero(is_one_ended)).astype(np.int32)

    taken: dict[str, Any] = {name: column.take() for name, column in grown.items()}
    graph = replace(empty, **taken)
    by_target = Ordering.of(graph.target, workspace)
    return replace(
        graph,
        transfers=transfers,
        weighted=weighted,
        out_start=offsets(graph.source, len(ids)),
        in_start=offsets(graph.target, len(ids)),
        in_pair=by_target.order(),
        in_source=by_target.sorted(graph.source),
        row_start=row_start.take(),
        row_transfer=row_transfer.take(),
        one_ended=workspace.computed(size, one_ended),
    )
