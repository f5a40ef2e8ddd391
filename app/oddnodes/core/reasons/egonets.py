"""The links and the money around an account, which OddBall sets against its laws."""

from functools import partial
from math import nan
from typing import NamedTuple

import numpy as np

from oddnodes.core.graph.runs import distinct
from oddnodes.core.graph.wording import amount, counted, percent
from oddnodes.core.reasons.flow import MOST_CITED, flow_between
from oddnodes.core.reasons.measure import (
    DULL,
    Benchmark,
    Finding,
    Measure,
    Statement,
    absent,
    average,
    cite,
)
from oddnodes.core.reasons.network import Links, Side, among
from oddnodes.core.reasons.scene import Account
from oddnodes.core.reasons.structure import ALONE
from oddnodes.core.types import Array, Floats

LAW = "the usual figure for so many"
NO_BENCHMARK = Benchmark(nan)


class Egonet(NamedTuple):
    """Distinct links with their totals, and where they lie in words."""

    source: Array
    target: Array
    weight: Floats
    parties: Array
    place: str
    one_way: bool  # a link's two directions are apart


def egonet_of(account: Account, incident: bool) -> Egonet:
    network, one_way = account.network, incident and account.graph.directed
    parties = account.parties("out" if one_way else "all")
    members = distinct(np.append(parties, account.node))
    group = f"itself and its {counted(len(parties), 'payee' if one_way else 'counterparty')}"
    if one_way:
        parts, place = [network.links(members, "out")], f"out of {group}"
    elif incident:
        sent, received = network.links(members, "out"), network.links(members, "in")
        outside = ~among(received.source, members)
        parts, place = [sent, Links(*(column[outside] for column in received))], f"of {group}"
    else:
        parts, place = [network.links_among(members)], f"among {group}"
    source, target, _ = map(np.concatenate, zip(*parts, strict=True))
    weight = np.concatenate([network.weights(links) for links in parts])
    if not one_way:
        source, target = np.minimum(source, target), np.maximum(source, target)
    keys, link = np.unique(source << 32 | target, return_inverse=True)
    totals = np.bincount(link, weight, len(keys)).astype(np.float64)
    return Egonet(keys >> 32, keys & 0xFFFFFFFF, totals, parties, place, one_way)


def density_law(account: Account) -> Finding:
    egonet = account.once(egonet_of, account.setting.incident)
    if not len(egonet.weight):
        none = absent("paid no account" if egonet.one_way else ALONE, 0)
        return none._replace(benchmark=NO_BENCHMARK)
    text = f"has {counted(len(egonet.weight), 'link')} {egonet.place}"
    benchmark = Benchmark(nan, f"{LAW} accounts", approximate=True)
    return Finding(len(egonet.weight), lambda: _cite(account, egonet, text), benchmark)


def weight_law(account: Account) -> Finding:
    egonet = account.once(egonet_of, account.setting.incident)
    if account.setting.by_distance or not len(egonet.weight):
        return _without_amounts(account)
    value = float(egonet.weight.sum())
    text = f"saw {_moved(account, value)} move over the {_links(egonet)}"
    benchmark = Benchmark(nan, f"{LAW} links", approximate=True)
    return Finding(value, lambda: _cite(account, egonet, text), benchmark)


def eigenvalue_law(account: Account) -> Finding | None:
    """The eigenvalue is no amount that anyone moved, so the heaviest link is told in its place."""
    egonet = account.once(egonet_of, False)
    if account.setting.by_distance or not len(egonet.weight):
        return _without_amounts(account)
    if not (total := float(egonet.weight.sum())):
        return None
    heaviest = int(egonet.weight.argmax())
    ends = int(egonet.source[heaviest]), int(egonet.target[heaviest])
    value = float(egonet.weight[heaviest])

    def tell() -> Statement:
        names = " and ".join(map(account.network.name, ends))
        text = (
            f"saw {_moved(account, total)} move over the {_links(egonet)}; the most on any one is "
            f"{_moved(account, value)} ({percent(value / total)}), between {names}"
        )
        others = [end for end in ends if end != account.node]
        return cite(text, flow_between(account.network, [ends], "all", MOST_CITED), accounts=others)

    return Finding(value, tell, NO_BENCHMARK)


def weight_per_link(account: Account) -> Finding:
    egonet = account.once(egonet_of, False)
    if not len(egonet.weight):
        return absent(ALONE)
    total = float(egonet.weight.sum())
    value = total / len(egonet.weight)

    def tell() -> Statement:
        text = f"saw {_moved(account, total)} move over the {_links(egonet)}"
        return _cite(account, egonet, f"{text}, {amount(average(value))} for each")

    return Finding(value, tell)


def _without_amounts(account: Account) -> Finding:
    links = density_law(account)

    def tell() -> Statement:
        statement = links.tell()
        note = ", weighed by how far their ends' features differ" if links.value else ""
        return statement._replace(text=statement.text + note)

    return Finding(links.value, tell, NO_BENCHMARK)


def _moved(account: Account, total: float) -> str:
    return amount(total) if account.graph.weighted else counted(total, "transfer")


def _links(egonet: Egonet) -> str:
    return f"{counted(len(egonet.weight), 'link')} {egonet.place}"


def _cite(account: Account, egonet: Egonet, text: str) -> Statement:
    """The heaviest links' transfers, and the counterparties with the most money on their links."""
    heaviest = (-egonet.weight).argsort(kind="stable")[:MOST_CITED]
    ends = list(
        zip(egonet.source[heaviest].tolist(), egonet.target[heaviest].tolist(), strict=True)
    )
    side: Side = "out" if egonet.one_way else "all"
    flow = flow_between(account.network, ends, side, MOST_CITED)
    own = account.flow(side).with_parties(egonet.parties).latest()
    touched = np.append(egonet.source, egonet.target)
    inside = among(touched, egonet.parties)
    places = egonet.parties.searchsorted(touched[inside])
    totals = np.bincount(places, np.tile(egonet.weight, 2)[inside], len(egonet.parties))
    named = egonet.parties[(-totals).argsort(kind="stable")[:MOST_CITED]]
    return cite(text, flow, own, accounts=named.tolist())


_law = partial(Measure, neutral=1.0)

LAWS = [
    _law("density_law", density_law, "link", "density"),
    _law("weight_law", weight_law, "amount", "weight"),
    _law("eigenvalue_law", eigenvalue_law, "amount", "eigenvalue"),
]
MEASURES = [
    *LAWS,
    Measure("weight_residual", weight_per_link, "amount", "amounts all", clarity=DULL),
]
