"""Reasons for a monitor's transfers.

A reason cites an account's earlier transfers, which the running state does not hold. So the first
call that asks for reasons loads the history and the log's columns, and later ones add to those.
"""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from oddnodes.core.model.timeline.explaining import ledger_of
from oddnodes.core.monitoring.entries import (
    AccountsEntry,
    FeatureValue,
    Label,
    LabelsEntry,
    TransfersEntry,
)
from oddnodes.core.partitions.growing import with_room
from oddnodes.core.reasons.codes import rests_on_labels
from oddnodes.core.reasons.reason import Reason
from oddnodes.core.reasons.transfers.ledger import Later, Ledger, Statement
from oddnodes.core.reasons.transfers.narrator import reasons_of
from oddnodes.core.types import Nodes
from oddnodes.service import graphs
from oddnodes.service.monitoring import stored
from oddnodes.service.monitoring.replica import Replica


def reasons_for(replica: Replica, ids: list[str], *, with_labels: bool) -> list[list[Reason]]:
    """Of transfers that the monitor has. One that came without `explain` is only described."""
    found = stored.by_id(replica, ids)
    key = (replica.id, "ledger", replica.position.generation)
    loaded = replica.service.store.cache
    ledger = loaded.get(key, [replica.lasting_file], lambda: _LogLedger(replica)).up_to_date(
        replica
    )
    return [
        reasons_of(
            ledger,
            found[row].number,
            [topic for topic in found[row].topics if with_labels or not rests_on_labels(topic[0])],
        )
        if not found[row].content.has_expired
        else []
        for row in range(len(ids))
    ]


class _LogLedger:
    def __init__(self, replica: Replica) -> None:
        graph = graphs.load(replica.service, replica.setup.graph_id)
        model, scores = replica.running.champion.scorer.model, replica.checkpoints.history_scores()
        self._ledger, self._first = ledger_of(model, graph, scores), len(graph.transfers)
        node_of = {name: node for node, name in enumerate(graph.ids.tolist())}
        names = replica.running.accounts.names[: graph.node_count]
        self._nodes = np.array([node_of[name] for name in names], np.int32)
        kinds = (np.int64, np.int32, np.int32, *[np.float64] * 4)
        self._columns = [np.empty(0, kind) for kind in kinds]  # those of a Statement
        self._features: dict[int, dict[str, FeatureValue]] = {}
        self._illicit_since: dict[int, float] = {}
        self._rows = self._sequence = 0
        self._lock = threading.Lock()

    def up_to_date(self, replica: Replica) -> Ledger:
        logs = replica.service.store.monitors
        with self._lock:
            through = replica.follow().sequence
            for sequence, _, entry in logs.entries(replica.id, self._sequence, through):
                self._sequence = sequence
                if isinstance(entry, TransfersEntry):
                    self._add(entry)
                elif isinstance(entry, AccountsEntry):
                    for update in entry.updates:
                        node = int(self._as_nodes([update.account])[0])
                        self._features.setdefault(node, {}).update(update.features)
                elif isinstance(entry, LabelsEntry):
                    self._note(entry.labels)
            rows = Statement(*(column[: self._rows] for column in self._columns))
        find = cache(lambda row: next(stored.by_number(replica, {self._first + row})))
        ids = _Fetched(len(rows), lambda row: find(row).id)
        attributes = _Fetched(len(rows), lambda row: find(row).content.attributes)
        names: Any = replica.running.accounts.names  # a newcomer's node is its account number
        later = Later(rows, ids, names, attributes, self._features, self._illicit_since)
        return self._ledger.with_later(later)

    def _note(self, labels: list[Label]) -> None:
        """A report that is repeated keeps its first date."""
        nodes = self._as_nodes([label.account for label in labels]).tolist()
        for node, label in zip(nodes, labels, strict=True):
            since = self._illicit_since.get(node, self._ledger.illicit_since(node))
            self._illicit_since[node] = np.fmin(since, label.known_at) if label.value else np.nan

    def _add(self, entry: TransfersEntry) -> None:
        batch, first = entry.batch, self._rows
        self._rows += len(batch)
        added = (
            np.arange(first, self._rows) + self._first,
            self._as_nodes(batch.source),
            self._as_nodes(batch.target),
            np.abs(np.array(batch.weight, float)),
            np.array(batch.time, float),
            batch.count or 1,
            entry.answers.score,
        )
        for place, values in enumerate(added):
            self._columns[place] = with_room(self._columns[place], first, self._rows)
            self._columns[place][first : self._rows] = values

    def _as_nodes(self, accounts: list[int]) -> Nodes:
        numbers = np.array(accounts, np.int32)
        in_history = (numbers >= 0) & (numbers < len(self._nodes))
        return np.where(in_history, self._nodes.take(numbers, mode="clip"), numbers)


class _Fetched(Sequence[Any]):
    """A column of the log that is read only where it is cited."""

    def __init__(self, size: int, fetch: Callable[[int], Any]) -> None:
        self._size, self._fetch = size, fetch

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, row: Any) -> Any:
        return self._fetch(int(row))
