"""A small, invented bank: everyday payments, with a few laundering schemes among them."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from oddnodes.core.detectors.timeline.options import Supervision
from oddnodes.core.experiments.bank_life import CHANNELS, Town, live
from oddnodes.core.experiments.bank_schemes import PATTERNS, launder
from oddnodes.core.graph.building import index_transfers
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.graph.transfers import NO_NODE, Category, Transfers
from oddnodes.core.types import Floats, Nodes

DAY = 86_400
START = datetime(2025, 1, 1, tzinfo=UTC).timestamp()
HONEST = -1
SCHEMES_PER_PERSON_DAY = 1 / 5000
REPORTED_SHARE = 0.4  # of the schemes
REPORTED_AFTER_DAYS = (14, 42)
CLEARED_SHARE = 0.1  # of the honest accounts, which were reviewed and found licit


@dataclass(frozen=True, eq=False)
class Bank:
    graph: Graph  # in time order, with `channel`, customers and segments, and no labels
    scheme: Nodes  # each transfer's, or HONEST
    patterns: list[str]  # each scheme's typology
    reported_at: Floats  # by node; NaN if never. It may be later than the last transfer.
    cleared_at: Floats  # likewise

    def labelled(self, supervision: Supervision) -> Graph:
        """With every flag; with reports and clearances; with reports alone; or with nothing."""
        graph = self.graph
        if supervision == "none":
            return graph
        labels = np.full(graph.node_count, UNLABELLED, np.int8)
        if supervision == "flags":
            flag = (self.scheme != HONEST).astype(np.int8)
            transfers = replace(graph.transfers, flag=flag)
            labels[:] = np.isin(np.arange(graph.node_count), self.ends(flag == 1))
            from_flags = np.ones(graph.node_count, bool)
            return replace(graph, transfers=transfers, labels=labels, label_from_flags=from_flags)
        end = graph.transfers.time[-1]
        labels[self.reported_at <= end] = 1
        if supervision == "labels":
            labels[self.cleared_at <= end] = 0
        known_at = np.where(
            labels == UNLABELLED, np.nan, np.fmin(self.reported_at, self.cleared_at)
        )
        return replace(graph, labels=labels, label_time=known_at)

    def ends(self, chosen: np.ndarray) -> Nodes:
        """The nodes at the ends of the chosen transfers, once for each transfer."""
        ends = np.append(self.graph.transfers.source[chosen], self.graph.transfers.target[chosen])
        return ends[ends != NO_NODE]


def simulate_bank(people: int = 2000, days: int = 180, seed: int = 0) -> Bank:
    """About 0.6 transfers a day for each of 100 or more people, from 1 January 2025.

    Cash has a blank end. Launderers are ordinary customers, and use the same hours, channels and
    rounding as everyone else.
    """
    random = np.random.default_rng(seed)
    town = Town(people, days, random)
    live(town)
    count = max(len(PATTERNS), round(SCHEMES_PER_PERSON_DAY * people * days))
    patterns = [PATTERNS[scheme % len(PATTERNS)] for scheme in range(count)]
    for scheme, pattern in enumerate(patterns):
        town.scheme = scheme
        launder(town, pattern)

    source, target, amount, day, channel, schemes = town.ledger()
    accounts = len(town.segment)
    node = np.append(random.permutation(accounts), NO_NODE).astype(np.int32)
    account = np.argsort(node[:-1])
    transfers = Transfers(
        node[source],
        node[target],
        amount,
        START + np.floor(day * DAY),
        count=np.empty(0),
        attributes=(Category("channel", list(CHANNELS), channel),),
    )
    ids = NodeIds.from_sorted(f"AC{number:07}" for number in range(accounts))
    owners = [f"C{number:07}" for number in range(accounts)]
    segments, segment = np.unique(town.segment, return_inverse=True)
    graph = replace(
        index_transfers(ids, transfers, directed=True, time_unit="seconds"),
        customer=Category("customer", owners, node[town.owner][account]),
        segment=Category("segment", segments.tolist(), segment[account].astype(np.int32)),
    )
    bank = Bank(graph, schemes, patterns, np.full(accounts, np.nan), np.full(accounts, np.nan))
    _review(bank, days, random)
    return bank


def _review(bank: Bank, days: int, random: np.random.Generator) -> None:
    """Report the busiest account of some schemes, weeks late, and clear some honest accounts."""
    for scheme in np.unique(bank.scheme[bank.scheme != HONEST]):
        if random.random() < REPORTED_SHARE:
            busiest = np.bincount(bank.ends(bank.scheme == scheme)).argmax()
            last = bank.graph.transfers.time[bank.scheme == scheme][-1]
            filed = (last // DAY + random.integers(*REPORTED_AFTER_DAYS)) * DAY
            bank.reported_at[busiest] = np.fmin(bank.reported_at[busiest], filed)
    cleared = random.random(bank.graph.node_count) < CLEARED_SHARE
    cleared[bank.ends(bank.scheme != HONEST)] = False
    bank.cleared_at[cleared] = START + DAY * random.integers(days, size=cleared.sum())
