"""From the contributions of a model's columns to a few reasons.

Trees spread the credit for a fan-in over dozens of columns, so those of one topic are pooled. The
clearest of them speaks for the pool, provided that the user's transfers bear it out.
"""

from collections.abc import Iterator, Sequence
from math import nan

import numpy as np

from oddnodes.core.graph.index import Graph
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.reasons.candidate import Candidate, candidate
from oddnodes.core.reasons.catalogue import measures_of
from oddnodes.core.reasons.groups import AROUND
from oddnodes.core.reasons.measure import Benchmark
from oddnodes.core.reasons.network import Network
from oddnodes.core.reasons.reason import Reason
from oddnodes.core.reasons.scene import Account, Archive, Scene, Setting
from oddnodes.core.types import Array, Floats

MOST_REASONS = 5
FEWEST_REASONS = 3  # after these, minor topics are left out
MINOR = 0.1  # of the largest
MOST_TOPICS = 8  # tried for them
MOST_SPEAKERS = 3  # tried for each topic
NOISE = 1e-9
LEAD_SHARE = 0.1  # of its topic's contribution, which a leading measure is taken to have
MISSING_CLARITY = 0.05


class Narrator:
    """Reasons on one graph, for a model with the columns `codes`. Threads may share it."""

    def __init__(
        self, graph: Graph, codes: Sequence[str], medians: Floats, setting: Setting
    ) -> None:
        self._archive, self._codes = Archive(graph, setting), list(codes)
        self._measures = measures = measures_of(codes, graph)
        topics = [measure.topic if measure else "" for measure in measures]
        names, self._topic = np.unique(topics, return_inverse=True)
        self._of_others = np.char.startswith(names, AROUND)
        self._clarity = np.array([measure.clarity if measure else 0.0 for measure in measures])
        self._risk = np.array([measure.risk if measure else 0 for measure in measures])
        self._leads = np.array([bool(measure and measure.leads) for measure in measures])
        self._quick = np.array([not (measure and measure.slow) for measure in measures])
        neutral = np.array([measure and measure.neutral for measure in measures], np.float64)
        self._neutral = np.where(np.isnan(neutral), medians, neutral)

    def explain(
        self,
        ids: Sequence[str],
        contributions: Floats,
        values: Array,
        overlay: Overlay | None = None,
    ) -> list[list[Reason]]:
        """Each account's reasons, largest first. The arrays are the model's, as ids x codes."""
        network = self._network(overlay)
        return [
            self._reasons(self._account(network, name), shares, row)
            for name, shares, row in zip(ids, contributions, values, strict=True)
        ]

    def tell(
        self, node_id: str, code: str, value: float = nan, overlay: Overlay | None = None
    ) -> Reason | None:
        """What one column would say of an account, whatever its contribution."""
        account = self._account(self._network(overlay), node_id)
        found = self._candidate(account, self._codes.index(code), value)
        return found.reason(0.0) if found else None

    def _network(self, overlay: Overlay | None) -> Network:
        return Network(self._archive.graph, overlay) if overlay else self._archive.network

    def _account(self, network: Network, node_id: str) -> Account:
        return Scene(self._archive, network).account(network.number(node_id))

    def _reasons(self, account: Account, shares: Floats, values: Array) -> list[Reason]:
        totals: Array = np.bincount(self._topic, shares)
        topics = (-np.abs(totals)).argsort(kind="stable")[:MOST_TOPICS]
        leaning = np.sign(np.nan_to_num(values - self._neutral))
        claims = self._claims(totals[self._topic], shares, values, leaning)
        if account.scene.hurried or account.busy:
            # Reading other accounts takes most of the time, so only their largest topic is told.
            claims *= self._quick
            others = self._of_others[topics]
            topics = topics[~others | (others.cumsum() == 1)]
        reasons: dict[str, Reason] = {}
        for topic in topics[np.abs(totals[topics]) > NOISE].tolist():
            total = float(totals[topic])
            if len(reasons) >= FEWEST_REASONS and abs(total) < MINOR * abs(totals[topics[0]]):
                break
            for column, found in self._speakers(account, claims * (self._topic == topic), values):
                if found.agrees(total > 0, leaning[column]):
                    reason = found.reason(total)
                    reasons.setdefault(reason.text, reason)
                    break
            if len(reasons) == MOST_REASONS:
                break
        if all(reason.contribution < 0 for reason in reasons.values()):
            # Nothing stands out, yet something raises the score: say what, and claim no more.
            plain = shares * self._clarity * (self._risk == 0) * (totals[self._topic] > NOISE)
            for column, found in self._speakers(account, plain, values):
                total = float(totals[self._topic[column]])
                reason = found._replace(benchmark=Benchmark(nan)).reason(total)
                reasons.setdefault(reason.text, reason)
                break
        ranked = sorted(reasons.values(), key=lambda reason: -abs(reason.contribution))
        return ranked[:MOST_REASONS]

    def _claims(self, totals: Floats, shares: Floats, values: Array, leaning: Floats) -> Floats:
        """How well each column could speak for its topic, going by the model's own values."""
        push = np.maximum(shares * np.sign(totals), 0)
        push += LEAD_SHARE * np.abs(totals) * (self._leads & (leaning > 0))
        suspicious = np.where(self._risk == 0, leaning != 0, leaning == self._risk)
        missing = np.isnan(values)
        fitting = np.where(totals > 0, suspicious | missing, (self._risk == 0) | ~suspicious)
        return push * self._clarity * fitting * np.where(missing, MISSING_CLARITY, 1)

    def _speakers(
        self, account: Account, claims: Floats, values: Array
    ) -> Iterator[tuple[int, Candidate]]:
        columns = np.flatnonzero(claims > 0)
        for column in columns[(-claims[columns]).argsort(kind="stable")[:MOST_SPEAKERS]].tolist():
            if found := self._candidate(account, column, float(values[column])):
                yield column, found

    def _candidate(self, account: Account, column: int, value: float) -> Candidate | None:
        measure = self._measures[column]
        return candidate(self._codes[column], measure, account, value) if measure else None
