"""A scored graph as a run of transfers, and the cases that it holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.graph.lookup import transfers_in_time_order
from oddnodes.core.graph.transfers import NO_NODE, NO_VALUE, Transfers, renumbered
from oddnodes.core.monitoring.accounts import customer_number, owners
from oddnodes.core.monitoring.budget import calibrate, days_spanned, default_cases_per_day
from oddnodes.core.monitoring.case import CaseHeader, CaseTransfer, Conventions, End, Past
from oddnodes.core.monitoring.casebook import Member
from oddnodes.core.monitoring.entries import Content
from oddnodes.core.monitoring.watchlist import ScoredBatch, Side
from oddnodes.core.types import Array, Floats, Nodes


def as_batch(graph: Graph, scores: Floats, nodes: Nodes | None = None) -> ScoredBatch:
    """The transfers in time order. Accounts are the graph's nodes, or places in `nodes`."""
    transfers, order = graph.transfers, transfers_in_time_order(graph)
    source, target = transfers.source[order], transfers.target[order]
    party, external = owners(graph)
    if nodes is not None:
        places = np.argsort(nodes)
        source, target = renumbered(source, places), renumbered(target, places)
        party, external = party[nodes], external[nodes]
    weight = transfers.amount[order] if len(transfers.amount) else np.full(len(order), np.nan)
    scores = np.asarray(scores[order], np.float64)
    return ScoredBatch(0, source, target, weight, transfers.time[order], scores, party, external)


def content_of(transfers: Transfers, number: int) -> Content:
    """With the graph's own numbers for the ends."""
    weight, time = (
        None if not len(column) or np.isnan(column[number]) else float(column[number])
        for column in (transfers.amount, transfers.time)
    )
    attributes = {
        each.name: each.values[each.codes[number]]
        for each in transfers.attributes
        if each.codes[number] != NO_VALUE
    }
    flag = int(transfers.flag[number]) if len(transfers.flag) else UNLABELLED
    ends = int(transfers.source[number]), int(transfers.target[number])
    return Content(*ends, weight, time, attributes, None if flag == UNLABELLED else flag)


def case_transfer(
    member: Member, transfer_id: str, content: Content, names: Sequence[str], customers: list[str]
) -> CaseTransfer:
    def end(side: Side, hub: bool) -> End | None:
        if side.account == NO_NODE:
            return None
        past = Past(side.transfers, side.largest, side.first, side.last)
        number = customer_number(side.party)
        customer = None if number == NO_VALUE else customers[number]
        return End(names[side.account], customer, bool(side.external), hub, past)

    watched = member.watched
    source, target = map(end, (watched.source, watched.target), member.hubs)
    weight = None if content.weight is None else abs(content.weight)
    return CaseTransfer(
        watched.number, transfer_id, source, target, weight, content.time, watched.score,
        content.attributes,
    )  # fmt: skip


@dataclass(frozen=True, eq=False)
class GraphCases:
    """The cases that a monitor would have opened, had the graph's transfers been its feed."""

    graph: Graph
    conventions: Conventions
    headers: dict[int, CaseHeader]  # best first
    _members: dict[int, list[Member]]
    _order: Array

    @classmethod
    def find(
        cls, graph: Graph, scores: Floats, conventions: Conventions, cases_per_day: float | None
    ) -> "GraphCases":
        days = days_spanned(graph.transfers.time, conventions.day)
        daily = cases_per_day or default_cases_per_day(len(scores), days)
        _, changes = calibrate(as_batch(graph, scores), conventions, daily * days)
        members: dict[int, list[Member]] = {}
        for member in changes.members:
            members.setdefault(changes.survivor(member.case), []).append(member)
        headers = [changes.cases[number].header for number in members]
        headers.sort(key=lambda header: (-header.score, header.number))
        by_number = {header.number: header for header in headers}
        return cls(graph, conventions, by_number, members, transfers_in_time_order(graph))

    def transfers(self, case: int) -> list[CaseTransfer]:
        graph, found = self.graph, []
        customers = graph.customer.values if graph.customer else []
        for member in self._members[case]:
            number = self._order[member.watched.number]
            content = content_of(graph.transfers, number)
            transfer_id = graph.transfers.ids[number]
            found.append(case_transfer(member, transfer_id, content, graph.ids, customers))  # type: ignore[arg-type]
        return found
