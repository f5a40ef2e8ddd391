"""A graph as it stood at some time, or over a span of time."""

from dataclasses import replace
from functools import partial

import numpy as np

from oddnodes.core.graph.building import index_transfers
from oddnodes.core.graph.index import Graph, TimeUnit
from oddnodes.core.graph.labels import UNLABELLED, LabelLog
from oddnodes.core.graph.lookup import in_span
from oddnodes.core.graph.transfers import Transfers
from oddnodes.core.graph.wording import DAY
from oddnodes.core.partitions.workspace import HERE, Workspace


def cut(
    graph: Graph, since: float | None = None, until: float | None = None, day: float | None = None
) -> Graph:
    """The transfers from `since` to just before `until`, and the labels and flags known by then.

    Every account keeps its number, and every transfer its id. Undated labels stay. A flag without
    a date is known `label_delay` days after its transfer; `day` is a day in the graph's times.

    >>> from oddnodes.core.graph.building import build_graph
    >>> from oddnodes.core.graph.ids import NodeIds
    >>> ends, times = np.array([[0, 1], [1, 2]]), np.array([1.0, 2.0])
    >>> graph = build_graph(NodeIds.from_sorted("abc"), *ends, time=times)
    >>> cut(graph, since=2).transfers.ids[0]
    'row-2'
    """
    delay = flag_delay(graph.label_delay, graph.time_unit, day)
    transfers, log = cut_transfers(
        graph.transfers, graph.full_label_log(), graph.node_count, since, until, delay
    )
    index = index_transfers(
        graph.ids, transfers, directed=graph.directed, time_unit=graph.time_unit, net=graph.netted
    )
    return index.with_accounts_of(graph).with_labels(log)


def flag_delay(label_delay: float | None, unit: TimeUnit | None, day: float | None = None) -> float:
    """`label_delay` in the graph's times. Unless `day` says otherwise, a step is a day."""
    return (label_delay or 0) * (day or (DAY if unit == "seconds" else 1))


def cut_transfers(
    transfers: Transfers,
    log: LabelLog,
    node_count: int,
    since: float | None,
    until: float | None,
    delay: float,
    workspace: Workspace = HERE,
) -> tuple[Transfers, LabelLog]:
    time, flag, flag_time = transfers.time, transfers.flag, transfers.flag_time
    each = partial(workspace.computed, len(transfers))
    if until is not None:
        is_known = labels_ends = each(lambda rows: transfers.flags_known_at(delay, rows) < until)
        if len(flag_time):
            # A decision names the accounts that it is about, so its flags must not label victims.
            labels_ends = each(lambda rows: is_known[rows] & np.isnan(flag_time[rows]))
        log = log.known_by(until, transfers, labels_ends, node_count)
        if len(flag):
            known = each(lambda rows: np.where(is_known[rows], flag[rows], np.int8(UNLABELLED)))
            transfers = replace(transfers, flag=known)
        if len(flag_time):
            known = each(lambda rows: np.where(is_known[rows], flag_time[rows], np.nan))
            transfers = replace(transfers, flag_time=known)
    return transfers.select(each(lambda rows: in_span(time[rows], since, until)), workspace), log
