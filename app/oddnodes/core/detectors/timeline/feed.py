"""Transfers in the order in which they are scored, and a graph as such a feed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from oddnodes.core.detectors.timeline.encoding import DAY_SECONDS, Encoding
from oddnodes.core.detectors.timeline.state import State
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.graph.spans import flag_delay
from oddnodes.core.graph.transfers import NO_NODE, NO_VALUE
from oddnodes.core.types import Array, Floats, Nodes

CHUNK = 16_384  # transfers whose columns exist at one time


@dataclass(frozen=True, eq=False)
class Batch:
    """Contiguous, writable arrays of the stated types, so that the kernels are compiled once."""

    source: Nodes  # account numbers, or NO_NODE; a new account takes any unused number
    target: Nodes
    amount: Floats  # signed; NaN for a blank; 1 where the graph has no amounts
    time: Floats  # in the graph's unit; NaN for a blank
    attributes: Array  # float32, from `Encoding.encode_attributes`

    def __len__(self) -> int:
        return len(self.source)

    @property
    def ends(self) -> tuple[Nodes, Nodes]:
        return self.source, self.target

    def __getitem__(self, rows: slice | Array) -> "Batch":
        return Batch(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Accounts:
    """What is known of each account besides its transfers, by account number."""

    features: Array
    segment: Nodes  # from 1, or 0 for none
    customer: Nodes  # likewise
    label: Array  # int8; never one that only repeats the flags
    label_time: Floats  # NaN for an undated label

    def __len__(self) -> int:
        return len(self.label)

    def __getitem__(self, rows: Array) -> "Accounts":
        return Accounts(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Feed:
    encoding: Encoding
    transfers: Batch
    flag: Array  # int8: 1, 0 or UNLABELLED
    flag_time: Floats  # when each became known
    reads_flags: bool  # as features, which takes a `label_delay`
    accounts: Accounts

    def __len__(self) -> int:
        return len(self.transfers)

    def __getitem__(self, rows: slice | Array) -> "Feed":
        flag, flag_time = self.flag[rows], self.flag_time[rows]
        return replace(self, transfers=self.transfers[rows], flag=flag, flag_time=flag_time)

    def new_state(self) -> State:
        state, accounts = self.encoding.new_state(), self.accounts
        state.make_room(len(accounts) - 1)
        state.features[1:] = accounts.features
        state.accounts["segment"][1:] = accounts.segment
        state.accounts["customer"][1:] = accounts.customer
        labelled = np.flatnonzero(accounts.label != UNLABELLED)
        state.add_labels(labelled, accounts.label[labelled], accounts.label_time[labelled])
        return state

    def batches(self, state: State) -> Iterator[tuple[slice, Batch]]:
        """Each chunk in turn, after telling `state` when its flags will be known."""
        for first in range(0, len(self), CHUNK):
            rows = slice(first, min(first + CHUNK, len(self)))
            chunk = self[rows]
            if self.reads_flags:
                told = chunk[chunk.flag != UNLABELLED]
                state.add_flags(
                    *told.transfers.ends, told.transfers.time, told.flag, told.flag_time
                )
            yield rows, chunk.transfers


@dataclass(frozen=True, eq=False)
class GraphFeed:
    feed: Feed
    order: Nodes  # each row's transfer number
    account: Nodes  # each node's account number

    @classmethod
    def of(cls, graph: Graph, encoding: Encoding) -> "GraphFeed":
        transfers, order = graph.transfers, graph.transfers.time_order()
        source, target = transfers.source[order], transfers.target[order]
        node = _by_first_appearance(source, target, graph.node_count)
        account = np.full(graph.node_count + 1, NO_NODE, np.int32)  # the last is for NO_NODE
        account[node] = np.arange(graph.node_count)

        attributes = np.full((len(order), len(encoding.attributes)), np.nan, np.float32)
        uploaded = {category.name: category for category in transfers.attributes}
        for place, attribute in enumerate(encoding.attributes):
            if attribute.name in uploaded:
                attributes[:, place] = attribute.recode(uploaded[attribute.name])[order]
        amount = transfers.amount[order] if len(transfers.amount) else np.ones(len(order))
        batch = Batch(account[source], account[target], amount, transfers.time[order], attributes)

        flag, flag_time = np.full(len(order), UNLABELLED, np.int8), batch.time
        if len(transfers.flag):
            delay = flag_delay(graph.label_delay, None, DAY_SECONDS / encoding.unit_seconds)
            flag, flag_time = transfers.flag[order], transfers.flags_known_at(delay, order)
        accounts = _accounts(graph, encoding)[node]
        feed = Feed(encoding, batch, flag, flag_time, graph.label_delay is not None, accounts)
        return cls(feed, order, account[:-1])

    def by_transfer(self, values: Array) -> Array:
        """Values of the feed's rows, in the order of the graph's transfers."""
        placed = np.empty_like(values)
        placed[self.order] = values
        return placed


def _by_first_appearance(source: Nodes, target: Nodes, nodes: int) -> Array:
    """The nodes in that order, with those that have no transfer last."""
    first = np.full(nodes + 1, 2 * len(source))
    np.minimum.at(first, source, np.arange(0, 2 * len(source), 2))
    np.minimum.at(first, target, np.arange(1, 2 * len(source), 2))
    return np.argsort(first[:-1], kind="stable")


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
