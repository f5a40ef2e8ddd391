"""A figure of the accounts around one, or its own figure set against that of a group."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from oddnodes.core.graph.runs import distinct
from oddnodes.core.graph.wording import counted, plural
from oddnodes.core.reasons.flow import MOST_CITED, WORDS, flow_between
from oddnodes.core.reasons.labels import TIE, ring_at
from oddnodes.core.reasons.measure import (
    DULL,
    Benchmark,
    Finding,
    Measure,
    Statement,
    absent,
    at_least,
    cite,
)
from oddnodes.core.reasons.network import Side
from oddnodes.core.reasons.scene import Account, mean_of
from oddnodes.core.reasons.structure import close_ties
from oddnodes.core.types import Array

AROUND = "around"  # begins the topics that are about other accounts
MOST_MEMBERS = 20  # whose transfers are read for one reason
SMALLEST_SEGMENT = 20

Statistic = Literal["average", "highest", "lowest"]
STATISTICS: dict[Statistic, Callable[[Array], Any]] = {
    "average": np.mean,
    "highest": np.max,
    "lowest": np.min,
}


class Among(NamedTuple):
    side: Side = "all"
    tied: bool = False
    two_steps: bool = False


class Group(NamedTuple):
    nodes: Array  # sorted
    noun: str
    whole: bool

    def named(self, present: int, left_out: int, owner: str = "its") -> str:
        """Such as "its 7 payees", or "12 of its 20 largest payers"."""
        whole = self.whole or self.noun == "account"
        group = counted(len(self.nodes), self.noun if whole else f"largest {self.noun}")
        if self.noun == "account":
            group = f"{'the ' if self.whole else ''}{group} 2 steps away"
        else:
            group = f"{owner} {group}"
        group = group if present == len(self.nodes) else f"{present:,} of {group}"
        return f"{group} (leaving out {left_out:,} very busy)" if left_out else group


def group_of(account: Account, among: Among, everyone: bool) -> Group:
    if among.two_steps:
        ring = account.once(ring_at, 2)
        assert ring is not None
        size = len(ring.nodes) if everyone else min(len(ring.nodes), MOST_MEMBERS)
        nodes = ring.nodes[np.arange(size) * len(ring.nodes) // max(size, 1)]
        return Group(nodes, "account", ring.whole and size == len(ring.nodes))
    noun = WORDS[among.side].party
    nodes = close_ties(account, among.side) if among.tied else account.parties(among.side)
    noun = TIE.replace("counterparty", noun) if among.tied else noun
    if everyone or len(nodes) <= MOST_MEMBERS:
        return Group(nodes, noun, True)
    largest = account.flow(among.side).with_parties(nodes).parties()[:MOST_MEMBERS]
    return Group(distinct(largest).astype(np.int64), noun, False)


def around(among: Among, statistic: Statistic, code: str, base: Measure) -> Measure:
    """Told through the one account that stands out most."""
    slow = _searches(base)

    def find(account: Account) -> Finding | None:
        if slow and account.scene.hurried:
            return None
        scene, group = account.scene, account.once(group_of, among, base.of_all is not None)
        if not len(group.nodes):
            return None if among.two_steps else absent(f"has no {plural(group.noun)}")
        values, lower_bound, left_out = scene.figures(base, group.nodes)
        nodes, values = group.nodes[~np.isnan(values)], values[~np.isnan(values)]
        if not len(nodes):
            return None
        value = float(STATISTICS[statistic](values))
        benchmark = scene.archive.typical(base)

        def tell() -> Statement:
            high = not value < benchmark.value if statistic == "average" else statistic == "highest"
            pull = values if high else -values
            order = (-pull).argsort(kind="stable")
            order = order[pull[order] >= min(value if high else -value, pull.max())]
            told = _of_neighbour(account, among, base, nodes[order[:MOST_CITED]].tolist())
            if len(nodes) == 1 or base.than:
                busy = f", leaving out {counted(left_out, f'very busy {group.noun}')}"
                return told._replace(text=told.text + busy) if left_out else told
            members = group.named(len(nodes), left_out, "this account's")
            if statistic != "average" and not base.flag:
                return told._replace(text=f"{told.text}; that is the {statistic} among {members}")
            figure = at_least(lower_bound) + base.shown(mean_of(values), account.graph.time_unit)
            return told._replace(text=f"{told.text}; {_average(base, members)} is {figure}")

        return Finding(value, tell, benchmark, lower_bound)

    topic = f"{AROUND} {'ties' if among.tied else among.side}"
    # Accounts further away, and searches from each of twenty, are slow to read and to follow.
    remote = among.two_steps or base.sample < Measure.sample
    clarity = base.clarity * (DULL**2 if remote else DULL if statistic == "lowest" else 1)
    return Measure(code, find, base.unit, topic, base.risk, clarity, base.than, slow=slow)


def against(
    benchmark_of: Callable[[Account, Measure], Benchmark | None], code: str, base: Measure
) -> Measure:
    def find(account: Account) -> Finding | None:
        finding, benchmark = base.find(account), benchmark_of(account, base)
        return finding._replace(benchmark=benchmark) if finding and benchmark else finding

    # A gap in either direction may count, so no figure is safe in itself.
    return Measure(
        code, find, base.unit, base.topic, 0, base.clarity, base.than, neutral=0, base=base
    )


def neighbours(account: Account, base: Measure) -> Benchmark | None:
    if _searches(base) and account.scene.hurried:
        return None
    group = account.once(group_of, Among(), base.of_all is not None)
    values, lower_bound, left_out = account.scene.figures(base, group.nodes)
    if not (present := int(np.count_nonzero(~np.isnan(values)))):
        return None
    of = _average(base, group.named(present, left_out))
    return Benchmark(mean_of(values), of, approximate=lower_bound)


def community(account: Account, base: Measure) -> Benchmark | None:
    """A new account goes with most of its counterparties."""
    communities, network = account.setting.community, account.network
    nodes = np.array([account.node]) if account.node < network.stored else account.parties()
    if communities is None or not len(nodes := nodes[nodes < network.stored]):
        return None
    numbers, members = np.unique(communities[nodes], return_counts=True)
    peers = account.scene.archive.peers(base, "community", int(numbers[members.argmax()]))
    approximate = peers.approximate or bool(network.overlay)
    return Benchmark(peers.mean, _average(base, "its community"), approximate)


def segment(account: Account, base: Measure) -> Benchmark | None:
    segments, network = account.graph.segment, account.network
    if not segments or account.node >= network.stored or (code := segments.codes[account.node]) < 0:
        return None
    peers = account.scene.archive.peers(base, "segment", int(code))
    of = f"a typical account with {segments.name} {segments.values[code]}"
    return (
        Benchmark(peers.median, of, peers.approximate) if peers.size >= SMALLEST_SEGMENT else None
    )


def _searches(base: Measure) -> bool:
    return not (base.local or base.of_all)


def _average(base: Measure, group: str) -> str:
    return f"the share of {group} with {base.flag}" if base.flag else f"the average of {group}"


def _of_neighbour(account: Account, among: Among, base: Measure, nodes: list[int]) -> Statement:
    """How the account is linked to the first of `nodes`, and what that one did."""
    network, leader = account.network, nodes[0]
    finding = account.scene.find(base, leader)
    assert finding is not None
    theirs, link = finding.tell(), leader
    if among.two_steps and (ring := account.once(ring_at, 2)):
        link = int(ring.via[ring.nodes.searchsorted(leader)])
    text, flows = account.dealings(np.array([link]), among.side)
    subject = network.name(leader)
    if link != leader:
        subject, nodes = f"{network.name(link)} deals with {subject}, which", [link, leader]
        flows.append(flow_between(network, [(link, leader)], "all", latest=3))
    own = cite(text, *flows).transfers[-(MOST_CITED // 2) :]
    transfers = dict.fromkeys(own + theirs.transfers[::-1])
    return Statement(f"{text}; {subject} {theirs.text}", nodes, list(transfers))


SUMMARIES: dict[str, Callable[[str, Measure], Measure]] = {
    "payers_mean": partial(around, Among("in"), "average"),
    "payers_max": partial(around, Among("in"), "highest"),
    "payees_mean": partial(around, Among("out"), "average"),
    "payees_max": partial(around, Among("out"), "highest"),
    "neighbours_mean": partial(around, Among(), "average"),
    "neighbours_max": partial(around, Among(), "highest"),
    "neighbours_min": partial(around, Among(), "lowest"),
    "two_hop_mean": partial(around, Among(two_steps=True), "average"),
    "ties_mean": partial(around, Among(tied=True), "average"),
    "ties_max": partial(around, Among(tied=True), "highest"),
    "ties_min": partial(around, Among(tied=True), "lowest"),
    "tied_payers_mean": partial(around, Among("in", tied=True), "average"),
    "tied_payees_mean": partial(around, Among("out", tied=True), "average"),
    "difference": partial(against, neighbours),
    "against_neighbours": partial(against, neighbours),
    "against_community": partial(against, community),
    "peer": partial(against, segment),
}
