"""Whom an account deals with, and how they deal with each other."""

from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from oddnodes.core.graph.runs import distinct
from oddnodes.core.graph.wording import counted, percent, plural
from oddnodes.core.reasons.flow import MOST_CITED, WORDS, flow_between
from oddnodes.core.reasons.measure import (
    DULL,
    Finding,
    Measure,
    Statement,
    absent,
    at_least,
    cite,
)
from oddnodes.core.reasons.network import Side, among
from oddnodes.core.reasons.scene import Account
from oddnodes.core.types import Array

ALONE = "has no counterparties"


class Circle(NamedTuple):
    """An account's counterparties, sorted, and the distinct links among them."""

    parties: Array
    low: Array
    high: Array
    shared: Array  # for each: the counterparties that it has in common with the account
    mutual: Array  # for each: whether money moved both ways


def circle_of(account: Account) -> Circle:
    parties = account.parties()
    source, target, _ = account.network.links_among(parties)
    links = distinct(np.minimum(source, target) << 32 | np.maximum(source, target))
    low, high = links >> 32, links & 0xFFFFFFFF
    shared = np.bincount(parties.searchsorted(np.append(low, high)), minlength=len(parties))
    mutual = np.zeros(len(parties), bool)
    if account.graph.directed:
        mutual = among(parties, account.parties("in")) & among(parties, account.parties("out"))
    return Circle(parties, low, high, shared, mutual)


def close_ties(account: Account, side: Side = "all") -> Array:
    """The counterparties that deal with another of its counterparties, or with it both ways."""
    circle = account.once(circle_of)
    ties = circle.parties[(circle.shared > 0) | circle.mutual]
    return ties if side == "all" else ties[among(ties, account.parties(side))]


def degree(account: Account) -> Finding:
    if not len(parties := account.parties()):
        return absent(ALONE, 0)
    lead = f"dealt with {counted(len(parties), 'account')}"
    return Finding(len(parties), lambda: with_dealings(account, lead, parties))


def mutual_degree(account: Account) -> Finding:
    payers = account.parties("in")
    if not len(both := payers[among(payers, account.parties("out"))]):
        return absent("paid none of the accounts that paid it", 0)
    lead = f"moved money both ways with {counted(len(both), 'account')}"
    return Finding(len(both), lambda: with_dealings(account, lead, both))


def triangles(as_share: bool, account: Account) -> Finding:
    parties, low, high, shared, _ = account.once(circle_of)
    if len(parties) < 2:
        return absent("has only 1 counterparty" if len(parties) else ALONE, 0)
    possible = len(parties) * (len(parties) - 1) // 2

    def tell() -> Statement:
        if not len(low):
            return cite(
                f"has {len(parties):,} counterparties, of which no two deal with each other"
            )
        network = account.network
        pairs = list(islice(zip(low.tolist(), high.tolist(), strict=True), MOST_CITED // 2))
        example = " and ".join(map(network.name, pairs[0]))
        text = f"has {len(parties):,} counterparties with {counted(len(low), 'link')} among them"
        text += f", such as between {example}" if len(low) > 1 else f", between {example}"
        if as_share:
            text += f": {percent(len(low) / possible)} of their pairs deal with each other"
        own = account.dealings(parties[shared > 0])[1]
        named = cite(text, *own).accounts
        return cite(text, *own, flow_between(network, pairs, "all", latest=1), accounts=named)

    return Finding(len(low) / possible if as_share else len(low), tell)


def ties(side: Side, as_share: bool, account: Account) -> Finding:
    tied, parties = close_ties(account, side), account.parties(side)
    noun = WORDS[side].party
    if not len(parties):
        return absent(f"has no {plural(noun)}", 0)
    value = len(tied) / len(parties) if as_share else len(tied)
    if not len(tied):
        return absent(f"has no {noun} that it deals with both ways or through a third account", 0)

    def tell() -> Statement:
        share = f" ({percent(value)})" if as_share else ""
        lead = f"deals with {len(tied):,} of its {counted(len(parties), noun)}{share}"
        return with_dealings(
            account, f"{lead} both ways or through a third account too", tied, side
        )

    return Finding(value, tell)


def strongest_tie(account: Account) -> Finding:
    parties, _, _, shared, mutual = account.once(circle_of)
    strength = shared + mutual
    if not strength.any():
        return absent("deals with no account both ways or through a third one too", 0)
    at = int(strength.argmax())

    def tell() -> Statement:
        ways = [f"has {counted(shared[at], 'counterparty')} in common"] if shared[at] else []
        ways += ["moved money both ways"] if mutual[at] else []
        lead = f"{' and '.join(ways)} with {account.network.name(int(parties[at]))}"
        return with_dealings(account, lead, parties[at : at + 1])

    return Finding(int(strength[at]), tell)


def upstream(account: Account) -> Finding:
    """What PageRank draws on, in a figure that an analyst can check."""
    if not len(payers := account.parties("in")):
        return absent("was paid by no account", 0)
    walked = account.network.walkable(payers, "in")
    reached = distinct(np.append(payers, account.network.steps(walked, "in")[1]))
    value, cut = int(np.count_nonzero(reached != account.node)), len(walked) < len(payers)
    lead = f"is one or two payments downstream of {at_least(cut)}{counted(value, 'account')}"
    return Finding(value, lambda: with_dealings(account, lead, payers, "in"), at_least=cut)


def well_connected(account: Account) -> Finding:
    """The largest k with k counterparties that each have k, which bounds the core number."""
    if not len(parties := account.parties()):
        return absent(ALONE, 0)
    network = account.network
    walked = network.walkable(parties, "all")
    counted_fully = among(parties, walked)
    degrees = np.bincount(
        parties.searchsorted(network.steps(walked, "all")[0]), minlength=len(parties)
    )
    degrees = np.where(counted_fully, degrees, network.link_counts(parties, "all") // 2 - 1)
    value = int(np.count_nonzero(-np.sort(-degrees) > np.arange(len(parties))))
    cut = bool((degrees[~counted_fully] <= value).any())
    accounts = f"{at_least(cut)}{counted(value, 'account')}"
    lead = f"deals with {accounts} with {value:,} or more counterparties"
    chosen = parties[degrees >= value]
    return Finding(value, lambda: with_dealings(account, lead, chosen), at_least=cut)


def with_dealings(account: Account, lead: str, parties: Array, side: Side = "all") -> Statement:
    text, flows = account.dealings(parties, side)
    return cite(f"{lead}: {text}", *flows)


_ring = partial(Measure, topic="ring", risk=1)
_standing = partial(Measure, topic="standing", clarity=DULL)

MEASURES = [
    Measure("degree", degree, "counterparty", "pace all", local=True),
    _ring("mutual_degree", mutual_degree, "account", local=True),
    _ring("triangles", partial(triangles, False), "link", clarity=2),
    _ring("clustering", partial(triangles, True), "share"),
    _ring("density_residual", partial(triangles, True), "share"),
    _ring("ties", partial(ties, "all", False), "account"),
    _ring("tied_payers", partial(ties, "in", False), "account"),
    _ring("tied_payees", partial(ties, "out", False), "account"),
    _ring("tied_share", partial(ties, "all", True), "share"),
    _ring("strongest_tie", strongest_tie, "link", than=("a closer tie", "a looser tie")),
    _standing("pagerank", upstream, "account"),
    _standing("core", well_connected, "account"),
    _standing("belonging", partial(ties, "all", True), "share"),
]
