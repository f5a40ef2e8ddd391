"""Parquet files, whose numbers and times keep their types."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import polars.selectors as cs

from oddnodes.ingest.formats.parquet_footer import unpacked_size
from oddnodes.ingest.report import Format
from oddnodes.ingest.source import Source
from oddnodes.ingest.table import BLOCK_CELLS, LINE, Blocks, Table, column_names, trimmed

CELL_BYTES = 8


def open_parquet(source: Source, path: Path) -> Table:
    with _reading(source):
        source.check_bytes(unpacked_size(path))
        scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        schema = scan.collect_schema()
        source.check_columns(len(schema))
        rows = scan.select(pl.len()).collect().item()
    # Repeated values take no room in the file, so its size says nothing.
    source.check_bytes(rows * len(schema) * CELL_BYTES)
    flat = [name for name, kind in schema.items() if not kind.is_nested()]
    if not flat:
        raise source.error("the file has no columns of text, numbers or times.")
    scan = scan.select(cs.by_name(flat)).rename(
        dict(zip(flat, column_names(len(flat)), strict=True))
    )
    scan = scan.with_columns(
        (~(cs.numeric() | cs.date() | cs.datetime() | cs.binary())).cast(pl.String),
        cs.binary().bin.encode("hex"),
    )

    def blocks() -> Blocks:
        size, step = rows * len(schema) * CELL_BYTES, BLOCK_CELLS // len(flat)
        for first in range(0, rows, step):
            with _reading(source):
                block = scan.slice(first, step).collect()
            for text in block.select(cs.string()):
                size += int(text.str.len_bytes().cast(pl.Int64).sum())
            source.check_bytes(size)
            yield trimmed(block).with_columns(pl.int_range(pl.len()).alias(LINE) + first + 1)

    about = Format(format="parquet", nested_columns=[name for name in schema if name not in flat])
    return Table(source, [name.strip() for name in flat], True, blocks, about, rows, place="row")


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError):
        raise source.error("the Parquet file is cut off or damaged. Save it again.") from None
