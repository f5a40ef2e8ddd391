"""The reasons of a scoring's transfers."""

from dataclasses import dataclass
from threading import Lock

import numpy as np

from oddnodes.core.detectors.timeline.encoding import DAY_SECONDS, unit_seconds
from oddnodes.core.detectors.timeline.features import NEAR_LIMIT_FROM
from oddnodes.core.detectors.timeline.model import TimelineModel
from oddnodes.core.detectors.timeline.scoring import explain_transfers
from oddnodes.core.graph.index import Graph
from oddnodes.core.model.timeline.stored import TransferTables
from oddnodes.core.model.timeline.topics import Leading
from oddnodes.core.reasons.transfers.ledger import Conventions, Ledger
from oddnodes.core.types import Array, Floats

MOST_REMEMBERED = 50_000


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
    return Ledger(graph, scores, Conventions(day, limits, NEAR_LIMIT_FROM, model.threshold))


class StoredTopics:
    """Those of high scores are stored. Any other takes a replay of the graph, and is then kept."""

    def __init__(self, model: TimelineModel, graph: Graph, tables: TransferTables) -> None:
        self._model, self._graph, self._tables = model, graph, tables
        self._by_number = np.argsort(tables.ready)
        self._replayed: dict[int, tuple[Leading, int]] = {}
        self._replaying = Lock()

    def of(self, numbers: list[int]) -> list[Topics]:
        tables = self._tables
        places = tables.ready.searchsorted(numbers, sorter=self._by_number)
        rows = self._by_number.take(places, mode="clip").tolist()
        found = {
            number: (tables.leading, row)
            for number, row in zip(numbers, rows, strict=True)
            if tables.ready[row] == number
        }
        found |= self._replay([number for number in numbers if number not in found])
        log_odds = log_odds_of(tables.transfers.score[numbers]).tolist()
        return [
            Topics(leading.baseline.item(row), leading.topics(row, floor))
            for (leading, row), floor in zip(map(found.__getitem__, numbers), log_odds, strict=True)
        ]

    def _replay(self, numbers: list[int]) -> dict[int, tuple[Leading, int]]:
        if not numbers:
            return {}
        with self._replaying:
            if len(self._replayed) > MOST_REMEMBERED:
                self._replayed.clear()
            if missing := [number for number in numbers if number not in self._replayed]:
                # A replay costs the same for many, so the top accounts' come along.
                wanted = np.union1d(missing, self._best_of_top_accounts())
                found = explain_transfers(self._model, self._graph, wanted, self._tables.folds)
                leading = Leading.of(self._model.columns, found)
                self._replayed |= {n: (leading, row) for row, n in enumerate(wanted.tolist())}
            return {number: self._replayed[number] for number in numbers}

    def _best_of_top_accounts(self) -> Array:
        best = np.setdiff1d(self._tables.best_transfer, np.append(self._tables.ready, -1))
        ranked = best[np.argsort(self._tables.transfers.rank[best])]
        return ranked[: 0 if self._replayed else MOST_REMEMBERED // 2]
