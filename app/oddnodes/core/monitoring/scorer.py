"""A `timeline` model and its state, in the terms of a monitor's log."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from oddnodes.core.detectors.timeline import scoring
from oddnodes.core.detectors.timeline.encoding import DAY_SECONDS, unit_seconds
from oddnodes.core.detectors.timeline.feed import Batch as EncodedBatch
from oddnodes.core.detectors.timeline.model import Scored, TimelineModel, tabulate
from oddnodes.core.detectors.timeline.state import State
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.transfers import renumbered
from oddnodes.core.model.timeline.topics import Leading
from oddnodes.core.monitoring.accounts import Accounts, customer_number
from oddnodes.core.monitoring.case import Conventions
from oddnodes.core.monitoring.entries import AccountUpdate, Batch, Flag, Label, Topics
from oddnodes.core.types import Floats, Nodes, Progress


class Columns(NamedTuple):
    """A batch as arrays, with NaN for a blank."""

    source: Nodes
    target: Nodes
    weight: Floats
    time: Floats
    batch: Batch

    @classmethod
    def of(cls, batch: Batch) -> "Columns":
        source, target = np.array(batch.source, np.int32), np.array(batch.target, np.int32)
        return cls(
            source, target, np.array(batch.weight, float), np.array(batch.time, float), batch
        )


@dataclass(frozen=True, eq=False)
class ScorerState:
    timeline: State
    unit_seconds: float
    weighted: bool
    flag_delay: float | None  # in the graph's unit


class Start(NamedTuple):
    scorer: "Scorer"
    scores: Floats  # by transfer number
    nodes: Nodes  # each account's node


def conventions_of(model: TimelineModel, graph: Graph) -> Conventions:
    day = DAY_SECONDS / unit_seconds(graph, model.options)
    return Conventions(graph.time_unit or "seconds", day, tuple(model.options.reporting_limits))


def _with_numbers(state: State, nodes: Nodes, node_of: dict[int, int]) -> Nodes:
    """Only accounts without transfers move: they come last, in the order of their ids."""
    is_free, moved = np.ones(len(nodes), bool), np.empty_like(nodes)
    is_free[list(node_of)], moved[list(node_of)] = False, list(node_of.values())
    moved[is_free] = nodes[~np.isin(nodes, list(node_of.values()))]
    old_numbers = np.argsort(nodes)[moved]
    for table in (state.accounts, state.features):
        table[1 : len(nodes) + 1] = table[old_numbers + 1]
    for end in ("source", "target"):
        state.pending[end] = renumbered(state.pending[end], np.argsort(old_numbers))
    return moved


class Scorer:
    def __init__(self, model: TimelineModel, state: ScorerState) -> None:
        encoding = replace(model.encoding, unit_seconds=state.unit_seconds)
        self.model, self.state = replace(model, encoding=encoding), state

    @classmethod
    def after(
        cls, model: TimelineModel, history: Graph, progress: Progress, numbers: Mapping[str, int]
    ) -> Start:
        """The state that a scoring of the history ends in. Some accounts are given `numbers`."""
        scored, seconds = (
            scoring.score(model, history, progress),
            unit_seconds(history, model.options),
        )
        days = history.label_delay
        delay = None if days is None else days * DAY_SECONDS / seconds
        state = ScorerState(scored.state, seconds, bool(len(history.transfers.amount)), delay)
        nodes = np.argsort(scored.account[: history.node_count]).astype(np.int32)
        if numbers:
            nodes = _with_numbers(
                scored.state, nodes, {n: history.ids.find(id) for id, n in numbers.items()}
            )
        return Start(cls(model, state), scored.scores.transfers, nodes)

    def score(self, columns: Columns) -> Scored:
        return self.model.step(self.state.timeline, self._prepared(columns))

    def topics(self, scored: Scored) -> list[Topics]:
        leading = Leading.of(self.model.columns, scoring.explain(self.model, scored.table))
        return [leading.topics(row) for row in range(len(scored.table))]

    def advance(self, columns: Columns) -> None:
        """As `score` leaves the state, but sooner."""
        model = self.model
        tabulate(model.encoding, self.state.timeline, self._prepared(columns), model.stages[0])

    def update_accounts(self, updates: list[AccountUpdate], accounts: Accounts) -> None:
        """A column at a time, since calls wait for it and a file may list every account."""

        def numbers(some: list[AccountUpdate]) -> Nodes:
            return np.array([update.account for update in some], np.int32)

        change = partial(self.model.encoding.set_accounts, self.state.timeline)
        parties = accounts.party[numbers(updates)].tolist()
        change(numbers(updates), customers=np.array(list(map(customer_number, parties))))
        given = [update for update in updates if update.segment is not None]
        change(numbers(given), segments=[update.segment for update in given])
        for name in self.model.encoding.feature_names:
            given = [update for update in updates if name in update.features]
            change(numbers(given), {name: [update.features[name] for update in given]})

    def learn(self, labels: list[Label], flags: list[Flag]) -> None:
        """Flags are read only where the history has a `label_delay`, as in a scoring."""
        state = self.state.timeline
        if labels:
            rows = [(one.account, one.value, one.known_at) for one in labels]
            state.add_labels(*map(np.array, zip(*rows, strict=True)))
        if self.state.flag_delay is not None and (
            dated := [f for f in flags if f.time is not None]
        ):
            told = [(one.source, one.target, one.time, one.value, one.known_at) for one in dated]
            state.add_flags(*map(np.array, zip(*told, strict=True)))

    def _prepared(self, columns: Columns) -> EncodedBatch:
        source, target, weight, time, batch = columns
        if batch.flag and self.state.flag_delay is not None:
            flag = np.array(batch.flag, float)
            told = ~np.isnan(flag)
            known_at = time[told] + self.state.flag_delay
            self.state.timeline.add_flags(
                source[told], target[told], time[told], flag[told], known_at
            )
        if not self.state.weighted:
            weight = np.ones(len(batch))
        attributes = self.model.encoding.encode_attributes(batch.attributes, len(batch))
        return EncodedBatch(source, target, weight, time, attributes)
