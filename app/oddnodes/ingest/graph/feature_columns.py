"""Feature cells to numbers. A column's first values show what it holds."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl

from oddnodes.core.graph.accounts import AccountRows
from oddnodes.core.partitions.growing import Growing
from oddnodes.core.types import Floats
from oddnodes.ingest.columns import names
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.table import Table, as_text
from oddnodes.ingest.values.numbers import NumberReader, holds_numbers
from oddnodes.ingest.values.times import TimeReader, holds_dates

Kind = Literal["number", "date", "text"]

_WAY_OUT = "Correct it, or name the column in `text_features` to read it as categories."
_TRUTH = {"true": "1", "false": "0"}


def as_categories(text: pl.Series) -> tuple[list[str], Floats]:
    """The sorted values, and each cell's place among them."""
    return text.drop_nulls().unique().sort().to_list(), text.rank("dense").to_numpy() - 1.0


class FeatureColumns:
    def __init__(
        self,
        table: Table,
        columns: list[int],
        texts: list[int],
        mapping: Mapping,
        base: Sequence[AccountRows],
    ) -> None:
        """The columns `texts` hold categories, whatever they look like."""
        self._table, self._columns, self._date_order = table, columns, mapping.date_order
        self._numbers = NumberReader(table, columns, mapping.decimal)
        self._values = Growing(table.expected_rows, np.float64, len(columns))
        self._texts: dict[int, list[pl.Series]] = {}
        self._dates: dict[int, TimeReader] = {}
        text_names = {name for part in base for name in part.categories}
        self._kinds: dict[int, Kind] = {
            column: "text"
            for column in columns
            if column in texts or table.label(column) in text_names
        }
        self._never_text = {
            part.names[place]
            for part in base
            for place in np.flatnonzero(~np.isnan(part.values).all(axis=0))
        } - text_names
        self.infinite_values = 0

    @property
    def decimal(self) -> str | None:
        return self._numbers.decimal

    @property
    def dates(self) -> list[str]:
        return self._table.labels(sorted(self._dates))

    def add(self, block: pl.DataFrame) -> None:
        part = np.full((len(self._columns), len(block)), np.nan)
        for place, column in enumerate(self._columns):
            cells = block.to_series(column)
            if self._kinds.get(column) != "text" and _holds_truth(cells):
                cells = cells.str.to_lowercase().replace(_TRUTH)
                block = block.with_columns(cells)
            kind = self._kinds.get(column) or self._find_kind(column, cells)
            if kind == "number":
                part[place] = self._numbers.read(block, column, _WAY_OUT)
            elif kind == "date":
                part[place] = self._dates[column].read(block)
            elif kind == "text":
                self._texts.setdefault(place, []).append(as_text(cells).str.normalize("NFC"))
        self._values.extend(part.T)

    def finish(self) -> tuple[Floats, dict[str, list[str]]]:
        """Rows by columns, and the categories of the text columns."""
        values = self._values.take()
        is_infinite = np.isinf(values)
        values[is_infinite] = np.nan
        self.infinite_values = int(is_infinite.sum())
        categories = {}
        for place, pieces in sorted(self._texts.items()):
            text = pl.concat(pieces)  # from the first block that had a value
            name = self._table.label(self._columns[place])
            if name in self._never_text:
                raise self._table.source.error(f"{name!r} holds numbers in the base graph.")
            categories[name], values[-len(text) :, place] = as_categories(text)
        return values, categories

    def _find_kind(self, column: int, cells: pl.Series) -> Kind | None:
        is_numeric = holds_numbers(cells)
        if is_numeric is None:
            return None
        if not is_numeric and holds_dates(cells):
            self._kinds[column] = "date"
            self._dates[column] = TimeReader(self._table, [column], _WAY_OUT, self._date_order)
        else:
            is_numeric |= self._table.label(column) in self._never_text
            self._kinds[column] = "number" if is_numeric else "text"
        return self._kinds[column]


def _holds_truth(cells: pl.Series) -> bool:
    if cells.dtype != pl.String or cells.null_count() == len(cells):
        return False
    words = [*_TRUTH, *names.MISSING]
    if (cells[0] or cells.drop_nulls()[0]).lower() not in words:
        return False
    return cells.str.to_lowercase().is_in(words).all()
