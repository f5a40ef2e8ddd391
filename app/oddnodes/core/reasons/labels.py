"""The accounts near one that the user has labelled. Its own label is never told."""

from functools import partial
from itertools import pairwise
from math import nan
from typing import NamedTuple

import numpy as np

from oddnodes.core.features.timing import WAVE
from oddnodes.core.graph.runs import distinct
from oddnodes.core.graph.wording import counted, listing, percent, plural
from oddnodes.core.reasons.flow import WORDS, flow_between
from oddnodes.core.reasons.measure import (
    DULL,
    VIVID,
    Benchmark,
    Finding,
    Measure,
    Statement,
    absent,
    cite,
)
from oddnodes.core.reasons.network import Side, among
from oddnodes.core.reasons.passing import largest_relay, match_relays
from oddnodes.core.reasons.scene import Account
from oddnodes.core.reasons.structure import close_ties, with_dealings
from oddnodes.core.types import Array

LICIT, ILLICIT = 0, 1
NAMES = {LICIT: "licit", ILLICIT: "illicit"}
MOST_STEPS = 6
TIE = "closely linked counterparty"


class Ring(NamedTuple):
    """The accounts so many steps away, in either direction."""

    nodes: Array  # sorted
    via: Array  # for each, an account of the ring before
    labels: Array
    whole: bool  # False where the busiest accounts of the ring before were not passed through


def ring_at(account: Account, steps: int) -> Ring | None:
    """None where the search has become too long. Only the second ring may be partial."""
    if steps == 1:
        parties = account.parties()
        return Ring(parties, np.full(len(parties), account.node), account.labels_of(parties), True)
    inner = account.once(ring_at, steps - 1)
    if inner is None or not inner.whole:
        return None
    walked = account.network.walkable(inner.nodes, "all")
    if len(walked) < len(inner.nodes) and steps > 2:
        return None
    near, far = account.network.steps(walked, "all")
    before = account.once(ring_at, steps - 2) if steps > 2 else None
    new = ~among(far, inner.nodes) & (~among(far, before.nodes) if before else far != account.node)
    found = distinct(far[new] << 32 | near[new])
    found = found[np.diff(found >> 32, prepend=-1) > 0]
    nodes = found >> 32
    return Ring(
        nodes, found & 0xFFFFFFFF, account.labels_of(nodes), len(walked) == len(inner.nodes)
    )


def known(label: int, side: Side, tied: bool, account: Account) -> Finding:
    parties = close_ties(account) if tied else account.parties(side)
    found = parties[account.labels_of(parties) == label]
    noun = TIE if tied else WORDS[side].party
    if not len(found):
        return absent(f"has no {noun} known to be {NAMES[label]}", 0)
    lead = f"has {counted(len(found), noun)} known to be {NAMES[label]}"
    return Finding(len(found), lambda: _with_relay(account, lead, found, side))


def illicit_share(side: Side, tied: bool, account: Account) -> Finding:
    parties = close_ties(account) if tied else account.parties(side)
    labels, noun = account.labels_of(parties), TIE if tied else WORDS[side].party
    illicit, licit = parties[labels == ILLICIT], parties[labels == LICIT]
    if not (labelled := len(illicit) + len(licit)):
        return absent(f"has no {noun} with a label")
    value = len(illicit) / labelled

    def tell() -> Statement:
        if not len(illicit):
            lead = f"has {counted(labelled, noun)} known to be licit and none illicit"
            return with_dealings(account, lead, licit, side)
        share = f"{percent(value)} of those with a label"
        lead = f"has {counted(len(illicit), noun)} known to be illicit, {share}"
        return _with_relay(account, lead, illicit, side)

    return Finding(value, tell, _base_rate(account))


def in_rings(first: int, last: int, figure: str, account: Account) -> Finding:
    """Of the labelled accounts `first` to `last` steps away, or as far as the search got."""
    rings = _rings(account, last)
    labels = np.concatenate([ring.labels for ring in rings[first - 1 :]])
    illicit, labelled = int(np.count_nonzero(labels == ILLICIT)), int(np.count_nonzero(labels >= 0))
    place = "2 steps away" if first == 2 else f"within {len(rings)} steps"
    place += "" if rings[-1].whole else " (leaving out routes through very busy accounts)"
    share = illicit / labelled if labelled else nan
    value = {"share": share, "illicit": illicit, "labelled": labelled}[figure]

    def tell() -> Statement:
        if not labelled:
            return cite(f"has no account with a label {place}")
        accounts = f"{counted(labelled, 'labelled account')} {place}"
        if not illicit:
            return cite(f"has {accounts}, and none is illicit")
        text = f"has {accounts}, of which {illicit:,} ({percent(share)}) "
        text += "is illicit:" if illicit == 1 else "are illicit, such as"
        route = _route(rings, ILLICIT, first)
        return _along(account, f"{text} {_through(account, route)}", route)

    benchmark = _base_rate(account) if figure == "share" else None
    return Finding(value, tell, benchmark, at_least=not rings[-1].whole)


def steps_to(label: int, account: Account) -> Finding:
    for steps in range(1, MOST_STEPS + 1):
        rings = _rings(account, steps)
        if len(rings) < steps or (rings[-1].labels == label).any():
            break
    if not (route := _route(rings, label, 1)):
        searched = counted(sum(ring.whole for ring in rings), "step")
        return absent(f"has no account known to be {NAMES[label]} within {searched}")
    lead = f"is {counted(len(route), 'step')} from an account known to be {NAMES[label]}"
    if len(route) == 1:
        nearest = rings[0].nodes[rings[0].labels == label]
        return Finding(1, lambda: _with_relay(account, lead, nearest, "all"))
    return Finding(
        len(route), lambda: _along(account, f"{lead}: {_through(account, route)}", route)
    )


def _rings(account: Account, most: int) -> list[Ring]:
    return [ring for steps in range(1, most + 1) if (ring := account.once(ring_at, steps))]


def _route(rings: list[Ring], label: int, first: int) -> list[int]:
    """The accounts on the way to the nearest one with the label, ending with that one."""
    for steps, ring in enumerate(rings[first - 1 :], first):
        if len(found := ring.nodes[ring.labels == label]):
            route = [int(found[0])]
            for outer in rings[steps - 1 : 0 : -1]:
                route.insert(0, int(outer.via[outer.nodes.searchsorted(route[0])]))
            return route
    return []


def _through(account: Account, route: list[int]) -> str:
    *between, end = map(account.network.name, route)
    return f"{end}, through {listing(between, most=MOST_STEPS)}" if between else end


def _along(account: Account, text: str, route: list[int]) -> Statement:
    ends = list(pairwise([account.node, *route]))
    return cite(text, flow_between(account.network, ends, "all", latest=3), accounts=route)


def _with_relay(account: Account, lead: str, parties: Array, side: Side) -> Statement:
    """Money that came from one such account and went on to another matters most."""
    plain = with_dealings(account, lead, parties, side)
    graph = account.graph
    if side != "all" or not (graph.directed and graph.timed and graph.weighted):
        return plain
    came, went = account.flow("in").with_parties(parties), account.flow("out").with_parties(parties)
    receipts, payments = match_relays(came.dated(), went.dated(), WAVE * account.setting.window)
    if not len(payments):
        return plain
    text = f"{lead}: {largest_relay(account, receipts, payments)}"
    if (transfers := came.transfers + went.transfers) > 2:
        text += f", among {counted(transfers, 'transfer')} with them"
    largest = payments.amount.argmax()
    told = [int(receipts.number[largest]), int(payments.number[largest])]
    return Statement(text, plain.accounts, list(dict.fromkeys(told + plain.transfers)))


def _base_rate(account: Account) -> Benchmark:
    return Benchmark(account.scene.archive.illicit_share, "illicit among all labelled accounts")


_near = partial(Measure, topic="labels", risk=1)
_far = partial(_near, sample=31)
_PARTIES = {plural(words.party): side for side, words in WORDS.items()}

MEASURES = [
    _near(
        "illicit_counterparties",
        partial(known, ILLICIT, "all", False),
        "account",
        clarity=20 * VIVID,
        leads=True,
    ),
    _near("illicit_payers", partial(known, ILLICIT, "in", False), "account"),
    _near("illicit_payees", partial(known, ILLICIT, "out", False), "account"),
    _near("illicit_ties", partial(known, ILLICIT, "all", True), "account"),
    _near("licit_ties", partial(known, LICIT, "all", True), "account", risk=-1),
    *(
        _near(f"licit_{name}", partial(known, LICIT, side, False), "account", risk=-1)
        for name, side in _PARTIES.items()
    ),
    *(
        _near(f"illicit_share_{name}", partial(illicit_share, side, False), "share")
        for name, side in _PARTIES.items()
    ),
    *(
        _near(f"illicit_share_{name}", partial(illicit_share, "all", True), "share")
        for name in ("ties", "strong", "alike")
    ),
    *(
        _far(f"illicit_share_within_{steps}", partial(in_rings, 1, steps, "share"), "share")
        for steps in (2, 3, 4, MOST_STEPS)
    ),
    _far("illicit_share_nearby", partial(in_rings, 1, 2, "share"), "share"),
    _far("illicit_share_two_hops", partial(in_rings, 2, 2, "share"), "share"),
    _far("illicit_share_shared", partial(in_rings, 2, 2, "share"), "share"),
    _far("illicit_exposure", partial(in_rings, 2, 2, "illicit"), "illicit account"),
    _far("labels_two_hops", partial(in_rings, 2, 2, "labelled"), "account", risk=0, clarity=DULL),
    _far("hops_to_illicit", partial(steps_to, ILLICIT), "step", risk=-1),
    _far("hops_to_licit", partial(steps_to, LICIT), "step", clarity=DULL),
]
