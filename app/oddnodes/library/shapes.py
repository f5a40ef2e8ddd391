"""Answers in the caller's own terms: the kind of table, the type of ids and the time zone."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from narwhals.dependencies import is_pandas_dataframe, is_pandas_series

from oddnodes.errors import InvalidInputError
from oddnodes.library.inputs import networks, tables
from oddnodes.library.inputs.files import Files
from oddnodes.service.descriptions.graphs import Graph

TableKind = Literal["pandas", "polars", "arrow"]


@dataclass(frozen=True)
class IdType:
    """The service knows ids as text. This turns them back, so that a merge finds its rows."""

    kind: pa.DataType = field(default_factory=pa.string)
    objects: dict[str, Any] = field(default_factory=dict)  # such as UUIDs and tuples, by their text
    is_categorical: bool = False

    def typed(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        """They stay text unless all convert exactly, as `007` would not."""
        with suppress(pa.ArrowException):
            if (typed := texts.cast(self.kind)).cast(texts.type).equals(texts):
                return typed
        return texts

    def values(self, texts: list[str]) -> list[Any]:
        if self.objects:
            return [self.objects.get(text, text) for text in texts]
        return self.typed(pa.chunked_array([texts], pa.string())).to_pylist()

    def lists(self, texts: list[list[str]]) -> pa.Array:
        whole = pa.array(texts, pa.list_(pa.string()))
        values = self.typed(pa.chunked_array([whole.values])).combine_chunks()
        return pa.ListArray.from_arrays(whole.offsets, values)


@dataclass(frozen=True)
class Shape:
    kind: TableKind = "polars"
    nodes: IdType = field(default_factory=IdType)
    transfers: IdType = field(default_factory=IdType)
    zone: str | None = "UTC"

    @classmethod
    def of(cls, files: Files, graph: Graph, kind: TableKind | None) -> "Shape":
        """By the columns that the upload has turned out to use."""
        kind = kind or next(filter(None, map(_kind_of, files.originals)), None) or "polars"
        given, schema = files.originals[0], files.edge_schema
        if schema is None or not graph.read:
            return cls(kind)
        used = graph.read["edges"].columns

        def columns(*roles: str) -> list[pa.Field]:
            return [each for each in schema if each.name.strip() in map(used.get, roles)]

        times = [each.type for each in columns("time") if pa.types.is_timestamp(each.type)]
        ends = columns("source", "target")
        nodes = _of_objects(list(given)) if networks.is_network(given) else _of_columns(given, ends)
        transfers = _of_columns(given, columns("transfer_id"))
        return cls(kind, nodes, transfers, times[0].tz if times else "UTC")

    def parquet(self, file: bytes) -> Any:
        return self.table(pq.ParquetFile(pa.BufferReader(file)).read())

    def table(self, table: pa.Table) -> Any:
        ids = dict.fromkeys(("node", "source", "target"), self.nodes)
        ids |= dict.fromkeys(
            ("id", "transfer_id") if "source" in table.column_names else (), self.transfers
        )
        ids = {name: id_type for name, id_type in ids.items() if name in table.column_names}
        typed = pa.table(
            {
                name: ids[name].typed(cells) if name in ids else self._in_zone(cells)
                for name, cells in zip(table.column_names, table.columns, strict=True)
            }
        )
        if self.kind == "arrow":
            return typed
        objects = {
            name: id_type.values(table[name].to_pylist())
            for name, id_type in ids.items()
            if id_type.objects
        }
        if self.kind == "pandas":
            return _as_pandas(typed, objects)
        coded = [name for name, id_type in ids.items() if id_type.is_categorical]
        return (
            pl.DataFrame(typed)
            .with_columns(
                (pl.selectors.by_name(coded) & pl.selectors.string()).cast(pl.Categorical)
            )
            .with_columns(pl.Series(name, cells, pl.Object) for name, cells in objects.items())
        )

    def _in_zone(self, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        is_time = pa.types.is_timestamp(cells.type)
        return cells.cast(pa.timestamp(cells.type.unit, self.zone)) if is_time else cells


def check_kind(kind: str | None) -> None:
    if kind not in (None, *get_args(TableKind)):
        raise InvalidInputError(f"`tables` is one of {', '.join(get_args(TableKind))}.")


def _kind_of(given: object) -> TableKind | None:
    if is_pandas_dataframe(given) or is_pandas_series(given):
        return "pandas"
    if isinstance(given, pl.DataFrame | pl.Series):
        return "polars"
    return "arrow" if tables.is_table(given) else None


def _of_columns(given: Any, columns: list[pa.Field]) -> IdType:
    if is_pandas_dataframe(given):
        wanted = {each.name for each in columns}
        mixed = [cells for name, cells in given.items() if name in wanted and cells.dtype == object]
        if mixed:
            return _of_objects([value for cells in mixed for value in cells.dropna().unique()])
    kinds = {tables.value_type(each.type) for each in columns}
    is_categorical = any(pa.types.is_dictionary(each.type) for each in columns)
    if len(kinds) == 1 and not pa.types.is_floating(kind := next(iter(kinds))):
        return IdType(kind, is_categorical=is_categorical)
    # pandas holds integers as floats where a column has a blank.
    if kinds and all(pa.types.is_integer(kind) or pa.types.is_floating(kind) for kind in kinds):
        return IdType(pa.int64())
    return IdType()


def _of_objects(ids: list[Any]) -> IdType:
    if all(isinstance(each, str) for each in ids):
        return IdType()
    if pa.types.is_integer(tables.as_column(ids).type):
        return IdType(pa.int64())
    return IdType(objects={str(each): each for each in ids})


def _as_pandas(table: pa.Table, objects: dict[str, list[Any]]) -> Any:
    import pandas

    frame = table.to_pandas()
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if name in objects:
            frame[name] = pandas.Series(objects[name], dtype=object)
        elif name in ("source", "target") and pa.types.is_integer(cells.type) and cells.null_count:
            frame[name] = pandas.array(cells.to_pylist())  # floats would round long ids
    return frame
