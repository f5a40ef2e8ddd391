"""Names the shape of a case. All of a customer's accounts count as one party."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import accumulate, groupby, pairwise
from math import fsum, inf

import networkx as nx

from oddnodes.core.features.typologies import limit_above
from oddnodes.core.monitoring.case import (
    CaseAccount,
    CaseTransfer,
    Conventions,
    End,
    Pattern,
    Role,
    in_time_order,
)

# A case is called structuring under these too, beside the limits that its model was given.
COMMON_LIMITS = (3e3, 5e3, 1e4, 1.5e4, 5e4, 1e5, 1e6)
DORMANT_DAYS = 90
_LEAST_COVER = 0.5
_PETTY_SHARE = 0.05  # of a case's money
_PETTY_GAP = 3  # from the largest petty amount to the next


@dataclass(frozen=True)
class Shape:
    pattern: Pattern
    transfers: list[CaseTransfer]  # those that form it, in time order
    parties: list[str]  # its centre; or its start and its end; or its route
    limit: float = 0  # that structuring stays under


class Flows:
    """A case's transfers, in time order, by the party that received or paid them."""

    def __init__(self, transfers: list[CaseTransfer]) -> None:
        self.transfers = transfers
        self.received: dict[str, list[CaseTransfer]] = defaultdict(list)
        self.paid: dict[str, list[CaseTransfer]] = defaultdict(list)
        self.first_end: dict[str, End] = {}
        for transfer in self.transfers:
            for end, listed in ((transfer.source, self.paid), (transfer.target, self.received)):
                if end:
                    listed[end.party].append(transfer)
                    self.first_end.setdefault(end.party, end)
        everyone = list(self.first_end)
        self.subjects = [one for one in everyone if not self.first_end[one].hub] or everyone

    def payers(self, party: str) -> list[str]:
        return list(dict.fromkeys(one.source.party for one in self.received[party] if one.source))

    def payees(self, party: str) -> list[str]:
        return list(dict.fromkeys(one.target.party for one in self.paid[party] if one.target))

    def touching(self, *parties: str) -> list[CaseTransfer]:
        numbers = {one.number for key in parties for one in self.received[key] + self.paid[key]}
        return [one for one in self.transfers if one.number in numbers]

    def busiest(self) -> list[str]:
        """The institution's own come before others that have as many transfers."""
        return sorted(
            self.subjects,
            key=lambda one: (
                -len(self.received[one]) - len(self.paid[one]),
                self.first_end[one].external,
            ),
        )


def without_petty(transfers: list[CaseTransfer]) -> list[CaseTransfer]:
    """A suspect's shopping scores high too, but is no part of the scheme."""
    weights = sorted(one.weight for one in transfers if one.weight is not None)
    most, least = _PETTY_SHARE * fsum(weights), 0.0
    for so_far, (weight, following) in zip(accumulate(weights), pairwise(weights), strict=False):
        if so_far <= most and following >= _PETTY_GAP * weight:
            least = following
    return [one for one in transfers if one.weight is None or one.weight >= least]


def was_dormant(end: End, transfer: CaseTransfer, day: float) -> bool:
    idle = 0 if transfer.time is None else transfer.time - end.past.last
    return end.past.count > 0 and idle >= DORMANT_DAYS * day


def shape_of(flows: Flows, conventions: Conventions) -> Shape:
    """The shape that covers most transfers, if that is half. Structuring and cycles come first."""
    least = _LEAST_COVER * len(flows.transfers)
    centres = flows.busiest()[:5]
    for found in (
        _structuring(flows, centres, (*conventions.limits, *COMMON_LIMITS)),
        _cycles(flows),
        (*_scatter_gather(flows, centres), *_stars(flows, centres), *_chains(flows)),
    ):
        shape = max(found, key=lambda one: len(one.transfers), default=None)
        if shape and len(shape.transfers) >= least:
            return shape
    for party in centres:
        own = flows.touching(party)
        if was_dormant(flows.first_end[party], own[0], conventions.day):
            return Shape("dormant account", own, [party])
    return Shape("unusual activity", flows.touching(centres[0]), centres[:1])


def accounts_of(transfers: list[CaseTransfer]) -> list[CaseAccount]:
    """The busiest first, and bystanders and hubs last."""
    ends = {end.node: end for transfer in transfers for end in transfer.ends}
    main = without_petty(transfers)
    paid = Counter(one.source.node for one in main if one.source)
    received = Counter(one.target.node for one in main if one.target)

    def role(end: End) -> Role:
        if end.hub:
            return "hub"
        if not paid[end.node] and not received[end.node]:
            return "bystander"
        if paid[end.node] and received[end.node]:
            return "intermediary"
        if paid[end.node]:
            return "distributor" if paid[end.node] >= 3 else "originator"
        return "collector" if received[end.node] >= 3 else "beneficiary"

    ranked = sorted(ends.values(), key=lambda end: (end.hub, -paid[end.node] - received[end.node]))
    return [CaseAccount(end.node, role(end), end.customer, end.external) for end in ranked]


def _structuring(flows: Flows, centres: list[str], known: tuple[float, ...]) -> Iterator[Shape]:
    for party in centres:
        for transfers in (flows.received[party], flows.paid[party]):
            limits = [limit_above(one.weight or 0, known) for one in transfers]
            for limit, count in Counter(filter(None, limits)).items():
                if count >= max(3, 0.7 * len(transfers)):
                    run = [one for one, at in zip(transfers, limits, strict=True) if at == limit]
                    yield Shape("structuring", run, [party], limit)


def _cycles(flows: Flows) -> Iterator[Shape]:
    subjects = set(flows.subjects)
    graph = nx.DiGraph(
        (party, payee) for party in flows.subjects for payee in flows.payees(party)
        if payee in subjects and payee != party
    )  # fmt: skip
    for members in nx.strongly_connected_components(graph):
        if len(members) >= 3 or len(members) == len(subjects) == 2:
            inside = [
                one for one in flows.transfers
                if one.source and one.target and {one.source.party, one.target.party} <= members
            ]  # fmt: skip
            yield Shape("cycle", inside, [party for party in flows.subjects if party in members])


def _scatter_gather(flows: Flows, centres: list[str]) -> Iterator[Shape]:
    for start in centres:
        between = flows.payees(start)
        ends = Counter(end for party in between for end in flows.payees(party) if end != start)
        for end, routes in ends.most_common(1):
            if routes >= 2:
                through = set(between) & set(flows.payers(end))
                legs = {one.number for one in flows.paid[start] + flows.received[end]}
                transfers = [one for one in flows.touching(*through) if one.number in legs]
                yield Shape("scatter-gather", transfers, [start, end])


def _stars(flows: Flows, centres: list[str]) -> Iterator[Shape]:
    for party in centres:
        payers, payees = len(flows.payers(party)), len(flows.payees(party))
        received, paid, own = flows.received[party], flows.paid[party], flows.touching(party)
        # Last month's rent passed nothing on, and next month's salary funded nothing.
        onward = [one for one in paid if received and _when(one) >= _when(received[0])]
        funding = [one for one in received if paid and _when(one) <= _when(paid[-1])]
        if len(Flows(funding).payers(party)) >= 2 and len(Flows(onward).payees(party)) >= 2:
            yield Shape("gather-scatter", in_time_order(received + onward), [party])
        elif payers >= max(3, payees):
            yield Shape("fan-in", in_time_order(received + onward), [party])
        elif payees >= 3:
            yield Shape("fan-out", in_time_order(funding + paid), [party])
        elif received and paid and own[0] not in paid:
            smaller, larger = sorted((total(paid), total(received)))
            if smaller >= larger / 2:
                yield Shape("pass-through", own, [party])


def _chains(flows: Flows) -> Iterator[Shape]:
    """Every transfer on a route of three or more hops in time order, and the longest route."""
    arriving: dict[str, list[CaseTransfer]] = {}  # the longest route to each party so far
    on_routes: set[int] = set()
    for transfer in flows.transfers:
        source, target = transfer.source, transfer.target
        if source and target:
            route = [*([] if source.hub else arriving.get(source.party, [])), transfer]
            if all(one.source and one.source.party != target.party for one in route):
                arriving[target.party] = max(arriving.get(target.party, []), route, key=len)
                on_routes.update(one.number for one in route if len(route) >= 3)
    if on_routes:
        longest = max(arriving.values(), key=len)
        parties = list(dict.fromkeys(end.party for one in longest for end in one.ends))
        yield Shape("chain", [one for one in flows.transfers if one.number in on_routes], parties)


def comes_back(transfers: list[CaseTransfer]) -> bool:
    """Whether a route in time order ends where it began. Those of one moment go in any order."""
    upstream: dict[str, set[str]] = defaultdict(set)
    for _, together in groupby(transfers, _when):
        hops = nx.DiGraph(tuple(end.party for end in one.ends) for one in together)
        if not nx.is_directed_acyclic_graph(hops):
            return True
        for party in hops:
            for payee in nx.descendants(hops, party):
                upstream[payee] |= upstream[party] | {party}
    return any(party in payers for party, payers in upstream.items())


def total(transfers: list[CaseTransfer]) -> float:
    """As the amounts are written, so that 0.10 and 0.20 make 0.30."""
    return float(sum(Decimal(str(one.weight or 0)) for one in transfers))


def _when(transfer: CaseTransfer) -> float:
    return inf if transfer.time is None else transfer.time
