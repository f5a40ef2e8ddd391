"""Whole tables as CSV or Parquet."""

from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import Literal

import numpy as np
import polars as pl

from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array
from oddnodes.ingest.values.spreadsheet import guard

FileFormat = Literal["csv", "parquet"]

_ROWS_PER_CHUNK = 200_000


def node_table(ids: NodeIds, columns: dict[str, Array]) -> pl.DataFrame:
    """`columns["node"]` holds node numbers, which become ids. What is masked becomes null."""
    cells = {name: _series(column) for name, column in columns.items()}
    return pl.DataFrame(cells | {"node": _names(ids).gather(columns["node"])})


def edge_tables(graph: Graph) -> Iterator[pl.DataFrame]:
    names = _names(graph.ids)
    for first in range(0, max(graph.pair_count, 1), _ROWS_PER_CHUNK):
        pairs = slice(first, first + _ROWS_PER_CHUNK)
        yield pl.DataFrame(
            {
                "source": names.gather(graph.source[pairs]),
                "target": names.gather(graph.target[pairs]),
                "weight": graph.weight[pairs],
                "count": graph.count[pairs].astype("int64"),
            }
        )


def encode(table: pl.DataFrame, file_format: FileFormat) -> Iterator[bytes]:
    if file_format == "csv":
        yield from as_csv(table.iter_slices(_ROWS_PER_CHUNK) if len(table) else [table])
    else:
        file = BytesIO()
        table.write_parquet(file)
        yield file.getvalue()


def as_csv(tables: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    for place, table in enumerate(tables):
        text = [guard(pl.col(name)).alias(name) for name in table.select(pl.col(pl.String)).columns]
        yield table.with_columns(text).write_csv(include_header=place == 0).encode()


def _names(ids: NodeIds) -> pl.Series:
    return pl.Series(ids.tolist(), dtype=pl.String)


def _series(column: Array) -> pl.Series:
    if column.dtype.kind in "OU":
        return pl.Series(column.tolist(), dtype=pl.String)
    return pl.Series(np.ma.getdata(column)).scatter(np.flatnonzero(np.ma.getmask(column)), None)
