"""A table's columns while their roles are being found."""

import polars as pl

from oddnodes.errors import InvalidInputError
from oddnodes.ingest.columns.names import plain_key, words
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.source import listed
from oddnodes.ingest.table import Table

Columns = dict[str, list[int]]  # by role


class Search:
    """A role that is in `found` is settled, even if it has no column."""

    def __init__(self, table: Table, mapping: Mapping) -> None:
        self.table, self.mapping = table, mapping
        self.found: Columns = {}

    def look_up(self, field: str, wanted: str, most: int = 1) -> list[int] | None:
        """None where an inherited field names a column that this file lacks."""
        try:
            return self.table.find(field, wanted, most)
        except InvalidInputError:
            if self.mapping.is_inherited(field):
                return None
            raise

    def unused(self) -> list[int]:
        return self.table.others([column for found in self.found.values() for column in found])

    def named(
        self, keys: frozenset[str] = frozenset(), parts: frozenset[str] = frozenset()
    ) -> list[int]:
        """Unused columns with such a name, or with such a word in their name."""
        return [
            column
            for column in self.unused()
            if self.is_named(column, keys) or parts & self.words(column)
        ]

    def is_named(self, column: int, keys: frozenset[str]) -> bool:
        return plain_key(self.table.columns[column]) in keys

    def has_name(self, role: str, keys: frozenset[str]) -> bool:
        return any(self.is_named(column, keys) for column in self.found.get(role, []))

    def words(self, column: int) -> set[str]:
        return words(self.table.columns[column])

    def cells(self, column: int) -> pl.Series:
        return self.table.sample.to_series(column)

    def settle(self, role: str, candidates: list[int]) -> None:
        if role not in self.found and len(candidates) > 1:
            problem = f"{listed(self.table.labels(candidates))} could each be the {role}"
            raise self.ask(problem, role, candidates)
        self.found.setdefault(role, candidates)

    def ask(self, problem: str, role: str, likely: list[int], *others: str) -> InvalidInputError:
        return self.table.choice_error(problem, role, [*map(self.table.option, likely), *others])
