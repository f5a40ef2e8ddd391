"""An edge list to arrays of rows."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
import polars as pl

from oddnodes.core.graph.building import row_ends
from oddnodes.core.graph.index import Graph, TimeUnit
from oddnodes.core.types import Array, Floats, Nodes, Plain
from oddnodes.errors import LimitError
from oddnodes.ingest.amounts import AmountReader
from oddnodes.ingest.edge_columns import find_edge_columns, unused
from oddnodes.ingest.growing import Growing
from oddnodes.ingest.labels import LabelReader
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.numbering import Numbering
from oddnodes.ingest.source import Source
from oddnodes.ingest.spreadsheet import unguard
from oddnodes.ingest.table import Blocks, Table, as_text
from oddnodes.ingest.times import TimeReader

EXPORT_HEADER = ["source", "target", "weight", "count"]
MOST_ROWS = 2**31 - 1
_TIMES = {None: "no times", "seconds": "dates", "steps": "step numbers for times"}


@dataclass
class Rows:
    source: Nodes
    target: Nodes
    amount: Floats | None
    count: Floats | None
    time: Floats | None
    time_unit: TimeUnit | None
    flags: Array | None = None  # each row's label

    @classmethod
    def of(cls, graph: Graph, numbers: Nodes) -> "Rows":
        count = graph.row_count if len(graph.row_count) else None
        time = graph.time if graph.timed else None
        source, target = (numbers[end] for end in row_ends(graph))
        return cls(source, target, graph.amount, count, time, graph.time_unit)

    def pop(self, column: str) -> Any:
        values = getattr(self, column)
        setattr(self, column, None)
        return values

    def counts(self) -> Floats:
        return np.ones(len(self.source)) if self.count is None else self.count

    def amounts(self) -> Floats:
        return self.counts() if self.amount is None else self.amount


def read_edges(
    table: Table,
    mapping: Mapping,
    numbering: Numbering,
    time_unit: TimeUnit | None,
    on_progress: Callable[[float], None],
) -> tuple[Rows, Plain]:
    columns = find_edge_columns(table, mapping)
    amounts = AmountReader(table, columns, mapping)
    way_out = "Correct it, or set `time` to another column or to none."
    times = TimeReader(table, columns["time"], way_out, mapping.date_order)
    flags = LabelReader(table, columns["edge_label"], mapping.positive)
    kinds = {"source": np.int32, "target": np.int32, "weight": np.float64, "count": np.float64}
    parts = {role: Growing(table.expected_rows, kind) for role, kind in kinds.items()}
    _refuse_float_ids(table, columns["source"] + columns["target"])

    def number_ends(block: pl.DataFrame) -> None:
        if table.columns == EXPORT_HEADER and table.about.get("separator") == ",":
            block = block.with_columns(unguard(pl.nth(end)).name.keep() for end in (0, 1))
        for end in ("source", "target"):
            parts[end].extend(numbering.add_columns(table, block, columns[end]))

    done = 0
    for block in _alongside(number_ends, table.blocks()):
        if columns["weight"]:
            parts["weight"].extend(amounts.amounts(block))
        if columns["count"]:
            parts["count"].extend(amounts.counts(block))
        if columns["time"]:
            times.add(block)
        if columns["edge_label"]:
            flags.add(block)
        done += len(block)
        _check_rows(table.source, done)
        on_progress(min(done / table.expected_rows, 1))
    if table.nodes is not None:
        numbering.add(table.source, table.nodes)

    time, unit = times.finish(time_unit) if columns["time"] else (None, None)
    rows = Rows(
        parts["source"].take(),
        parts["target"].take(),
        parts["weight"].take() if columns["weight"] else None,
        parts["count"].take() if columns["count"] else None,
        time if unit else None,
        unit,
    )
    read = table.describe(columns, unused(table, columns)) | amounts.describe()
    read |= {"time_unit": unit, "blank_times": 0 if time is None else int(np.isnan(time).sum())}
    if columns["edge_label"]:
        rows.flags, read["label_values"] = flags.finish()
    if rows.count is not None and (rows.count == 1).all():
        rows.count = None
    return rows, read


def _alongside(work: Callable[[pl.DataFrame], None], blocks: Blocks) -> Blocks:
    """Each block, once another thread has done `work` on it while the next was being parsed."""
    with ThreadPoolExecutor(1) as thread:
        started = ((thread.submit(work, block), block) for block in blocks)
        for (worked, block), _ in pairwise(chain(started, [None])):  # type: ignore[misc]
            worked.result()
            yield block


def append_rows(source: Source, old: Rows, weighted: bool, new: Rows) -> Rows:
    """The base graph's rows, and then the new ones."""
    _check_rows(source, len(old.source) + len(new.source))
    if new.time_unit != old.time_unit:
        way_out = "a matching column" if old.time_unit else "none"
        raise source.error(
            f"the file has {_TIMES[new.time_unit]}, but the base graph has "
            f"{_TIMES[old.time_unit]}. Set `time` to {way_out}."
        )
    if weighted and new.amount is None:
        raise source.error("the base graph has amounts, but the file has none. Set `weight`.")
    if not weighted and not np.array_equal(new.amounts(), new.counts()):
        raise source.error(
            "the file has amounts, but the base graph has none. Set `weight` to none."
        )
    has_counts = old.count is not None or new.count is not None
    return Rows(
        np.concatenate([old.source, new.source]),
        np.concatenate([old.target, new.target]),
        np.concatenate([old.amounts(), new.amounts()]),
        np.concatenate([old.counts(), new.counts()]) if has_counts else None,
        None if old.time is None or new.time is None else np.concatenate([old.time, new.time]),
        old.time_unit,
    )


def _refuse_float_ids(table: Table, columns: list[int]) -> None:
    """A tool that made floats of one end's ids has cut them off from the other end's."""
    ends = [as_text(table.sample.to_series(column)) for column in columns]
    floats = [ids.str.contains(r"^[0-9]+\.0$") for ids in ends]
    if any(ids.str.contains("^[0-9]+$").all() for ids in ends):
        for column, is_float in zip(columns, floats, strict=True):
            if is_float.all():
                problem = "has a decimal point, unlike the other ids. Save the column as text."
                table.refuse(table.sample, column, is_float, problem)


def _check_rows(source: Source, rows: int) -> None:
    if rows > MOST_ROWS:
        raise LimitError(f"{source.name}: a graph holds at most {MOST_ROWS:,} rows.")
