"""Accounts as one call sees them, and what is kept between calls so that each costs little."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from math import nan
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from oddnodes.core.graph import wording
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.graph.runs import distinct
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.reasons.flow import Flow, flows_of, joined, when
from oddnodes.core.reasons.measure import Benchmark, Finding, Measure, with_note
from oddnodes.core.reasons.network import Network, Side
from oddnodes.core.types import Array, Floats, Nodes

Result = TypeVar("Result")

BUSY_ROWS = 5000  # an account with more is read once, not at every call
BUSY_ROWS_PER_NEW_ROW = 10
BUSY_NEIGHBOUR_ROWS = 500  # a scene in a hurry leaves out neighbours with more
KEPT_FINDINGS = 20_000
KEPT_ACCOUNTS = 2
PEER_SAMPLE = 63


@dataclass(frozen=True, eq=False)
class Setting:
    """What reasons need besides the graph."""

    labels: Array | None = None  # all of the user's, by node; by default the graph's
    window: float = 0.0  # the model's short window, in the graph's unit of time
    incident: bool = False  # OddBall counts the edges that touch an egonet
    by_distance: bool = False  # OddBall weighs edges by their ends' features
    community: Nodes | None = None  # CNA's, by node


class Figures(NamedTuple):
    values: Floats
    at_least: bool = False
    left_out: int = 0  # very busy accounts, whose values are NaN


class Peers(NamedTuple):
    """A figure in a community or a segment."""

    size: int
    mean: float
    median: float
    approximate: bool


class Archive:
    """What holds for every call on one graph. Threads share it."""

    def __init__(self, graph: Graph, setting: Setting) -> None:
        self.graph, self.setting = graph, setting
        self.labels = graph.labels if setting.labels is None else setting.labels
        self.network = Network(graph, Overlay())
        self._sampled = Scene(self, self.network)
        self.typical = cache(self._typical)
        self.busy_finding = lru_cache(KEPT_FINDINGS)(self._busy_finding)
        self._busy_account = lru_cache(KEPT_ACCOUNTS)(self._stored_account)
        self.peers = lru_cache(KEPT_FINDINGS)(self._peers)

    @cached_property
    def illicit_share(self) -> float:
        labelled = np.count_nonzero(self.labels != UNLABELLED)
        return np.count_nonzero(self.labels == 1) / labelled if labelled else nan

    @cached_property
    def _by_turnover(self) -> Array:
        """Even steps along this order meet accounts of every size, whatever their ids."""
        graph = self.graph
        ends = (graph.source, graph.target)
        sent, received = (np.bincount(end, graph.weight, graph.node_count) for end in ends)
        return np.argsort(sent + received, kind="stable")

    def _typical(self, measure: Measure) -> Benchmark:
        nodes = np.arange(self.graph.node_count) if measure.of_all else self._by_turnover
        values, approximate = self._sampled.sample(measure, nodes, measure.sample)
        if measure.flag:
            return Benchmark(mean_of(values), f"accounts with {measure.flag}")
        return Benchmark(median_of(values), approximate=approximate)

    def _peers(self, measure: Measure, grouping: str, group: int) -> Peers:
        segment = self.graph.segment
        groups = segment.codes if segment and grouping == "segment" else self.setting.community
        members = self._by_turnover[np.asarray(groups)[self._by_turnover] == group]
        values, approximate = Scene(self, self.network).sample(measure, members, PEER_SAMPLE)
        return Peers(len(members), mean_of(values), median_of(values), approximate)

    def _busy_finding(self, measure: Measure, node: int) -> Finding | None:
        """Its sentence is made from a second reading, so that no transfers stay in memory."""

        def read() -> Any:
            return measure.find(self._busy_account(node))

        finding = read()
        return finding and finding._replace(tell=cache(lambda: read().tell()))

    def _stored_account(self, node: int) -> "Account":
        return Account(Scene(self, self.network, hurried=True), node)


class Scene:
    """Remembers the accounts that it has read."""

    def __init__(self, archive: Archive, network: Network, hurried: bool = False) -> None:
        self.archive, self.network = archive, network
        self.hurried = hurried or bool(network.overlay)
        self._accounts: dict[int, Account] = {}
        self._flows: dict[tuple[int, str], Flow] = {}
        self._together = np.empty(0, np.int64)  # accounts that are about to be read one by one

    def account(self, node: int) -> "Account":
        if node not in self._accounts:
            self._accounts[node] = Account(self, node)
        return self._accounts[node]

    def flow(self, node: int, side: Literal["in", "out"]) -> Flow:
        if (node, side) not in self._flows:
            nodes = self._together.tolist()
            nodes = (
                [each for each in nodes if (each, side) not in self._flows] if node in nodes else []
            )
            nodes = sorted({node, *nodes})
            for each, flow in zip(
                nodes, flows_of(self.network, np.array(nodes), side), strict=True
            ):
                self._flows[each, side] = flow
        return self._flows[node, side]

    def find(self, measure: Measure, node: int) -> Finding | None:
        """A very busy account's figure is the stored one, unless the call alone sets a record."""
        account = self.account(node)
        if measure.of_all or not account.busy:
            return measure.find(account)
        finding = self.archive.busy_finding(measure, node)
        if not (node in self.network.added_at if measure.local else self.network.overlay):
            return finding
        if measure.grows:
            record = measure.find(Account(self, node, stored=False))
            if record and record.value > (np.nan_to_num(finding.value) if finding else 0):
                return with_note(record._replace(at_least=True), "in this call alone")
        return finding and finding._replace(before_call=True)

    def figures(self, measure: Measure, nodes: Array) -> Figures:
        if measure.of_all:
            return Figures(measure.of_all(self.network, nodes))
        busy = self.network.has_more_rows(nodes, BUSY_NEIGHBOUR_ROWS)
        self._together = nodes[~busy]
        values, lower_bound = np.full(len(nodes), nan), False
        for place, (node, is_busy) in enumerate(zip(nodes.tolist(), busy.tolist(), strict=True)):
            if is_busy and self.hurried:
                continue
            if finding := self.find(measure, node) if is_busy else measure.find(self.account(node)):
                values[place], lower_bound = finding.value, lower_bound or finding.at_least
        return Figures(values, lower_bound, int(busy.sum()) if self.hurried else 0)

    def sample(self, measure: Measure, nodes: Array, most: int) -> tuple[Floats, bool]:
        """The figures of `most` nodes at even steps, and whether they are less than the truth."""
        thinned = len(nodes) > most and not measure.of_all
        if thinned:
            nodes = nodes[(2 * np.arange(most) + 1) * len(nodes) // (2 * most)]
        figures = self.figures(measure, np.sort(nodes))
        return figures.values, thinned or figures.at_least


class Account:
    def __init__(self, scene: Scene, node: int, stored: bool = True) -> None:
        self.scene, self.node, self.with_stored = scene, node, stored
        self.network, self.setting = scene.network, scene.archive.setting
        self.graph = self.network.graph
        self._known: dict[Any, Any] = {}

    def once(self, compute: Callable[..., Result], *arguments: Any) -> Result:
        """`compute(self, *arguments)`, which several measures share."""
        key = compute, arguments
        if key not in self._known:
            self._known[key] = compute(self, *arguments)
        return self._known[key]

    @property
    def busy(self) -> bool:
        return self.once(_is_busy)

    def flow(self, side: Side) -> Flow:
        return self.once(_flow, side if self.graph.directed else "all")

    def parties(self, side: Side = "all") -> Array:
        """The distinct counterparties, sorted."""
        return self.once(_parties, side)

    def dealings(self, parties: Array, side: Side = "all") -> tuple[str, list[Flow]]:
        """What it received from and sent to the sorted `parties`, in words and as flows."""
        sides: list[Side] = ["in", "out"] if side == "all" and self.graph.directed else [side]
        flows = [flow for each in sides if len(flow := self.flow(each).with_parties(parties))]
        if len(flows) < 2:
            return "".join(flow.told() for flow in flows), flows
        came, went = flows
        text = f"received {came.size()} {came.who()} and sent {went.size()} {went.who()}"
        return text + when(*flows), flows

    def labels_of(self, nodes: Array) -> Array:
        labels = self.scene.archive.labels.take(nodes, mode="clip")
        return np.where(nodes < self.network.stored, labels, UNLABELLED)

    def duration(self, length: float) -> str:
        return wording.duration(length, self.graph.time_unit)


def mean_of(values: Floats) -> float:
    present = values[~np.isnan(values)]
    return float(present.mean()) if len(present) else nan


def median_of(values: Floats) -> float:
    present = values[~np.isnan(values)]
    return float(np.median(present)) if len(present) else nan


def _flow(account: Account, side: Side) -> Flow:
    if side == "all":
        return replace(joined(_flow(account, "in"), _flow(account, "out")), side=side)
    if account.with_stored:
        return account.scene.flow(account.node, side)
    return flows_of(account.network, np.array([account.node]), side, stored=False)[0]


def _parties(account: Account, side: Side) -> Array:
    parties = distinct(account.flow(side).party).astype(np.int64)
    return parties[parties != NO_NODE]


def _is_busy(account: Account) -> bool:
    new_rows = len(account.network.added_at.get(account.node, ()))
    most = BUSY_ROWS + BUSY_ROWS_PER_NEW_ROW * new_rows
    return account.network.has_more_rows(np.array([account.node]), most).item()
