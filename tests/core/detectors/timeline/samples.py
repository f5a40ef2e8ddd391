"""Small feeds, and fits that the tests share."""

from dataclasses import replace
from functools import cache

import numpy as np

from oddnodes.core.detectors.timeline.encoding import DAY_SECONDS, Encoding
from oddnodes.core.detectors.timeline.feed import Batch
from oddnodes.core.detectors.timeline.fitting import fit
from oddnodes.core.detectors.timeline.graph_feed import GraphFeed
from oddnodes.core.detectors.timeline.model import tabulate
from oddnodes.core.detectors.timeline.options import TimelineOptions
from oddnodes.core.experiments.bank import simulate_bank
from oddnodes.core.graph.building import index_transfers
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.transfers import NO_NODE, Transfers

QUICK = TimelineOptions(trees=15)


def graph_of(*rows, flags=(), **fields):
    """Each row is source, target, amount and day. An empty name is a blank end."""
    names = sorted({name for row in rows for name in row[:2]} - {""})
    node = {"": NO_NODE} | {name: number for number, name in enumerate(names)}
    source, target = (np.array([node[row[end]] for row in rows], np.int32) for end in (0, 1))
    amount, day = np.array([row[2:] for row in rows], float).T.copy()
    transfers = Transfers(
        source, target, amount, day * DAY_SECONDS, np.empty(0), np.array(flags, np.int8)
    )
    graph = index_transfers(
        NodeIds.from_sorted(names), transfers, directed=True, time_unit="seconds"
    )
    return replace(graph, **fields)


def table_of(graph):
    """The columns, and their values for each transfer in time order."""
    feed = GraphFeed.of(graph, Encoding.of(graph, QUICK)).feed
    state = feed.new_state()
    parts = [tabulate(feed.encoding, state, batch) for _, batch in feed.batches(state)]
    return feed.encoding.columns, np.concatenate(parts)


def last_row(graph):
    columns, table = table_of(graph)
    return {column.name: float(value) for column, value in zip(columns, table[-1], strict=True)}


def batch_of(model, source, target, amount, time):
    source, target, amount, time = np.broadcast_arrays(source, target, amount, time)
    attributes = model.encoding.encode_attributes({}, len(source))
    ends = source.astype(np.int32), target.astype(np.int32)
    return Batch(*ends, amount.astype(float), time.astype(float), attributes)


@cache
def bank():
    return simulate_bank(people=500, days=90, seed=1)


@cache
def graph_without_structuring(supervision):
    """The bank, with no label or flag that points at structuring."""
    whole = bank()
    structuring = np.isin(whole.scheme, np.flatnonzero(np.equal(whole.patterns, "structuring")))
    reported_at = whole.reported_at.copy()
    reported_at[whole.ends(structuring)] = np.nan
    scheme = np.where(structuring, -1, whole.scheme)
    return replace(whole, scheme=scheme, reported_at=reported_at).labelled(supervision)


@cache
def fitted(supervision):
    return fit(graph_without_structuring(supervision), QUICK, evaluate=supervision == "flags")
