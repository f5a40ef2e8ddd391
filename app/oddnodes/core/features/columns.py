"""A column of numbers. Its name is its meaning: one that is to mean something else gets a new name.

Models store the names that they read. So a column may be added anywhere, and one that new fits no
longer use stays computable for the models that do.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from oddnodes.core.types import Array

# The transfers that a node received, those it sent, or both. Undirected graphs have only "all".
Side = Literal["in", "out", "all"]

Group = Literal[
    "degree",
    "structure",
    "flow",
    "timing",
    "motifs",
    "peers",
    "uploaded",
    "neighbourhood",
    "labels",
]

WORDS: dict[Side, dict[str, str]] = {
    "in": {"moved": "received", "to": "from", "party": "payer", "parties": "payers"},
    "out": {"moved": "sent", "to": "to", "party": "payee", "parties": "payees"},
    "all": {
        "moved": "exchanged",
        "to": "with",
        "party": "counterparty",
        "parties": "counterparties",
    },
}


class Column(NamedTuple):
    name: str
    title: str  # a noun phrase: "total received"
    group: Group
    shared: bool = False  # worth summarising over a node's neighbours
    grows: bool = False  # more transfers never lower it

    def on(self, side: Side, **words: str) -> "Column":
        """Fill in a template for one side."""
        return self._replace(
            name=on_side(self.name, side), title=self.title.format(**words, **WORDS[side])
        )


def on_side(template: str, side: Side) -> str:
    return template.format(side=side, **WORDS[side])


def by_name(columns: Iterable[Column]) -> dict[str, Column]:
    return {column.name: column for column in columns}


def record_type(columns: Iterable[Column]) -> np.dtype:
    """A field for each column, so that kernels write values by name."""
    return np.dtype([(column.name, np.float64) for column in columns])


def blank_records(kind: np.dtype, count: int) -> Array:
    return np.full(count * len(kind.names or ()), np.nan).view(kind)


def fields(records: Array, side: Side = "all") -> dict[str, Array]:
    return {on_side(name, side): records[name] for name in records.dtype.names or ()}
