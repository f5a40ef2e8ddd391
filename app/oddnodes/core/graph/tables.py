"""Transfers as an Arrow table, which is how a Parquet part holds them."""

import numpy as np
import polars as pl
import pyarrow as pa

from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.graph.transfers import (
    MADE_ID_PREFIX,
    NO_NODE,
    NO_VALUE,
    Category,
    TransferIds,
    Transfers,
)
from oddnodes.core.types import Array, Nodes

ATTRIBUTE = "attribute:"  # keeps a column called `amount` or `id` apart from ours
_KINDS = {
    "source": np.int32,
    "target": np.int32,
    "amount": np.float64,
    "time": np.float64,
    "count": np.float64,
    "flag": np.int8,
    "flag_time": np.float64,
}


def to_table(transfers: Transfers) -> pa.Table:
    """A column that the transfers lack is left out. Only attributes have nulls."""
    arrays = {name: getattr(transfers, name) for name in _KINDS} | {"serial": transfers.ids.serial}
    columns = {name: pa.array(each) for name, each in arrays.items() if len(each) == len(transfers)}
    if len(transfers.ids.start):
        columns["id"] = _texts(transfers.ids)
    fields = [pa.field(name, column.type, nullable=False) for name, column in columns.items()]
    for each in transfers.attributes:
        codes = pa.array(each.codes, mask=each.codes == NO_VALUE)
        column = pa.DictionaryArray.from_arrays(codes, pa.array(each.values, pa.string()))
        columns[ATTRIBUTE + each.name] = column
        fields.append(pa.field(ATTRIBUTE + each.name, column.type))
    return pa.table(columns, pa.schema(fields))


def from_table(table: pa.Table) -> Transfers:
    def column(name: str, kind: type) -> Array:
        return (
            _writable(table[name].chunks, kind) if name in table.column_names else np.empty(0, kind)
        )

    attributes = []
    for name in table.column_names:
        if name.startswith(ATTRIBUTE):
            coded = table[name].unify_dictionaries().combine_chunks()
            codes = _writable([coded.indices.fill_null(NO_VALUE)], np.int32)
            values = coded.dictionary.to_pylist()
            attributes.append(Category(name.removeprefix(ATTRIBUTE), values, codes))
    ids = _ids(table["id"].combine_chunks()) if "id" in table.column_names else TransferIds()
    return Transfers(
        **{name: column(name, kind) for name, kind in _KINDS.items()},
        attributes=tuple(attributes),
        ids=TransferIds(ids.text, ids.start, column("serial", np.int64)),
    )


def transfer_table(graph: Graph, numbers: Nodes) -> pl.DataFrame:
    """These transfers for a download, under column names that an upload understands."""
    transfers, names = graph.transfers, pl.Series(graph.ids.tolist(), dtype=pl.String)
    rows = pl.DataFrame(to_table(transfers))[numbers]
    serial = rows["serial"] if "serial" in rows else pl.Series(numbers + 1)
    ids = MADE_ID_PREFIX + serial.cast(pl.String)
    columns = {"transfer_id": rows["id"].zip_with(rows["id"] != "", ids) if "id" in rows else ids}
    for end in ("source", "target"):
        columns[end] = names.gather(rows[end].replace(NO_NODE, None))
    if "amount" in rows:
        columns["weight"] = rows["amount"].fill_nan(None)
    if "time" in rows:
        time = rows["time"].fill_nan(None)
        dates = (time * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Datetime("us", "UTC"))
        columns["time"] = dates if graph.time_unit == "seconds" else time
    if "count" in rows:
        columns["count"] = rows["count"].cast(pl.Int64)
    if "flag" in rows:
        columns["flag"] = rows["flag"].replace(UNLABELLED, None)
    for each in transfers.attributes:
        name = ATTRIBUTE + each.name
        columns[name if each.name in columns else each.name] = rows[name].cast(pl.String)
    return pl.DataFrame(columns)


def own_ids(ids: TransferIds) -> pl.Series:
    """An empty text stands for a made id."""
    return pl.Series(_texts(ids))


def given_ids(ids: TransferIds, rows: slice | None = None) -> pl.Series:
    """Of all the transfers or of a stretch of them, with null for a made id."""
    if not len(ids.start):
        return pl.Series(dtype=pl.String)
    texts = own_ids(ids.within(rows) if rows else ids)
    return texts.set(is_made, None) if (is_made := texts == "").any() else texts


def as_transfer_ids(ids: pl.Series) -> TransferIds:
    """A null becomes a made id."""
    return _ids(ids.fill_null("").to_arrow(compat_level=pl.CompatLevel.oldest()))


def _texts(ids: TransferIds) -> pa.Array:
    buffers = map(pa.py_buffer, (ids.start, ids.text))
    return pa.LargeStringArray.from_buffers(len(ids.start) - 1, *buffers)


def _ids(texts: pa.Array) -> TransferIds:
    _, offsets, text = texts.buffers()
    start = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    return TransferIds(np.frombuffer(text, np.uint8)[start[0] : start[-1]], start - start[0])


def _writable(chunks: list[pa.Array], kind: type) -> Array:
    """A copy, since a read-only array would have every kernel compiled a second time."""
    return np.concatenate([np.empty(0, kind), *map(np.asarray, chunks)])
