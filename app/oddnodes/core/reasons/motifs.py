"""Money that goes round in a circle, or that splits and meets again."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice, pairwise
from typing import Literal, NamedTuple

import numpy as np

from oddnodes.core.features.trips import ALIKE
from oddnodes.core.graph.runs import distinct
from oddnodes.core.graph.wording import amount, counted, listing, span
from oddnodes.core.reasons.flow import MOST_CITED, flow_between, when
from oddnodes.core.reasons.measure import (
    VIVID,
    Finding,
    Measure,
    Statement,
    absent,
    at_least,
    cite,
)
from oddnodes.core.reasons.network import among
from oddnodes.core.reasons.scene import Account
from oddnodes.core.types import Array

# The cycles examined, and the latest rows of each pair on them.
MOST_CYCLES, MOST_ROWS = 128, 256
HURRIED_CYCLES, HURRIED_ROWS = 16, 16
NOT_ALL = ", as far as a short search goes"


class Leg(NamedTuple):
    time: float  # 0 in a graph without times
    amount: float
    number: int
    source: int
    target: int
    transfers: float


Trip = list[Leg]  # transfers that follow each other round a cycle


class Cycles(NamedTuple):
    longer: list[Trip]  # the quickest way round each cycle of three or four accounts
    alike: list[Trip]  # a way round in nearly equal amounts, for cycles of two to four
    cut: bool  # there may be more


def cycles_of(account: Account) -> Cycles:
    network, payees, payers = account.network, account.parties("out"), account.parties("in")
    onward, back = network.walkable(payees, "out"), network.walkable(payers, "in")
    hurried = account.scene.hurried
    most_cycles, most_rows = (HURRIED_CYCLES, HURRIED_ROWS) if hurried else (MOST_CYCLES, MOST_ROWS)
    routes = islice(_routes(account, onward, back), MOST_CYCLES + 1)
    cycles = [list(pairwise([account.node, *route, account.node])) for route in routes]
    added = set(zip(network.added.source.tolist(), network.added.target.tolist(), strict=True))
    cycles.sort(key=lambda cycle: -len(added.intersection(cycle)))  # the call's own come first
    rows = _rows(account, {pair for cycle in cycles[:most_cycles] for pair in cycle}, most_rows + 1)
    cut = len(onward) < len(payees) or len(back) < len(payers) or len(cycles) > most_cycles
    cut = cut or any(len(legs) > most_rows for legs in rows.values())
    cut = cut and min(len(payees), len(payers)) > 0
    longer, alike = [], []
    for cycle in cycles[:most_cycles]:
        choices = [rows[pair][-most_rows:] for pair in cycle]
        if trip := _quickest(choices):
            longer += [trip] if len(cycle) > 2 else []
            alike += [trip] if (trip := _alike(choices)) else []
    return Cycles(longer, alike, cut)


def cycles(kind: Literal["longer", "alike"], account: Account) -> Finding:
    found = account.once(cycles_of)
    trips = getattr(found, kind)
    same = " in nearly the same amount" if account.graph.weighted else ""
    what = " of three or four accounts" if kind == "longer" else f" that money went round{same}"
    if not trips:
        none = absent(f"lies on no cycle{what}{NOT_ALL if found.cut else ''}", 0)
        return none._replace(at_least=found.cut)

    def tell() -> Statement:
        ranked = sorted(
            trips, key=lambda trip: -np.nan_to_num(np.min([leg.amount for leg in trip]))
        )
        lead = f"lies on {at_least(found.cut)}{counted(len(trips), 'cycle')}{what}"
        return _tell(account, f"{lead}{', such as' if len(trips) > 1 else ''}", ranked)

    return Finding(len(trips), tell, at_least=found.cut)


def quickest_cycle(account: Account) -> Finding | None:
    found = account.once(cycles_of)
    if not (trips := found.longer + [trip for trip in found.alike if len(trip) == 2]):
        return None
    trip = min(trips, key=_length)
    return Finding(_length(trip), lambda: _tell(account, "lies on a quick cycle", [trip]))


def scatter(side: Literal["in", "out"], account: Account) -> Finding:
    """The most payees that go on to pay one account, or payers that one account had paid."""
    network, parties, own = account.network, account.parties(side), account.flow(side)
    walked = network.walkable(parties, side)
    links = network.links(walked, side)
    first, last = network.first_and_last_times(links)
    near, far = (links.source, links.target) if side == "out" else (links.target, links.source)
    # Looking back, time runs the other way.
    sign, own = (1 if side == "out" else -1), own.named()
    times = sign * own.time if account.graph.timed else np.zeros(len(own))
    reached = np.full(len(parties), np.inf)
    np.fmin.at(reached, parties.searchsorted(own.party), times)
    in_order = reached[parties.searchsorted(near)] <= (last if side == "out" else -first)
    routes = distinct((far << 32 | near)[in_order & (far != account.node)])
    ends, counts = np.unique(routes >> 32, return_counts=True)
    cut = len(walked) < len(parties) and len(parties) > 1
    if counts.max(initial=0) < 2:
        none = "payees that went on to pay" if side == "out" else "payers that had been paid by"
        return absent(f"has no two {none} one account{NOT_ALL * cut}", 0)._replace(at_least=cut)
    end = int(ends[counts.argmax()])

    def tell() -> Statement:
        between, name = routes[routes >> 32 == end] & 0xFFFFFFFF, network.name(end)
        mine = own.with_parties(between)
        pairs = [(each, end) if side == "out" else (end, each) for each in between.tolist()]
        theirs = flow_between(network, pairs)
        every = "both" if len(between) == 2 else f"all {len(between):,}"
        link = f"{every} also paid {name}" if side == "out" else f"{name} also paid {every}"
        text = f"{mine.told(by_name=False)}, and {link}: {theirs.size()}{when(theirs)}"
        text += f" (at least {len(between):,} such accounts)" if cut else ""
        return cite(text, mine, theirs, accounts=[end, *mine.parties()[: MOST_CITED - 1].tolist()])

    return Finding(int(counts.max()), tell, at_least=cut)


def _routes(account: Account, onward: Array, back: Array) -> Iterator[tuple[int, ...]]:
    """The other accounts on each simple cycle of up to four, shortest first."""
    network, payees, payers = account.network, account.parties("out"), account.parties("in")
    yield from ((both,) for both in payees[among(payees, payers)].tolist())
    if not len(payees) or not len(payers):
        return
    payee, ahead = network.steps(onward, "out")
    payer, behind = network.steps(back, "in")
    closing, opening = among(ahead, payers), among(behind, payees)
    threes = {*zip(payee[closing].tolist(), ahead[closing].tolist(), strict=True)}
    threes |= {*zip(behind[opening].tolist(), payer[opening].tolist(), strict=True)}
    yield from sorted(threes)
    meeting = among(behind, np.sort(ahead)) & (behind != account.node)
    onward_from = defaultdict(list)
    for middle, last in zip(behind[meeting].tolist(), payer[meeting].tolist(), strict=True):
        onward_from[middle].append(last)
    meeting = among(ahead, np.sort(behind[meeting]))
    for first, middle in zip(payee[meeting].tolist(), ahead[meeting].tolist(), strict=True):
        yield from ((first, middle, last) for last in onward_from[middle] if last != first)


def _rows(
    account: Account, pairs: set[tuple[int, int]], latest: int
) -> dict[tuple[int, int], list[Leg]]:
    """Each pair's dated transfers, in order of time."""
    rows: dict[tuple[int, int], list[Leg]] = {pair: [] for pair in pairs}
    if pairs:
        flow = flow_between(account.network, list(pairs), latest=latest)
        flow = flow.dated() if account.graph.timed else flow
        columns = (
            np.nan_to_num(flow.time),
            flow.amount,
            flow.number,
            flow.near,
            flow.party,
            flow.count,
        )
        for leg in map(Leg._make, zip(*[column.tolist() for column in columns], strict=True)):
            rows[leg.source, leg.target].append(leg)
    return rows


def _quickest(choices: list[list[Leg]]) -> Trip | None:
    """One transfer of each pair, none before the last, starting from any of the accounts."""
    best = None
    for start in range(len(choices)):
        for opening in choices[start]:
            trip = [opening]
            for legs in choices[start + 1 :] + choices[:start]:
                if (following := bisect_left(legs, (trip[-1].time,))) == len(legs):
                    break
                trip.append(legs[following])
            if len(trip) < len(choices):
                break  # nor will any later opening get round
            if best is None or (_length(trip), best[0].time) < (_length(best), trip[0].time):
                best = trip
    return best


def _alike(choices: list[list[Leg]]) -> Trip | None:
    """The largest trip whose smallest amount is at least `ALIKE` of its largest."""
    sizes = [sorted(leg.amount for leg in legs if leg.amount > 0) for legs in choices]
    for least in sorted({size for rising in sizes for size in rising}, reverse=True):
        most = least / ALIKE
        if all(bisect_left(rising, least) < bisect_right(rising, most) for rising in sizes):
            within = [[leg for leg in legs if least <= leg.amount <= most] for legs in choices]
            if trip := _quickest(within):
                return trip
    return None


def _length(trip: Trip) -> float:
    return trip[-1].time - trip[0].time


def _tell(account: Account, lead: str, trips: list[Trip]) -> Statement:
    """The first trip in full. The others are only cited."""
    graph, name, trip = account.graph, account.network.name, trips[0]

    def paid(leg: Leg) -> str:
        size = f" {amount(leg.amount)}" if graph.weighted and leg.amount == leg.amount else ""
        size += f" in {counted(leg.transfers, 'transfer')}" if leg.transfers != 1 else ""
        return f"{name(leg.source)} sent{size} to {name(leg.target)}"

    text = f"{lead}: {listing([paid(leg) for leg in trip], most=4)}"
    if graph.timed:
        text += f", in {account.duration(_length(trip))}" if _length(trip) else ","
        text += f" {span(trip[0].time, trip[-1].time, graph.time_unit)}"
    legs = [leg for each in trips for leg in each]
    others = dict.fromkeys(leg.source for leg in legs if leg.source != account.node)
    return Statement(text, list(others), list(dict.fromkeys(leg.number for leg in legs)))


_motif = partial(Measure, risk=1, clarity=VIVID, sample=31)

MEASURES = [
    _motif("cycles", partial(cycles, "longer"), "cycle", "ring"),
    _motif("matched_round_trips", partial(cycles, "alike"), "cycle", "ring", clarity=2 * VIVID),
    _motif("quickest_cycle", quickest_cycle, "duration", "ring", risk=-1),
    _motif("ordered_scatter", partial(scatter, "out"), "account", "scatter"),
    _motif("ordered_gather", partial(scatter, "in"), "account", "scatter"),
]
