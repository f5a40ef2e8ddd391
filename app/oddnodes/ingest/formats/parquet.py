"""Parquet files, whose numbers and times keep their types."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO
from uuid import UUID

import polars as pl
import polars.selectors as cs

from oddnodes.ingest.formats.parquet_excerpts import Excerpt, excerpts
from oddnodes.ingest.report import Format
from oddnodes.ingest.source import Source
from oddnodes.ingest.table import (
    BLOCK_CELLS,
    LINE,
    Blocks,
    Piece,
    Table,
    column_names,
    count_text_bytes,
    trimmed,
)

CELL_BYTES = 8
PREVIEW_ROWS = 10_000
MOST_SENT_BYTES = 2**29  # a file with a larger row group is decoded where it lies
_ADDRESS_BYTES = 20  # Ethereum's


def open_parquet(source: Source, path: Path) -> Table:
    import pyarrow.parquet  # slow to import

    with _reading(source):
        file = pyarrow.parquet.ParquetFile(path, arrow_extensions_enabled=True)
        schema, rows = file.schema_arrow, file.metadata.num_rows
        groups = [file.metadata.row_group(group) for group in range(file.num_row_groups)]
    source.check_columns(len(schema))
    if source.is_preview and rows > PREVIEW_ROWS:
        source, rows, groups = replace(source, is_cut=True), PREVIEW_ROWS, []
    source.check_bytes(sum(group.total_byte_size for group in groups))
    # Repeated values take no room in the file, so its size says nothing.
    source.check_bytes(rows * len(schema) * CELL_BYTES)
    flat = [field for field in schema if not _stored_type(field.type).num_fields]
    if not flat:
        raise source.error("the file has no columns of text, numbers or times.")
    names = [field.name for field in flat]
    with _reading(source):
        if len(set(schema.names)) < len(schema) or not all(map(_is_usual, schema.types)):
            path = _with_usual_types(source, file, names, rows)
            names = column_names(len(flat))
    reader = _Reader(source, names, rows * len(schema) * CELL_BYTES)
    blocks = partial(reader.blocks, range(rows), path)
    nested = [field.name for field in schema if _stored_type(field.type).num_fields]
    about = Format(format="parquet", nested_columns=nested)
    columns = [field.name.strip() for field in flat]
    table = Table(source, columns, True, blocks, about, rows, place="row")
    if all(group.total_byte_size <= MOST_SENT_BYTES for group in groups):
        table.cut = partial(_pieces, reader, path)
    return table


@dataclass(frozen=True)
class _Reader:
    source: Source
    names: list[str]
    cell_bytes: int  # of the whole file, before its texts are counted

    def blocks(self, rows: range, file: Path | BinaryIO) -> Blocks:
        scan = pl.scan_parquet(file, glob=False, hive_partitioning=False)
        scan = scan.select(cs.by_name(self.names))
        scan = scan.rename(dict(zip(self.names, column_names(len(self.names)), strict=True)))
        scan = scan.with_columns(
            (~(cs.numeric() | cs.date() | cs.datetime() | cs.binary())).cast(pl.String)
        )
        size, step = self.cell_bytes, BLOCK_CELLS // len(self.names)
        for first in rows[::step]:
            with _reading(self.source):
                block = scan.slice(first, min(step, rows.stop - first)).collect()
            self.source.check_bytes(size := size + count_text_bytes(block))
            block = block.with_columns(map(_binary_as_text, block.select(cs.binary())))
            yield trimmed(block).with_columns(pl.int_range(pl.len()).alias(LINE) + first + 1)

    def blocks_of(self, rows: range, excerpt: Excerpt) -> Blocks:
        with excerpt.opened() as file:
            yield from self.blocks(rows, file)


def _pieces(reader: _Reader, path: Path, most_rows: int) -> Iterator[Piece]:
    with _reading(reader.source):
        for rows, excerpt in excerpts(path, most_rows):
            yield Piece(len(rows), partial(reader.blocks_of, rows, excerpt))


def _stored_type(kind: Any) -> Any:
    return getattr(kind, "storage_type", kind)


def _is_usual(kind: Any) -> bool:
    """Whether Polars is sure to read a column of this type."""
    from pyarrow import types

    if kind is not _stored_type(kind):
        return False
    if kind.num_fields:
        return all(_is_usual(kind.field(inner).type) for inner in range(kind.num_fields))
    if types.is_timestamp(kind):
        return kind.tz in (None, "UTC")
    return not (types.is_decimal256(kind) or types.is_duration(kind) or types.is_float16(kind))


def _with_usual_types(source: Source, file: Any, names: list[str], rows: int) -> Path:
    """A copy of the first rows of the named columns, which are renamed by their position."""
    import pyarrow
    import pyarrow.parquet

    def converted(cells: Any) -> Any:
        columns = [_usual(column) for column in cells.columns]
        return pyarrow.table(columns, column_names(len(columns)))

    copy, size = source.scratch_file("parquet"), 0
    wanted = list(dict.fromkeys(names))
    places = [place for place, name in enumerate(file.schema_arrow.names) if name in wanted]
    schema = converted(file.schema_arrow.empty_table().select(places)).schema
    with pyarrow.parquet.ParquetWriter(copy, schema) as writer:
        for batch in file.iter_batches(PREVIEW_ROWS):
            source.check_bytes(size := size + batch.nbytes)
            writer.write_table(converted(pyarrow.Table.from_batches([batch]).select(places)))
            if (rows := rows - len(batch)) <= 0:
                break
    return copy


def _usual(column: Any) -> Any:
    import pyarrow
    from pyarrow import compute, types

    cells, kind = column.combine_chunks(), column.type
    if getattr(kind, "extension_name", "") == "arrow.uuid":
        texts = [value and str(UUID(bytes=value)) for value in cells.storage.to_pylist()]
        return pyarrow.array(texts, pyarrow.string())
    if kind is not _stored_type(kind):
        return _usual(pyarrow.chunked_array([cells.storage]))
    if types.is_timestamp(kind):
        return cells.cast(pyarrow.timestamp(kind.unit))  # the values are in UTC
    if types.is_duration(kind):
        per_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        return compute.divide(cells.cast("int64").cast("float64", safe=False), per_second)
    if types.is_decimal256(kind):  # as text, since it may be an id
        return compute.replace_substring_regex(
            cells.cast("string"), r"\.0*$|(\.\d*[1-9])0+$", r"\1"
        )
    return cells.cast("float32") if types.is_float16(kind) else cells


def _binary_as_text(cells: pl.Series) -> pl.Series:
    """Some writers store text as bytes. Other bytes are shown as hex digits."""
    with suppress(pl.exceptions.PolarsError):
        if not (text := cells.cast(pl.String)).str.contains(r"\p{Cc}").any():
            return text
    values = cells.drop_nulls().unique()
    return cells.replace_strict(values, list(map(_spelling, values)), return_dtype=pl.String)


def _spelling(value: bytes) -> str:
    with suppress(UnicodeDecodeError):
        if (text := value.decode()).replace("\xa0", " ").isprintable():
            return text
    return "0x" + value.hex() if len(value) == _ADDRESS_BYTES else value.hex()


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    import pyarrow

    damage = (pl.exceptions.PolarsError, pl.exceptions.PanicException, pyarrow.ArrowException)
    try:
        yield
    except MemoryError:
        raise
    except (*damage, OSError, ValueError):
        raise source.error("the Parquet file is cut off or damaged. Save it again.") from None
