"""Text columns as codes."""

import numpy as np
import polars as pl

from oddnodes.core.graph.transfers import NO_VALUE, Category
from oddnodes.core.types import Array
from oddnodes.ingest.table import as_text


class CategoryReader:
    """Codes each block by itself, so that only the distinct values stay in memory as text."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._blocks: list[tuple[pl.Series, Array]] = []

    def add(self, cells: pl.Series) -> None:
        text = as_text(cells)
        values = text.unique().drop_nulls()
        codes = text.cast(pl.Enum(values)).to_physical().cast(pl.Int32).fill_null(NO_VALUE)
        self._blocks.append((values, codes.to_numpy()))

    def finish(self) -> Category:
        values = sorted({value for values, _ in self._blocks for value in values})
        place = {value: code for code, value in enumerate(values)}
        codes = [
            np.array([*map(place.get, own), NO_VALUE], np.int32)[codes]
            for own, codes in self._blocks
        ]
        return Category(self._name, values, np.concatenate([np.empty(0, np.int32), *codes]))
