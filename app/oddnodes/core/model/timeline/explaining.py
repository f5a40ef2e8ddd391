"""The reasons of a scoring's transfers."""

from collections import deque
from dataclasses import dataclass
from threading import Lock
from typing import cast

import numpy as np

from oddnodes.core.detectors.timeline.encoding import DAY_SECONDS, unit_seconds
from oddnodes.core.detectors.timeline.model import TimelineModel
from oddnodes.core.detectors.timeline.scoring import explain_transfers
from oddnodes.core.graph.index import Graph
from oddnodes.core.model.timeline.stored import TransferTables
from oddnodes.core.model.timeline.topics import Leading
from oddnodes.core.reasons.transfers.ledger import Conventions, Ledger
from oddnodes.core.types import Array, Floats

REPLAYS_KEPT = 200


@dataclass(frozen=True)
class Topics:
    baseline: float
    contributions: list[tuple[str, float]]


def log_odds_of(scores: Floats) -> Floats:
    scores = np.clip(scores, 1e-15, 1 - 1e-15)
    return np.log(scores / (1 - scores))


def ledger_of(model: TimelineModel, graph: Graph, scores: Floats) -> Ledger:
    day = DAY_SECONDS / unit_seconds(graph, model.options)
    limits = model.options.reporting_limits
    return Ledger(graph, scores, Conventions(day, limits, model.threshold))


class _Known:
    def __init__(self, numbers: Array, leading: Leading) -> None:
        self._leading, self._rows = leading, np.argsort(numbers)
        self._numbers = numbers[self._rows]

    def topics(self, number: int) -> Topics | None:
        place = self._numbers.searchsorted(self._numbers.dtype.type(number))
        if place == len(self._numbers) or self._numbers[place] != number:
            return None
        row = self._rows[place]
        return Topics(self._leading.baseline.item(row), self._leading.topics(row))


class StoredTopics:
    """Those of high scores are stored. Any other takes a replay of the graph, and is then kept.

    The first replay brings every account's best transfer along, so accounts need no second one.
    """

    def __init__(self, model: TimelineModel, graph: Graph, tables: TransferTables) -> None:
        self._model, self._graph, self._tables = model, graph, tables
        self._lasting = [_Known(tables.ready, tables.leading)]
        self._latest: deque[_Known] = deque(maxlen=REPLAYS_KEPT)
        self._replaying = Lock()

    def need_replay(self, numbers: list[int]) -> bool:
        return any(self._find(number) is None for number in numbers)

    def of(self, numbers: list[int]) -> list[Topics]:
        found = list(map(self._find, numbers))
        if None in found:
            with self._replaying:
                if self.need_replay(numbers):
                    self._replay(np.array(numbers))
                found = list(map(self._find, numbers))
        return cast(list[Topics], found)

    def _find(self, number: int) -> Topics | None:
        found = (known.topics(number) for known in (*self._lasting, *self._latest))
        return next(filter(None, found), None)

    def _replay(self, wanted: Array) -> None:
        tables, is_first = self._tables, len(self._lasting) == 1
        if is_first:
            wanted = np.append(wanted, np.setdiff1d(tables.best_transfer, tables.ready))
        numbers, leading = [], []
        for some, found in explain_transfers(self._model, self._graph, wanted, tables.folds):
            numbers.append(some)
            leading.append(Leading.of(self._model.columns, found))
        known = _Known(np.concatenate(numbers), Leading.joined(leading))
        (self._lasting if is_first else self._latest).append(known)
