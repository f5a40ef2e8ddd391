"""A monitor's accounts, numbered by first appearance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oddnodes.core.graph.ids import END_OF_ID, fold
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.transfers import NO_NODE, NO_VALUE
from oddnodes.core.types import Array, Nodes

_FIRST_CUSTOMER = -2  # parties count down from here, past NO_NODE


@dataclass(frozen=True, eq=False)
class SavedAccounts:
    names: str  # each followed by END_OF_ID
    customers: str
    party: Array
    external: Array
    new_are_external: bool


def owners(graph: Graph) -> tuple[Array, Array]:
    """Each node's party, which is its customer or else itself, and whether it is external."""
    party = np.arange(graph.node_count, dtype=np.int64)
    if graph.customer is not None:
        codes = graph.customer.codes
        party = np.where(codes == NO_VALUE, party, _FIRST_CUSTOMER - codes)
    return party, graph.external if len(graph.external) else np.zeros(graph.node_count, bool)


def customer_number(party: int) -> int:
    return _FIRST_CUSTOMER - party if party <= _FIRST_CUSTOMER else NO_VALUE


class Accounts:
    def __init__(self, saved: SavedAccounts) -> None:
        self.names = saved.names.split(END_OF_ID)[:-1]
        self.customers = saved.customers.split(END_OF_ID)[:-1]
        self._party, self._external = np.array(saved.party), np.array(saved.external)
        self._new_are_external = saved.new_are_external
        self._parties = {name: _FIRST_CUSTOMER - n for n, name in enumerate(self.customers)}
        self._numbers: dict[str | None, int] = {name: n for n, name in enumerate(self.names)}
        self._numbers[None] = NO_NODE
        if not saved.names.isascii() or "0x" in saved.names or "0X" in saved.names:
            for number, name in enumerate(self.names):
                self._numbers.setdefault(fold(name), number)

    @classmethod
    def of(cls, graph: Graph, nodes: Nodes) -> "Accounts":
        """`nodes` has the node of each account."""
        party, external = (column[nodes] for column in owners(graph))
        names = graph.ids.tolist()
        return cls(
            SavedAccounts(
                _joined([names[node] for node in nodes.tolist()]),
                _joined(graph.customer.values if graph.customer else []),
                np.where(party < 0, party, np.arange(len(nodes))),
                external,
                new_are_external=bool(len(graph.external)),
            )
        )

    def __len__(self) -> int:
        return len(self.names)

    @property
    def party(self) -> Array:
        return self._party[: len(self)]

    @property
    def external(self) -> Array:
        return self._external[: len(self)]

    def saved(self) -> SavedAccounts:
        texts = _joined(self.names), _joined(self.customers)
        return SavedAccounts(
            *texts, self.party.copy(), self.external.copy(), self._new_are_external
        )

    def find(self, name: str) -> int | None:
        return self._numbers.get(name, self._numbers.get(fold(name)))

    def numbers(self, names: Sequence[str | None]) -> tuple[list[int], list[str]]:
        """Each name's number, and the new accounts that would get the next ones. Adds none."""
        numbers = list(map(self._numbers.get, names))
        new: dict[str, tuple[int, str]] = {}
        if None in numbers:
            for place, name in enumerate(names):
                if numbers[place] is None and name is not None:
                    number = self.find(name)
                    if number is None:
                        number = new.setdefault(fold(name), (len(self) + len(new), name))[0]
                    numbers[place] = number
        return numbers, [name for _, name in new.values()]  # type: ignore[return-value]

    def add(self, names: Sequence[str]) -> None:
        for name in names:
            self._numbers[name] = len(self)
            self._numbers.setdefault(fold(name), len(self))
            self.names.append(name)
        if (room := len(self._party)) < len(self):
            more = np.arange(room, len(self) * 5 // 4)
            self._party = np.append(self._party, more)
            self._external = np.append(self._external, np.full(len(more), self._new_are_external))

    def list_as_own(self, account: int, customer: str | None) -> None:
        self._external[account] = False
        if customer is not None:
            if customer not in self._parties:
                self._parties[customer] = _FIRST_CUSTOMER - len(self.customers)
                self.customers.append(customer)
            self._party[account] = self._parties[customer]


def _joined(names: Sequence[str]) -> str:
    return END_OF_ID.join([*names, ""])
