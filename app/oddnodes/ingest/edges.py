"""An edge list to arrays of rows."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, pairwise
from math import isclose
from typing import Protocol

import numpy as np
import polars as pl

from oddnodes.core.graph.index import TimeUnit
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.types import Nodes
from oddnodes.errors import InvalidInputError
from oddnodes.ingest.columns.roles import EdgeColumns, find_edge_columns
from oddnodes.ingest.edge_rows import Edges, turn_credits
from oddnodes.ingest.growing import Growing
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.report import EdgesRead
from oddnodes.ingest.source import Source, quoted
from oddnodes.ingest.table import LINE, Table
from oddnodes.ingest.values.amounts import AmountReader
from oddnodes.ingest.values.categories import CategoryReader
from oddnodes.ingest.values.ends import EndReader, Ends
from oddnodes.ingest.values.filters import RowFilter
from oddnodes.ingest.values.ids import NULL_WORDS, id_cells
from oddnodes.ingest.values.labels import LabelReader
from oddnodes.ingest.values.times import TimeReader

_NO_ID = (*NULL_WORDS, "NA", "N/A", "n/a", "null", "None", "nan", "-", "NOTPROVIDED")


class Numbers(Protocol):
    def add(self, source: Source, ids: pl.Series) -> Nodes:
        """Each id's number, counting from 0 in the order met."""


def read_edges(
    table: Table,
    mapping: Mapping,
    numbering: Numbers,
    time_unit: TimeUnit | None,
    on_progress: Callable[[float], None],
) -> Edges:
    """`time_unit` is that of the base graph."""
    reader = _Reader(table, find_edge_columns(table, mapping), mapping)
    source, target = (Growing(table.expected_rows, np.int32) for _ in range(2))

    def number(ends: Ends) -> None:
        for numbers, ids in ((source, ends.source), (target, ends.target)):
            found = numbering.add(table.source, ids.drop_nulls())
            if ids.has_nulls():
                found, known = np.full(len(ids), NO_NODE, np.int32), found
                found[ids.is_not_null().to_numpy()] = known
            numbers.extend(found)

    for ends in _alongside(number, reader.ends()):
        reader.add(ends.block)
        on_progress(min(reader.rows / max(table.expected_rows, 1), 1))
    if table.nodes is not None:
        numbering.add(table.source, table.nodes)
    return reader.finish(source.take(), target.take(), time_unit)


def _alongside(work: Callable[[Ends], None], blocks: Iterator[Ends]) -> Iterator[Ends]:
    """Each block, once another thread has done `work` on it while the next was being parsed."""
    with ThreadPoolExecutor(1) as thread:
        started = ((thread.submit(work, block), block) for block in blocks)
        for (worked, block), _ in pairwise(chain(started, [None])):  # type: ignore[misc]
            worked.result()
            yield block


class _Reader:
    """Everything but the numbering of the ends."""

    def __init__(self, table: Table, columns: EdgeColumns, mapping: Mapping) -> None:
        self._table, self._columns, self._mapping = table, columns, mapping
        self._roles = roles = dict(columns.roles)
        self._filter = RowFilter(table, columns, mapping)
        self._ends = EndReader(table, columns, mapping)
        self._amounts = AmountReader(table, columns, mapping)
        way_out = "Correct it, or set `time` to another column or to none."
        is_default = mapping.is_inherited("date_order")
        self._times = TimeReader(
            table, roles["time"], way_out, mapping.date_order, is_default, *roles["time_zone"]
        )
        self._flags = LabelReader(table, roles["edge_label"], mapping)
        self._attributes = {c: CategoryReader(table.label(c)) for c in columns.attributes}
        self._ids = [pl.Series(dtype=pl.String)]
        self._amount, self._count = (Growing(table.expected_rows, np.float64) for _ in range(2))
        self._is_credit = Growing(table.expected_rows, bool)
        self._last_line = self.rows = 0

    def ends(self) -> Iterator[Ends]:
        for block in map(self._filter.keep, self._table.blocks()):
            if len((ends := self._ends.read(block)).block):
                yield ends

    def add(self, block: pl.DataFrame) -> None:
        roles = self._roles
        amounts, is_credit = self._amounts.amounts(block)
        if self._amounts.columns:
            self._amount.extend(amounts)
        if is_credit is not None:
            self._is_credit.extend(is_credit)
        if roles["count"]:
            self._count.extend(self._amounts.counts(block))
        if roles["time"]:
            self._times.add(block)
        if roles["edge_label"]:
            self._flags.add(block)
        if roles["transfer_id"]:
            self._add_ids(block)
        for column, reader in self._attributes.items():
            reader.add(block.to_series(column))
        self._last_line, self.rows = block[LINE][-1], self.rows + len(block)
        self._table.source.check_rows(self.rows)

    def finish(self, source: Nodes, target: Nodes, base_unit: TimeUnit | None) -> Edges:
        roles, table = self._roles, self._table
        if not self.rows:
            self._filter.check_some_are_kept()
        if table.twin_files and not roles["transfer_id"]:
            twins = " and ".join(map(quoted, table.twin_files))
            raise InvalidInputError(f"{twins} are the same file. Send it only once.")
        time, unit = self._times.finish(base_unit) if roles["time"] else (None, None)
        unit = base_unit if roles["time"] and not self.rows else unit
        flags, label_values = self._flags.finish() if roles["edge_label"] else (None, None)
        count = self._count.take()
        edges = Edges(
            source,
            target,
            self._amount.take() if self._amounts.columns else None,
            count if (count != 1).any() else None,
            time if unit else None,
            unit,
            flags,
            tuple(reader.finish() for reader in self._attributes.values()),
            pl.concat(self._ids) if roles["transfer_id"] else None,
            bool(roles["transfer_id"] and self._mapping.transfer_id),
            self._settled_mapping(),
            self._describe(unit, label_values),
        )
        self._refuse_unnamed_total(edges)
        if self._columns.statement.way:
            turn_credits(edges, self._is_credit.take())
        blank_times = len(edges.source) if roles["time"] else 0
        edges.read = replace(
            edges.read,
            rows=len(edges.source),
            mirrored_rows=self.rows - len(edges.source),
            one_ended_rows=int((np.minimum(edges.source, edges.target) == NO_NODE).sum()),
            blank_amounts=0 if edges.amount is None else int(np.isnan(edges.amount).sum()),
            blank_times=blank_times if edges.time is None else int(np.isnan(edges.time).sum()),
        )
        return edges

    def _add_ids(self, block: pl.DataFrame) -> None:
        try:
            self._ids.append(id_cells(self._table, block, self._roles["transfer_id"], _NO_ID))
        except InvalidInputError:
            if self._mapping.transfer_id:
                raise
            self._roles["transfer_id"] = []  # spoilt, but nobody asked for them

    def _refuse_unnamed_total(self, edges: Edges) -> None:
        """A last row, in any language, that has one new name, no time, and the sum of the rest."""
        if edges.amount is None or self.rows < 3:
            return
        blank, name = sorted((edges.source[-1], edges.target[-1]))
        if blank != NO_NODE or (edges.time is not None and not np.isnan(edges.time[-1])):
            return
        is_new = (edges.source == name).sum() + (edges.target == name).sum() == 1
        if is_new and edges.amount[-1] and isclose(edges.amount[-1], np.nansum(edges.amount[:-1])):
            problem = "this row's amount is the sum of all the others. Remove it if it is a total."
            raise self._table.error_at(self._last_line, problem)

    def _settled_mapping(self) -> Mapping:
        mapping = self._mapping
        settled: dict[str, object] = {
            "decimal": self._amounts.decimal or mapping.decimal,
            "date_order": self._times.order or mapping.date_order,
        }
        if mapping.direction and self._roles["source"]:  # it holds for files with this column
            settled["source"] = self._table.option(*self._roles["source"])
        return mapping.model_copy(update=settled)

    def _describe(self, unit: TimeUnit | None, label_values: dict[str, str] | None) -> EdgesRead:
        columns = self._columns
        is_id_ignored = self._roles["transfer_id"] != columns.roles["transfer_id"]
        read = self._table.describe(self._roles, columns.ignored)
        return EdgesRead(
            **vars(replace(read, blank_rows=read.blank_rows + self._ends.empty_rows)),
            attributes=self._table.labels(columns.attributes),
            direction=columns.statement.way,
            failed_rows=self._filter.failed,
            filtered_rows=self._filter.filtered,
            negative_amounts=self._amounts.negatives,
            blank_counts=self._amounts.blank_counts,
            decimal=self._amounts.decimal,
            date_order=self._times.order,
            time_unit=unit,
            currencies=self._amounts.currencies,
            label_values=label_values,
            transfer_id_ignored=is_id_ignored,
        )
