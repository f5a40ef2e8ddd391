"""Ranked scores of accounts, transfers or changes, kept so that reading one is a look-up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from oddnodes.core.types import Array, Floats, Nodes

NULL = -1  # in a column of int8


class Ids(Protocol):
    def __getitem__(self, number: int, /) -> str: ...


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """Arrays by item number. NULL in an int8 column and b"" in a text one stand for no value.

    In a row, a column named `group.name` is nested under `group`.

    >>> table = ScoreTable.ranked(np.array([0.2, 0.9]), {"label": np.array([NULL, 1], np.int8)})
    >>> [tuple(row.values()) for row in table.rows("node", ["a", "b"], table.order)]
    [('b', 0.9, 1, 1), ('a', 0.2, 2, None)]
    """

    score: Floats
    order: Nodes  # the items by falling score, ties by number
    rank: Nodes  # from 1
    columns: dict[str, Array]

    @classmethod
    def ranked(cls, score: Floats, columns: dict[str, Array]) -> "ScoreTable":
        order = np.argsort(-score, kind="stable").astype(np.int32)
        rank = np.empty(len(order), np.int32)
        rank[order] = np.arange(1, len(order) + 1, dtype=np.int32)
        return cls(score, order, rank, columns)

    def __len__(self) -> int:
        return len(self.score)

    def in_order(self, chosen: Array) -> Nodes:
        """The items that the mask `chosen` picks, in rank order."""
        return self.order[chosen[self.order]]

    def rank_of(self, scores: Floats) -> Array:
        """The rank that each new score would take, ahead of its ties."""
        return len(self) - self._rising.searchsorted(scores, "right") + 1

    def rows(self, key: str, ids: Ids, items: Sequence[int] | Array) -> list[Any]:
        """JSON objects with each item's id under `key`. The caller knows their type."""
        rows = []
        for item in items.tolist() if isinstance(items, np.ndarray) else items:
            row: dict[str, Any] = {key: ids[item]}
            for group, name, read in self._readers:
                (row.setdefault(group, {}) if group else row)[name] = read(item)
            rows.append(row)
        return rows

    def export(self, items: Array) -> dict[str, Array]:
        """Columns for a file. A missing value is masked, and text is `str`."""
        return {name: _masked(column[items]) for name, column in self._all_columns.items()}

    @property
    def _all_columns(self) -> dict[str, Array]:
        return {"score": self.score, "rank": self.rank, **self.columns}

    @cached_property
    def _readers(self) -> list[tuple[str, str, Callable[[int], object]]]:
        return [
            (*name.rpartition(".")[::2], _reader(column))
            for name, column in self._all_columns.items()
        ]

    @cached_property
    def _rising(self) -> Floats:
        return self.score[self.order[::-1]]


def _reader(column: Array) -> Callable[[int], object]:
    read: Callable[[int], Any] = column.item
    if column.dtype == np.int8:
        return lambda item: None if (value := read(item)) == NULL else value
    if column.dtype.kind == "S":
        return lambda item: read(item).decode() or None
    return read


def _masked(values: Array) -> Array:
    if values.dtype.kind == "S":
        return np.ma.masked_where(values == b"", values.astype(str))
    return np.ma.masked_equal(values, NULL) if values.dtype == np.int8 else values
