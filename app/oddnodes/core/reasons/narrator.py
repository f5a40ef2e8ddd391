"""From the contributions of a model's columns to a few reasons.

Trees spread the credit for a fan-in over dozens of columns, so those of one topic are pooled. The
clearest of them speaks for the pool, provided that the user's transfers bear it out.
"""

from collections.abc import Iterator, Sequence
from math import isfinite, isnan, nan

import numpy as np

from oddnodes.core.graph.index import Graph
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.reasons.catalogue import measures_of
from oddnodes.core.reasons.egonets import LAWS
from oddnodes.core.reasons.flow import MOST_CITED
from oddnodes.core.reasons.measure import Benchmark, Finding, Measure
from oddnodes.core.reasons.network import Network
from oddnodes.core.reasons.reason import Reason
from oddnodes.core.reasons.scene import Archive, Scene, Setting
from oddnodes.core.types import Array, Floats

MOST_REASONS = 5
MOST_TOPICS = 8  # tried for them
MOST_SPEAKERS = 3  # tried for each topic
NOISE = 1e-9
LEAD_SHARE = 0.1  # of its topic's contribution, which a leading measure is taken to have
MISSING_CLARITY = 0.05
SAME = 0.2  # a figure this near its benchmark is no cause for suspicion


class Narrator:
    """Reasons on one graph, for a model with the columns `codes`. Threads may share it."""

    def __init__(
        self, graph: Graph, codes: Sequence[str], medians: Floats, setting: Setting
    ) -> None:
        self._archive, self._codes = Archive(graph, setting), list(codes)
        self._measures = measures = measures_of(codes, graph)
        topics = [measure.topic if measure else "" for measure in measures]
        self._topic = np.unique(topics, return_inverse=True)[1]
        self._clarity = np.array([measure.clarity if measure else 0.0 for measure in measures])
        self._risk = np.array([measure.risk if measure else 0 for measure in measures])
        self._leads = np.array([bool(measure and measure.leads) for measure in measures])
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
        archive = self._archive
        network = Network(archive.graph, overlay) if overlay else archive.network
        return [
            self._reasons(Scene(archive, network), network.number(name), shares, row)
            for name, shares, row in zip(ids, contributions, values, strict=True)
        ]

    def tell(
        self, node_id: str, code: str, value: float = nan, overlay: Overlay | None = None
    ) -> Reason | None:
        """What one column would say of an account, whatever its contribution."""
        network = Network(self._archive.graph, overlay or Overlay())
        scene, column = Scene(self._archive, network), self._codes.index(code)
        found = self._find(scene, network.number(node_id), column, value)
        return found and self._reason(scene, network.number(node_id), column, 0.0, *found)

    def _reasons(self, scene: Scene, node: int, shares: Floats, values: Array) -> list[Reason]:
        totals = np.bincount(self._topic, shares)
        topics = (-np.abs(totals)).argsort(kind="stable")[:MOST_TOPICS]
        topics = topics[np.abs(totals[topics]) > NOISE]
        leaning = np.sign(np.nan_to_num(values - self._neutral))
        claims = self._claims(totals[self._topic], shares, values, leaning)
        reasons: dict[str, Reason] = {}
        for topic in topics.tolist():
            total = float(totals[topic])
            for column, *found in self._speakers(
                scene, node, claims * (self._topic == topic), values
            ):
                if _agrees(*found, raising=total > 0, leaning=leaning[column]):
                    reason = self._reason(scene, node, column, total, *found)
                    reasons.setdefault(reason.text, reason)
                    break
            if len(reasons) == MOST_REASONS:
                break
        if all(reason.contribution < 0 for reason in reasons.values()):
            # Nothing stands out, yet something raises the score: say what, and claim no more.
            plain = shares * self._clarity * (self._risk == 0) * (totals[self._topic] > NOISE)
            for column, measure, finding, _ in self._speakers(scene, node, plain, values):
                total = float(totals[self._topic[column]])
                reason = self._reason(scene, node, column, total, measure, finding, Benchmark(nan))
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
        self, scene: Scene, node: int, claims: Floats, values: Array
    ) -> Iterator[tuple[int, Measure, Finding, Benchmark]]:
        columns = np.flatnonzero(claims > 0)
        for column in columns[(-claims[columns]).argsort(kind="stable")[:MOST_SPEAKERS]].tolist():
            if found := self._find(scene, node, column, float(values[column])):
                yield column, *found

    def _find(
        self, scene: Scene, node: int, column: int, model_value: float
    ) -> tuple[Measure, Finding, Benchmark] | None:
        measure = self._measures[column]
        if measure is None or (finding := scene.find(measure, node)) is None:
            return None
        if isnan(finding.value):
            return measure, finding, Benchmark(nan)
        benchmark = finding.benchmark or self._archive.typical(measure.base or measure)
        if measure in LAWS and benchmark.approximate:  # the model's value is observed / expected
            benchmark = benchmark._replace(value=finding.value / model_value)
        return measure, finding, benchmark

    def _reason(
        self,
        scene: Scene,
        node: int,
        column: int,
        contribution: float,
        measure: Measure,
        finding: Finding,
        benchmark: Benchmark,
    ) -> Reason:
        network = scene.network
        text, accounts, transfers = finding.tell()
        if measure.local and transfers and network.pays_itself(node):
            text += ", leaving out transfers to itself"
        if finding.before_call:
            text += ", before this call"
        if measure.than and (departure := _departure(finding.value, benchmark.value)):
            text += f" ({measure.than[departure < 0]} than {benchmark.of})"
        elif not measure.than and isfinite(benchmark.value) and (finding.value or benchmark.value):
            shown = measure.shown(benchmark.value, network.graph.time_unit, benchmark.approximate)
            text += f" ({benchmark.of}: {shown})"
        return Reason(
            self._codes[column],
            text,
            contribution,
            float(finding.value) if isfinite(finding.value) else None,
            float(benchmark.value) if isfinite(benchmark.value) else None,
            [network.name(account) for account in accounts[:MOST_CITED]],
            [network.transfer_id(transfer) for transfer in transfers[:MOST_CITED]],
        )


def _agrees(
    measure: Measure, finding: Finding, benchmark: Benchmark, raising: bool, leaning: float
) -> bool:
    """Whether the true figure points the way that the contribution and the model's value do."""
    own = measure.base or measure
    if isnan(finding.value):  # such as "sent nothing", or "has no age on file"
        return not raising or (own.risk == 0 and bool(own.local or own.of_all))
    if isnan(benchmark.value):
        return raising or measure.risk == 0 or finding.value == 0
    # An uploaded figure may be a year or a date, where a fifth is a great deal.
    tolerance = 0 if own.of_all or own in LAWS or measure.unit in ("number", "date") else SAME
    departure = _departure(finding.value, benchmark.value, tolerance)
    if measure.risk:
        return (departure == measure.risk) == raising
    return departure * leaning >= 0 and (departure != 0 or not raising)


def _departure(value: float, benchmark: float, tolerance: float = 0) -> int:
    gap = value - benchmark
    return 0 if not abs(gap) > tolerance * abs(benchmark) else 1 if gap > 0 else -1
