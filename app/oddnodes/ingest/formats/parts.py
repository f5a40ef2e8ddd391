"""Several files as one table."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from oddnodes.ingest.columns.names import key
from oddnodes.ingest.source import Source, listed, quoted
from oddnodes.ingest.table import LINE, LINES_PER_PART, Blocks, Piece, Table, column_names

_SMALL_BLOCK = 50_000  # rows
_PARTITION = re.compile(r"([^/=]+)=([^/]*)/")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Part(NamedTuple):
    table: Table
    member: str  # its name in an archive

    @property
    def partitions(self) -> dict[str, str | None]:
        """The columns that Spark and Hive move to folder names, as in `date=2024-03-25/`."""
        return {
            unquote(name): None if value in ("", _NULL_PARTITION) else unquote(value)
            for name, value in _PARTITION.findall(self.member)
            if self.table.has_header and unquote(name) not in self.table.columns
        }


def join_parts(source: Source, parts: list[Part]) -> Table:
    """Columns are matched by name. One that a part lacks cannot be used."""
    first = parts[0].table
    if len(parts) == 1 and not parts[0].partitions:
        return first
    columns: dict[tuple[str, int], str] = {}
    layouts = []
    for part in parts:
        names = [*_names(part.table, first), *part.partitions]
        layouts.append(list(_identities(names)))
        columns |= dict(zip(layouts[-1], names, strict=True)) | columns
        source.check_columns(len(columns))
    place = {identity: column for column, identity in enumerate(columns)}

    def selection(number: int) -> dict[str, pl.Expr]:
        part = parts[number]
        cells = [pl.nth(own) for own in range(len(part.table.columns))]
        cells += [pl.lit(value, pl.String) for value in part.partitions.values()]
        found = dict(zip(layouts[number], cells, strict=True))
        chosen = [found.get(identity, pl.lit(None, pl.String)) for identity in columns]
        named = dict(zip(column_names(len(columns)), chosen, strict=True))
        return named | {LINE: pl.col(LINE) + number * LINES_PER_PART}

    def aligned() -> Blocks:
        for number, part in enumerate(parts):
            yield from _selected(part.table.read_blocks, selection(number))

    def cut(rows: int) -> Iterator[Piece]:
        for number, part in enumerate(parts):
            for piece in part.table.pieces(rows):
                yield Piece(piece.rows, partial(_selected, piece.read, selection(number)))

    tables = [part.table for part in parts]
    nodes = [table.nodes for table in tables if table.nodes is not None]
    above = sum(table.about.lines_above_data or 0 for table in tables)
    joined = replace(
        first,
        source=replace(source, is_cut=source.is_cut or any(t.source.is_cut for t in tables)),
        columns=list(columns.values()),
        read_blocks=lambda: _gathered(aligned()),
        about=replace(
            first.about,
            parts=len(parts),
            lines_above_data=None if first.about.lines_above_data is None else above,
        ),
        expected_rows=sum(table.expected_rows for table in tables),
        point_is_decimal=all(table.point_is_decimal for table in tables),
        nodes=pl.concat(nodes) if nodes else None,
        part_places=[(table.source, table.place) for table in tables],
        is_plain=lambda: False,
        unusable={},
        cut=cut,
    )
    for table, layout in zip(tables, layouts, strict=True):
        joined.unusable |= {place[layout[own]]: error for own, error in table.unusable.items()}
        # JSON leaves out what is null.
        for identity in () if table.about.format == "jsonl" else columns.keys() - layout:
            joined.unusable[place[identity]] = table.source.error(
                f"this part has no column {quoted(columns[identity])}, but {listed(table.columns)}."
                " Upload only parts of one table."
            )
    return joined


def _selected(read: Callable[[], Blocks], selection: dict[str, pl.Expr]) -> Blocks:
    return (block.select(**selection) for block in read())


def _names(table: Table, first: Table) -> list[str]:
    if table.directed != first.directed:
        raise table.source.error(f"this part and {first.source.name} differ in their direction.")
    if table.has_header and first.has_header:
        return table.columns
    if table.has_header or len(table.columns) != len(first.columns):
        raise table.source.error(
            f"this part does not have the columns of {first.source.name}. Upload only parts of "
            "one table."
        )
    return first.columns


def _identities(names: list[str]) -> Iterator[tuple[str, int]]:
    """Columns with one name, or none, are told apart by their order."""
    seen: Counter[str] = Counter()
    for name in map(key, names):
        yield name, seen[name]
        seen[name] += 1


def _gathered(blocks: Blocks) -> Blocks:
    """Small blocks joined, since each block has a fixed cost and the first one is the sample."""
    waiting: list[pl.DataFrame] = []
    rows = 0
    for block in blocks:
        if waiting and block.dtypes != waiting[0].dtypes:
            yield pl.concat(waiting, rechunk=True)
            waiting, rows = [], 0
        waiting.append(block)
        rows += len(block)
        if rows >= _SMALL_BLOCK or len(waiting) >= 1000:
            yield pl.concat(waiting, rechunk=True)
            waiting, rows = [], 0
    if waiting:
        yield pl.concat(waiting, rechunk=True)
