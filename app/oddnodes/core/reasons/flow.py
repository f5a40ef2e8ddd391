"""Some transfers as the user's files give them, and the words for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from oddnodes.core.graph import wording
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.lookup import one_ended_transfers
from oddnodes.core.graph.runs import distinct, ranges
from oddnodes.core.graph.transfers import NO_NODE, Transfers
from oddnodes.core.reasons.network import Network, Side, among
from oddnodes.core.types import Array, Floats

MOST_CITED = 20


class Words(NamedTuple):
    verb: str
    preposition: str
    party: str
    item: str


WORDS: dict[Side, Words] = {
    "in": Words("received", "from", "payer", "receipt"),
    "out": Words("sent", "to", "payee", "payment"),
    "all": Words("exchanged", "with", "counterparty", "transfer"),
}


@dataclass(frozen=True, eq=False, slots=True)
class Flow:
    """Rows of the user's files, seen from one end."""

    network: Network
    side: Side
    number: Array
    near: Array
    party: Array  # the other end, or NO_NODE
    amount: Floats  # NaN for a blank; the row's count where the graph has no amounts
    count: Floats
    time: Floats  # NaN for a blank

    def __len__(self) -> int:
        return len(self.number)

    def __getitem__(self, rows: Array | slice | list[int]) -> "Flow":
        columns = self.number, self.near, self.party, self.amount, self.count, self.time
        return Flow(self.network, self.side, *[column[rows] for column in columns])

    def priced(self) -> "Flow":
        return self[~np.isnan(self.amount)]

    def dated(self) -> "Flow":
        """The rows that have a time, in its order."""
        order = np.lexsort((self.number, self.time))
        return self[order[~np.isnan(self.time[order])]]

    def named(self) -> "Flow":
        return self[self.party != NO_NODE]

    def with_parties(self, rising: Array) -> "Flow":
        return self[among(self.party, rising)]

    def latest(self) -> "Flow":
        return self[recency(self)[-1:]]

    @property
    def total(self) -> float:
        return float(np.fmax(self.amount, 0).sum() + np.fmin(self.amount, 0).sum())

    @property
    def transfers(self) -> float:
        return float(self.count.sum())

    @property
    def words(self) -> Words:
        return WORDS[self.side]

    def parties(self, by: Floats | None = None) -> Array:
        """The distinct counterparties, largest first, and then by id."""
        parties = self.party
        if len(parties) > 1:
            weight = np.fmax(self.amount, 0) if by is None else by
            parties = distinct(parties)
            totals = np.bincount(parties.searchsorted(self.party), weight)
            parties = parties[(-totals).argsort(kind="stable")]
        return parties[parties != NO_NODE]

    def size(self) -> str:
        """Such as "6,771.74", or "41,000 in 12 transfers"."""
        transfers, blank = wording.counted(self.transfers, "transfer"), np.isnan(self.amount)
        if not self.network.graph.weighted:
            return transfers
        if blank.all():
            return f"{transfers} of unknown amount"
        total = f"{'at least ' if blank.any() else ''}{wording.amount(self.total)}"
        return total if self.transfers == 1 else f"{total} in {transfers}"

    def who(self, by_name: bool = True) -> str:
        """Such as "from A, B and 10 others", or "from 12 accounts"."""
        parties, unnamed = self.parties(), self.count[self.party == NO_NODE].sum()
        if not len(parties):
            return f"with no {self.words.party} named"
        if by_name or len(parties) == 1:
            names = [self.network.name(party) for party in parties[:3].tolist()]
            who = wording.listing(names, len(parties))
        else:
            who = wording.counted(len(parties), "account")
        rest = f" ({wording.number(unnamed)} with no {self.words.party} named)" if unnamed else ""
        return f"{self.words.preposition} {who}{rest}"

    def told(self, by_name: bool = True, lead: str = "") -> str:
        """Such as "received 6,771.74 from A on 3 March 2025"."""
        if not len(self):
            return f"{self.words.verb} nothing"
        return f"{self.words.verb} {lead}{self.size()} {self.who(by_name)}{when(self)}"


def when(*flows: Flow) -> str:
    """Such as " on 3 March 2025", or nothing where no row has a time."""
    flow = joined(*flows)
    undated = np.isnan(flow.time)
    if not len(time := flow.time[~undated]):
        return ""
    span = wording.span(float(time.min()), float(time.max()), flow.network.graph.time_unit)
    if len(time) == len(flow):
        return f" {span}"
    return f" {span} ({wording.number(flow.count[undated].sum())} undated)"


def joined(*flows: Flow) -> Flow:
    if len(flows) == 1:
        return flows[0]
    columns = zip(
        *[(f.number, f.near, f.party, f.amount, f.count, f.time) for f in flows], strict=True
    )
    return Flow(flows[0].network, flows[0].side, *map(np.concatenate, columns))


def recency(flow: Flow) -> Array:
    """The rows by time and then by arrival. Undated ones come first."""
    return np.lexsort((flow.number, np.fmax(flow.time, -np.inf)))


def most_telling(flow: Flow, most: int = MOST_CITED) -> Array:
    """The largest rows and the latest, half each, in order of time."""
    order = recency(flow)
    if len(order) <= most:
        return order
    priority = np.arange(len(order))
    priority[np.fmax(flow.amount[order], 0).argsort(kind="stable")[-(most // 2) :]] = len(order)
    return order[np.sort(priority.argsort(kind="stable")[-most:])]


def flows_of(
    network: Network, nodes: Array, side: Literal["in", "out"], stored: bool = True
) -> list[Flow]:
    """All that each of the sorted `nodes` received or sent, but to itself.

    Only the call's transfers, unless `stored`. Twenty accounts are read about as quickly as one.
    """
    graph, old = network.graph, nodes[(nodes < network.stored) & stored]
    pairs = network.pairs(old, side)
    if not graph.directed:  # the index has turned some transfers round
        pairs = distinct(np.append(pairs, network.pairs(old, "in" if side == "out" else "out")))
    numbers = [_transfers_in(graph, pairs)]
    if len(graph.one_ended):
        numbers += [one_ended_transfers(graph, node) for node in old.tolist()]
    added = {place for node in nodes.tolist() for place in network.added_at.get(node, ())}
    number, source, target, *columns = _read(network, numbers, sorted(added))
    near, party = (target, source) if side == "in" else (source, target)
    order = np.flatnonzero(near != party)
    order = order[near[order].argsort(kind="stable")]
    flow = Flow(network, side, number, near, party, *columns)[order]
    firsts, stops = flow.near.searchsorted([nodes, nodes + 1]).tolist()
    return [flow[first:stop] for first, stop in zip(firsts, stops, strict=True)]


def flow_between(
    network: Network, ends: Sequence[tuple[int, int]], side: Side = "out", latest: int | None = None
) -> Flow:
    """The transfers from each source to its target and, on the side "all", those back.

    With `latest`, only so many of each stored pair's rows are read.
    """
    wanted = {*ends, *(pair[::-1] for pair in ends if side == "all")}
    pairs = np.array([network.pair(*pair) for pair in wanted], np.int64)
    added = [
        place
        for source, target in wanted
        for place in network.added_at.get(target, [])
        if (network.added.source[place], network.added.target[place]) == (source, target)
    ]
    stored = [_transfers_in(network.graph, pairs[pairs >= 0], latest)]
    return Flow(network, side, *_read(network, stored, added))


def _transfers_in(graph: Graph, pairs: Array, latest: int | None = None) -> Array:
    first, stop = graph.row_start[pairs], graph.row_start[pairs + 1]
    if latest:
        first = np.maximum(first, stop - latest)
    return graph.row_transfer[ranges(first, stop - first)]


def _read(network: Network, stored: list[Array], added: list[int]) -> list[Array]:
    graph = network.graph
    columns = _columns(graph, graph.transfers, np.concatenate(stored))
    if not added:
        return columns
    new = _columns(graph, network.added, np.array(added))
    new[0] = new[0] + len(graph.transfers)
    return [np.concatenate(parts) for parts in zip(columns, new, strict=True)]


def _columns(graph: Graph, transfers: Transfers, rows: Array) -> list[Array]:
    count = transfers.count[rows] if len(transfers.count) else np.ones(len(rows))
    time = transfers.time[rows] if graph.timed else np.full(len(rows), np.nan)
    amount = transfers.amount[rows] if graph.weighted and len(transfers.amount) else count
    if not graph.netted:
        amount = np.abs(amount)
    return [rows, transfers.source[rows], transfers.target[rows], amount, count, time]
