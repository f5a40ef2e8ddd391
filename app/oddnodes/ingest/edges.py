"""An edge list to arrays of rows."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
import polars as pl

from oddnodes.core.graph.index import TimeUnit
from oddnodes.core.graph.transfers import NO_NODE, Category
from oddnodes.core.types import Array, Floats, Nodes
from oddnodes.ingest.columns.roles import find_edge_columns, unused
from oddnodes.ingest.growing import Growing
from oddnodes.ingest.labels import LabelReader
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.numbering import Numbering
from oddnodes.ingest.report import EdgesRead
from oddnodes.ingest.table import Blocks, Table, as_text
from oddnodes.ingest.values.amounts import AmountReader
from oddnodes.ingest.values.categories import CategoryReader
from oddnodes.ingest.values.ids import id_cells
from oddnodes.ingest.values.spreadsheet import unguard
from oddnodes.ingest.values.times import TimeReader

EXPORT_HEADER = ["source", "target", "weight", "count"]


@dataclass(eq=False)
class Edges:
    """One upload's transfers in the file's order. A column that it lacks is None."""

    source: Nodes  # numbers of the Numbering, or NO_NODE
    target: Nodes
    amount: Floats | None  # NaN for a blank; negative only under `negatives=net`
    count: Floats | None
    time: Floats | None  # NaN for a blank
    time_unit: TimeUnit | None
    flags: Array | None  # 1, 0 or UNLABELLED
    attributes: tuple[Category, ...]
    ids: pl.Series | None  # text, with null for a blank
    ids_are_named: bool  # by `transfer_id`, and not merely found
    mapping: Mapping  # with what the file has settled, for later files to inherit
    read: EdgesRead


def read_edges(
    table: Table,
    mapping: Mapping,
    numbering: Numbering,
    time_unit: TimeUnit | None,
    on_progress: Callable[[float], None],
) -> Edges:
    columns = find_edge_columns(table, mapping)
    amounts = AmountReader(table, columns, mapping)
    way_out = "Correct it, or set `time` to another column or to none."
    times = TimeReader(table, columns["time"], way_out, mapping.date_order)
    flags = LabelReader(table, columns["edge_label"], mapping.positive)
    kinds = {"source": np.int32, "target": np.int32, "weight": np.float64, "count": np.float64}
    parts = {role: Growing(table.expected_rows, kind) for role, kind in kinds.items()}
    _refuse_float_ids(table, columns["source"] + columns["target"])

    def number_ends(block: pl.DataFrame) -> None:
        if table.columns == EXPORT_HEADER and table.about.separator == ",":
            block = block.with_columns(unguard(pl.nth(end)).name.keep() for end in (0, 1))
        for end in ("source", "target"):
            ids = id_cells(table, block, columns[end])
            numbers = np.full(len(ids), NO_NODE, np.int32)
            numbers[ids.is_not_null().to_numpy()] = numbering.add(table.source, ids.drop_nulls())
            parts[end].extend(numbers)

    attributes = {column: CategoryReader(table.label(column)) for column in columns["attributes"]}
    ids = [pl.Series(dtype=pl.String)]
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
        if columns["transfer_id"]:
            ids.append(id_cells(table, block, columns["transfer_id"]))
        for column, reader in attributes.items():
            reader.add(block.to_series(column))
        done += len(block)
        table.source.check_rows(done)
        on_progress(min(done / table.expected_rows, 1))
    if table.nodes is not None:
        numbering.add(table.source, table.nodes)

    time, unit = times.finish(time_unit) if columns["time"] else (None, None)
    unit = time_unit if columns["time"] and not done else unit
    source, target, count = (parts[role].take() for role in ("source", "target", "count"))
    flagged, label_values = flags.finish() if columns["edge_label"] else (None, None)
    roles = {role: found for role, found in columns.items() if role != "attributes"}
    read = EdgesRead(
        **vars(table.describe(roles, unused(table, columns))),
        attributes=table.labels(columns["attributes"]),
        one_ended_rows=int(((source == NO_NODE) | (target == NO_NODE)).sum()),
        blank_amounts=amounts.blanks,
        negative_amounts=amounts.negatives,
        blank_counts=amounts.blank_counts,
        blank_times=0 if time is None else int(np.isnan(time).sum()),
        decimal=amounts.decimal,
        date_order=times.order,
        time_unit=unit,
        currencies=amounts.currencies,
        label_values=label_values,
    )
    settled = {
        "decimal": read.decimal or mapping.decimal,
        "date_order": read.date_order or mapping.date_order,
    }
    return Edges(
        source,
        target,
        parts["weight"].take() if columns["weight"] else None,
        count if (count != 1).any() else None,
        time if unit else None,
        unit,
        flagged,
        tuple(reader.finish() for reader in attributes.values()),
        pl.concat(ids) if columns["transfer_id"] else None,
        bool(columns["transfer_id"] and mapping.transfer_id),
        mapping.model_copy(update=settled),
        read,
    )


def _alongside(work: Callable[[pl.DataFrame], None], blocks: Blocks) -> Blocks:
    """Each block, once another thread has done `work` on it while the next was being parsed."""
    with ThreadPoolExecutor(1) as thread:
        started = ((thread.submit(work, block), block) for block in blocks)
        for (worked, block), _ in pairwise(chain(started, [None])):  # type: ignore[misc]
            worked.result()
            yield block


def _refuse_float_ids(table: Table, columns: list[int]) -> None:
    """A tool that made floats of one end's ids has cut them off from the other end's."""
    ends = [as_text(table.sample.to_series(column)) for column in columns]
    floats = [ids.str.contains(r"^[0-9]+\.0$") for ids in ends]
    if any(ids.str.contains("^[0-9]+$").all() for ids in ends):
        for column, is_float in zip(columns, floats, strict=True):
            if is_float.all():
                problem = "has a decimal point, unlike the other ids. Save the column as text."
                table.refuse(table.sample, column, is_float, problem)
