"""A graph's transfers as a feed."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from oddnodes.core.detectors.timeline.encoding import DAY_SECONDS, Encoding
from oddnodes.core.detectors.timeline.feed import Accounts, Batch, Feed
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.graph.spans import flag_delay
from oddnodes.core.graph.transfers import NO_VALUE, Transfers, renumbered
from oddnodes.core.partitions.ordering import Ordering
from oddnodes.core.partitions.stretches import stretches
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Array, Nodes


@dataclass(frozen=True, eq=False)
class GraphFeed:
    feed: Feed
    ordering: Ordering  # of the graph's transfers, by time and then arrival
    account: Nodes  # each node's account number

    @classmethod
    def of(cls, graph: Graph, encoding: Encoding, workspace: Workspace = HERE) -> "GraphFeed":
        transfers, size = graph.transfers, len(graph.transfers)
        ordering = Ordering.of(transfers.time, workspace)
        source, target = ordering.sorted(transfers.source), ordering.sorted(transfers.target)
        node = _by_first_appearance(source, target, graph.node_count)
        account = np.empty(graph.node_count, np.int32)
        account[node] = np.arange(graph.node_count)
        source, target = (renumbered(end, account, workspace) for end in (source, target))

        has_amounts = len(transfers.amount) > 0
        amount = ordering.sorted(transfers.amount) if has_amounts else workspace.ones(size, float)
        attributes = ordering.sorted(_attributes(transfers, encoding, workspace))
        batch = Batch(source, target, amount, ordering.sorted(transfers.time), attributes)

        flag, flag_time = np.broadcast_to(np.int8(UNLABELLED), size), batch.time
        if len(transfers.flag):
            flag = ordering.sorted(transfers.flag)
            delay = flag_delay(graph.label_delay, None, DAY_SECONDS / encoding.unit_seconds)
            if delay or len(transfers.flag_time):
                known_at = workspace.computed(size, partial(transfers.flags_known_at, delay))
                flag_time = ordering.sorted(known_at)
        accounts = _accounts(graph, encoding)[node]
        feed = Feed(encoding, batch, flag, flag_time, graph.label_delay is not None, accounts)
        return cls(feed, ordering, account)

    @cached_property
    def order(self) -> Nodes:
        """Each row's transfer number."""
        return self.ordering.order()


def _by_first_appearance(source: Nodes, target: Nodes, nodes: int) -> Array:
    """The nodes in that order, with those that have no transfer last."""
    first = np.full(nodes + 1, 2 * len(source))
    for rows in stretches(len(source)):
        np.minimum.at(first, source[rows], np.arange(2 * rows.start, 2 * rows.stop, 2))
        np.minimum.at(first, target[rows], np.arange(2 * rows.start + 1, 2 * rows.stop, 2))
    return np.argsort(first[:-1], kind="stable")


def _attributes(transfers: Transfers, encoding: Encoding, workspace: Workspace) -> Array:
    uploaded = {category.name: category for category in transfers.attributes}
    columns = [
        (place, attribute.by_code(uploaded[attribute.name]), uploaded[attribute.name].codes)
        for place, attribute in enumerate(encoding.attributes)
        if attribute.name in uploaded
    ]

    def encoded(rows: slice) -> Array:
        table = np.full((rows.stop - rows.start, len(encoding.attributes)), np.nan, np.float32)
        for place, numbers, codes in columns:
            table[:, place] = numbers[codes[rows]]
        return table

    return workspace.computed(len(transfers), encoded)


def _accounts(graph: Graph, encoding: Encoding) -> Accounts:
    nodes = graph.node_count
    segment = encoding.segments.recode(graph.segment) if graph.segment else np.full(nodes, np.nan)
    customer = graph.customer.codes if graph.customer else np.full(nodes, NO_VALUE, np.int32)
    label = np.array(graph.labels)
    if len(graph.label_from_flags):
        label[graph.label_from_flags] = UNLABELLED
    return Accounts(
        features=encoding.node_features(graph),
        segment=np.nan_to_num(segment + 1).astype(np.int32),
        customer=customer + 1,
        label=label,
        label_time=graph.label_time if len(graph.label_time) else np.full(nodes, np.nan),
    )
