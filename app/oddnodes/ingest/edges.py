"""An edge list to arrays of rows."""

from collections.abc import Callable
from dataclasses import replace
from math import isclose

import numpy as np

from oddnodes.core.graph.collecting import GrowingCategory, GrowingIds
from oddnodes.core.graph.index import TimeUnit
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.partitions.stretches import count_where, stretches
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Floats
from oddnodes.errors import InvalidInputError
from oddnodes.ingest.columns.roles import find_edge_columns
from oddnodes.ingest.edge_blocks import BlockReader, EdgeBlock, Numbers
from oddnodes.ingest.edge_rows import Edges, turn_credits
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.report import EdgesRead
from oddnodes.ingest.source import quoted
from oddnodes.ingest.table import Table
from oddnodes.ingest.values.labels import LabelReader


def read_edges(
    table: Table,
    mapping: Mapping,
    numbering: Numbers,
    time_unit: TimeUnit | None,
    on_progress: Callable[[float], None],
    workspace: Workspace = HERE,
) -> Edges:
    """`time_unit` is that of the base graph."""
    reader = BlockReader(table, find_edge_columns(table, mapping), mapping)
    collector = _Collector(reader, workspace)
    if workspace.is_split(table.expected_rows):
        from oddnodes.ingest.edge_partitions import read_in_partitions  # it loads numba

        blocks = read_in_partitions(reader, numbering, workspace)
    else:
        blocks = reader.read(table.read_blocks(), numbering)
    for block in blocks:
        collector.add(block)
        on_progress(min(collector.rows / max(table.expected_rows, 1), 1))
    if table.nodes is not None:
        numbering.add(table.source, table.nodes)
    return collector.finish(time_unit)


class _Collector:
    def __init__(self, reader: BlockReader, workspace: Workspace) -> None:
        self._reader, self._workspace = reader, workspace
        self._table, self._columns, self._mapping = reader.table, reader.columns, reader.mapping
        table, self._roles, rows = reader.table, reader.roles, reader.table.expected_rows
        self._source, self._target = (workspace.growing(rows, np.int32) for _ in range(2))
        self._amount, self._count, self._time = (workspace.growing(rows, float) for _ in range(3))
        self._is_credit, self._ids = workspace.growing(rows, bool), GrowingIds(rows, workspace)
        self._flags = LabelReader(table, self._roles["edge_label"], self._mapping, workspace)
        self._attributes = [
            GrowingCategory(name, rows, workspace)
            for name in table.labels(self._columns.attributes)
        ]
        self._last_line = self.rows = 0

    def add(self, block: EdgeBlock) -> None:
        for column, values in (
            (self._source, block.source),
            (self._target, block.target),
            (self._amount, block.amount),
            (self._is_credit, block.is_credit),
            (self._count, block.count),
            (self._time, block.time),
        ):
            if values is not None:
                column.extend(values)
        if block.flags:
            self._flags.add_coded(block.flags)
        if block.ids:
            self._ids.put(self.rows, block.ids)
        for attribute, piece in zip(self._attributes, block.attributes, strict=True):
            attribute.put(self.rows, piece)
        self._last_line, self.rows = block.last_line, self.rows + len(block.source)
        self._table.source.check_rows(self.rows)

    def finish(self, base_unit: TimeUnit | None) -> Edges:
        roles, table, reader = self._roles, self._table, self._reader
        if not self.rows:
            reader.filter.check_some_are_kept()
        if table.twin_files and not roles["transfer_id"]:
            twins = " and ".join(map(quoted, table.twin_files))
            raise InvalidInputError(f"{twins} are the same file. Send it only once.")
        time, unit = reader.times.settle(self._time.take(), base_unit, self._workspace)
        unit = base_unit if roles["time"] and not self.rows else unit
        flags, label_values = self._flags.finish() if roles["edge_label"] else (None, None)
        count = self._count.take()
        edges = Edges(
            self._source.take(),
            self._target.take(),
            self._amount.take() if reader.amounts.columns else None,
            count if count.max(initial=1) > 1 else None,
            time if unit else None,
            unit,
            flags,
            tuple(attribute.take(self.rows) for attribute in self._attributes),
            self._ids.take(self.rows) if roles["transfer_id"] else None,
            bool(roles["transfer_id"] and self._mapping.transfer_id),
            self._settled_mapping(),
            self._describe(unit, label_values),
        )
        self._refuse_unnamed_total(edges)
        if self._columns.statement.way:
            turn_credits(edges, self._is_credit.take(), self._workspace)
        source, target, rows = edges.source, edges.target, len(edges.source)
        blank_times = rows if roles["time"] else 0
        edges.read = replace(
            edges.read,
            rows=rows,
            mirrored_rows=self.rows - rows,
            one_ended_rows=count_where(rows, lambda at: np.minimum(source[at], target[at]) < 0),
            blank_amounts=0 if edges.amount is None else _count_blanks(edges.amount),
            blank_times=blank_times if edges.time is None else _count_blanks(edges.time),
        )
        return edges

    def _refuse_unnamed_total(self, edges: Edges) -> None:
        """A last row, in any language, that has one new name, no time, and the sum of the rest."""
        if edges.amount is None or self.rows < 3:
            return
        blank, name = sorted((edges.source[-1], edges.target[-1]))
        if blank != NO_NODE or (edges.time is not None and not np.isnan(edges.time[-1])):
            return
        source, target, others = edges.source, edges.target, edges.amount[:-1]
        is_new = count_where(self.rows, lambda at: (source[at] == name) | (target[at] == name)) == 1
        if not (is_new and edges.amount[-1]):
            return
        total = sum(np.nansum(others[rows]) for rows in stretches(len(others)))
        if isclose(edges.amount[-1], total):
            problem = "this row's amount is the sum of all the others. Remove it if it is a total."
            raise self._table.error_at(self._last_line, problem)

    def _settled_mapping(self) -> Mapping:
        mapping = self._mapping
        settled: dict[str, object] = {
            "decimal": self._reader.amounts.decimal or mapping.decimal,
            "date_order": self._reader.times.order or mapping.date_order,
        }
        if mapping.direction and self._roles["source"]:  # it holds for files with this column
            settled["source"] = self._table.option(*self._roles["source"])
        return mapping.model_copy(update=settled)

    def _describe(self, unit: TimeUnit | None, label_values: dict[str, str] | None) -> EdgesRead:
        columns, tally = self._columns, self._reader.tally
        self._table.tally = tally
        is_id_ignored = self._roles["transfer_id"] != columns.roles["transfer_id"]
        read = self._table.describe(self._roles, columns.ignored)
        return EdgesRead(
            **vars(replace(read, blank_rows=read.blank_rows + tally.empty_rows)),
            attributes=self._table.labels(columns.attributes),
            direction=columns.statement.way,
            failed_rows=tally.failed_rows,
            filtered_rows=tally.filtered_rows,
            negative_amounts=tally.negative_amounts,
            blank_counts=tally.blank_counts,
            decimal=self._reader.amounts.decimal,
            date_order=self._reader.times.order,
            time_unit=unit,
            currencies=self._reader.amounts.currencies,
            label_values=label_values,
            transfer_id_ignored=is_id_ignored,
        )


def _count_blanks(column: Floats) -> int:
    return count_where(len(column), lambda rows: np.isnan(column[rows]))
