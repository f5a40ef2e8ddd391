"""Text columns as codes."""

import polars as pl

from oddnodes.core.graph.collecting import GrowingCategory
from oddnodes.core.graph.transfers import NO_VALUE, Category
from oddnodes.ingest.table import as_text


def coded(cells: pl.Series) -> Category:
    """One block by itself, so that only the distinct values stay in memory as text."""
    text = as_text(cells)
    values = text.unique().drop_nulls()
    codes = text.cast(pl.Enum(values)).to_physical().cast(pl.Int32).fill_null(NO_VALUE)
    return Category("", values.to_list(), codes.to_numpy())


class CategoryReader:
    def __init__(self, name: str) -> None:
        self._column, self._rows = GrowingCategory(name), 0

    def add(self, cells: pl.Series) -> None:
        self._column.put(self._rows, coded(cells))
        self._rows += len(cells)

    def finish(self) -> Category:
        return self._column.take(self._rows)
