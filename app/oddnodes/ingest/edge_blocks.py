"""One block of an edge list to arrays, which any process can do."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Protocol

import numpy as np
import polars as pl

from oddnodes import machine
from oddnodes.core.graph.tables import as_transfer_ids
from oddnodes.core.graph.transfers import NO_NODE, Category, TransferIds
from oddnodes.core.types import Array, Floats, Nodes
from oddnodes.errors import InvalidInputError
from oddnodes.ingest.columns.roles import EdgeColumns
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.source import Source
from oddnodes.ingest.table import LINE, Blocks, Table
from oddnodes.ingest.tally import Tally
from oddnodes.ingest.values.amounts import AmountReader
from oddnodes.ingest.values.categories import coded
from oddnodes.ingest.values.ends import EndReader, Ends
from oddnodes.ingest.values.filters import RowFilter
from oddnodes.ingest.values.ids import NULL_WORDS, id_cells
from oddnodes.ingest.values.labels import CodedLabels, coded_labels
from oddnodes.ingest.values.times import TimeReader

_NO_ID = (*NULL_WORDS, "NA", "N/A", "n/a", "null", "None", "nan", "-", "NOTPROVIDED")


class Numbers(Protocol):
    def add(self, source: Source, ids: pl.Series) -> Nodes:
        """Each id's number, counting from 0 in the order met."""


@dataclass(frozen=True, eq=False)
class EdgeBlock:
    """A column that the file lacks is None. Times and flags get their meaning only at the end."""

    source: Nodes
    target: Nodes
    amount: Floats | None
    is_credit: Array | None
    count: Floats | None
    time: Floats | None
    flags: CodedLabels | None
    ids: TransferIds | None
    attributes: list[Category]
    last_line: int


class BlockReader:
    def __init__(self, table: Table, columns: EdgeColumns, mapping: Mapping) -> None:
        self.table, self.columns, self.mapping, self.tally = table, columns, mapping, Tally()
        self.roles = roles = dict(columns.roles)
        self.filter = RowFilter(table, columns, mapping, self.tally)
        self._ends = EndReader(table, columns, mapping, self.tally)
        self.amounts = AmountReader(table, columns, mapping, self.tally)
        way_out = "Correct it, or set `time` to another column or to none."
        is_default = mapping.is_inherited("date_order")
        self.times = TimeReader(
            table, roles["time"], way_out, mapping.date_order, is_default, *roles["time_zone"]
        )

    def learned(self) -> object:
        """All that the blocks so far have settled, and that bears on how the next is read."""
        readers = self.filter, self._ends, self.amounts, self.times
        return deepcopy([self.roles, *(reader.learned for reader in readers)])

    def read(self, blocks: Blocks, numbering: Numbers) -> Iterator[EdgeBlock]:
        """With a core to spare, a block's ends are numbered while the next is being parsed."""
        kept = map(self.filter.keep, self.table.data_in(blocks, self.tally))
        all_ends = (ends for ends in map(self._ends.read, kept) if len(ends.block))
        if machine.cores() == 1:
            yield from (self._block(ends, self._numbers(ends, numbering)) for ends in all_ends)
            return
        with ThreadPoolExecutor(1) as thread:
            started = ((ends, thread.submit(self._numbers, ends, numbering)) for ends in all_ends)
            for (ends, numbers), _ in pairwise(chain(started, [None])):  # type: ignore[misc]
                yield self._block(ends, numbers.result())

    def _numbers(self, ends: Ends, numbering: Numbers) -> list[Nodes]:
        both = []
        for ids in (ends.source, ends.target):
            numbers = numbering.add(self.table.source, ids.drop_nulls())
            if ids.has_nulls():
                numbers, known = np.full(len(ids), NO_NODE, np.int32), numbers
                numbers[ids.is_not_null().to_numpy()] = known
            both.append(numbers)
        return both

    def _block(self, ends: Ends, numbers: list[Nodes]) -> EdgeBlock:
        block, roles = ends.block, self.roles
        amounts, is_credit = self.amounts.amounts(block)
        return EdgeBlock(
            numbers[0],
            numbers[1],
            amounts if self.amounts.columns else None,
            is_credit,
            self.amounts.counts(block) if roles["count"] else None,
            self.times.read(block) if roles["time"] else None,
            coded_labels(self.table, roles["edge_label"][0], block)
            if roles["edge_label"]
            else None,
            self._ids(block) if roles["transfer_id"] else None,
            [coded(block.to_series(column)) for column in self.columns.attributes],
            block[LINE][-1],
        )

    def _ids(self, block: pl.DataFrame) -> TransferIds | None:
        try:
            return as_transfer_ids(id_cells(self.table, block, self.roles["transfer_id"], _NO_ID))
        except InvalidInputError:
            if self.mapping.transfer_id:
                raise
            self.roles["transfer_id"] = []  # spoilt, but nobody asked for them
            return None
