"""Feature cells to numbers. A column's first values show what it holds."""

from typing import Literal

import numpy as np
import polars as pl

from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Floats, Plain
from oddnodes.ingest.columns import names
from oddnodes.ingest.growing import Growing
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
        self, table: Table, columns: list[int], mapping: Mapping, base: Graph | None
    ) -> None:
        self._table, self._columns, self._date_order = table, columns, mapping.date_order
        self._numbers = NumberReader(table, columns, mapping.decimal)
        self._values = Growing(table.expected_rows, np.float64, len(columns))
        self._texts: dict[int, list[pl.Series]] = {}
        self._dates: dict[int, TimeReader] = {}
        wanted = filter(str.strip, (mapping.text_features or "").split(","))
        self._kinds: dict[int, Kind] = {
            column: "text" for name in wanted for column in table.find("text_features", name)
        }
        self._never_text: set[str] = set()
        if base:
            self._kinds |= {c: "text" for c in columns if table.label(c) in base.categories}
            filled = np.flatnonzero(~np.isnan(base.features).all(axis=0))
            self._never_text = {base.feature_names[c] for c in filled}.difference(base.categories)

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

    def finish(self) -> tuple[Floats, dict[str, list[str]], Plain]:
        """Rows by columns, the categories of the text columns, and how the cells were read."""
        values = self._values.take()
        is_infinite = np.isinf(values)
        values[is_infinite] = np.nan
        categories = {}
        for place, pieces in sorted(self._texts.items()):
            text = pl.concat(pieces)  # from the first block that had a value
            name = self._table.label(self._columns[place])
            if name in self._never_text:
                raise self._table.source.error(f"{name!r} holds numbers in the base graph.")
            categories[name], values[-len(text) :, place] = as_categories(text)
        about = {
            "features": len(self._columns),
            "text_columns": list(categories),
            "date_columns": self._table.labels(sorted(self._dates)),
            "decimal": self._numbers.decimal,
            "missing_values": int(np.isnan(values).sum()),
            "infinite_values": int(is_infinite.sum()),
        }
        return values, categories, about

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
