"""A scored graph's transfers, and any that came after it, account by account."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache, lru_cache

import numpy as np

from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.lookup import node_transfers
from oddnodes.core.graph.records import transfer_record
from oddnodes.core.types import Array, Floats, Nodes

_ACCOUNTS_KEPT = 64


@dataclass(frozen=True, eq=False)
class Statement:
    """Transfers in time order. Accounts are the graph's nodes, and then the newcomers."""

    number: Array
    source: Nodes
    target: Nodes
    amount: Floats  # without its sign; NaN for a blank, or where there are no amounts
    time: Floats
    count: Floats
    score: Floats

    def __len__(self) -> int:
        return len(self.number)

    def __getitem__(self, rows: Array | slice) -> "Statement":
        return Statement(*(getattr(self, column.name)[rows] for column in fields(self)))

    def __add__(self, other: "Statement") -> "Statement":
        names = (column.name for column in fields(self))
        both = Statement(*(np.append(getattr(self, name), getattr(other, name)) for name in names))
        return both[np.lexsort((both.number, both.time))]

    @property
    def transfers(self) -> float:
        return float(self.count.sum())

    @property
    def total(self) -> float:
        return float(np.nansum(self.amount))

    def during(self, since: float, until: float = np.inf) -> "Statement":
        return self[slice(*self.time.searchsorted([since, until]))]

    def up_to(self, time: float, number: int) -> "Statement":
        """That transfer and those before it."""
        return self[(self.time < time) | ((self.time == time) & (self.number <= number))]


@dataclass(frozen=True, eq=False)
class Later:
    """Transfers that the graph lacks. Their numbers go on from its last, without a gap."""

    rows: Statement
    ids: Sequence[str]
    newcomers: Mapping[int, str]  # the ids of accounts that the graph lacks
    attributes: Sequence[Mapping[str, str]] = ()
    features: Mapping[int, Mapping[str, float | str | None]] = field(default_factory=dict)
    illicit_since: Mapping[int, float] = field(default_factory=dict)  # NaN for a cleared account


@dataclass(frozen=True)
class Conventions:
    day: float  # in the graph's unit of time
    limits: Sequence[float]  # from which an amount must be reported
    threshold: float  # from which a transfer is an alert


class Ledger:
    def __init__(self, graph: Graph, scores: Floats, conventions: Conventions) -> None:
        self.graph, self.conventions, self._scores = graph, conventions, scores
        self._later: Later | None = None
        self._stored = lru_cache(_ACCOUNTS_KEPT)(self._stored_statement)
        self.first_time = cache(lambda: float(np.fmin.reduce(graph.transfers.time, initial=np.inf)))

    def with_later(self, later: Later) -> "Ledger":
        extended = Ledger(self.graph, self._scores, self.conventions)
        extended._later, extended._stored = later, self._stored
        extended.first_time = self.first_time
        return extended

    def transfer(self, number: int) -> Statement:
        if self._later and (row := number - len(self.graph.transfers)) >= 0:
            return self._later.rows[row : row + 1]
        return self._rows(np.array([number]))

    def statement(self, account: int) -> Statement:
        """All that the account sent or received, with those that lack a time last."""
        stored = self._stored(account)
        if self._later is None:
            return stored
        rows = self._later.rows
        return stored + rows[(rows.source == account) | (rows.target == account)]

    def name(self, account: int) -> str:
        if self._later and account >= self.graph.node_count:
            return self._later.newcomers[account]
        return self.graph.ids[account]

    def transfer_id(self, number: int) -> str:
        if self._later and (row := number - len(self.graph.transfers)) >= 0:
            return self._later.ids[row]
        return self.graph.transfers.ids[number]

    def attributes(self, number: int) -> Mapping[str, str]:
        if self._later and (row := number - len(self.graph.transfers)) >= 0:
            return self._later.attributes[row] if self._later.attributes else {}
        return transfer_record(self.graph, number).attributes

    def feature(self, account: int, name: str) -> float | str | None:
        graph = self.graph
        if self._later and name in (given := self._later.features.get(account, {})):
            return given[name]
        if account >= graph.node_count or name not in graph.feature_names:
            return None
        value = graph.features.item(account, graph.feature_names.index(name))
        if np.isnan(value):
            return None
        return graph.categories[name][int(value)] if name in graph.categories else value

    def illicit_since(self, account: int) -> float:
        """NaN for an account without a dated label that says so."""
        graph = self.graph
        if self._later and account in self._later.illicit_since:
            return self._later.illicit_since[account]
        is_dated = account < len(graph.label_time) and graph.labels[account] == 1
        return graph.label_time.item(account) if is_dated else np.nan

    def _stored_statement(self, account: int) -> Statement:
        is_stored = account < self.graph.node_count
        return self._rows(node_transfers(self.graph, account) if is_stored else np.empty(0, int))

    def _rows(self, numbers: Array) -> Statement:
        transfers = self.graph.transfers

        def column(values: Floats, default: float) -> Floats:
            return values[numbers] if len(values) else np.full(len(numbers), default)

        return Statement(
            number=numbers,
            source=transfers.source[numbers],
            target=transfers.target[numbers],
            amount=np.abs(column(transfers.amount, np.nan)),
            time=transfers.time[numbers],
            count=column(transfers.count, 1.0),
            score=self._scores[numbers],
        )
