"""Ids to node numbers, holding each distinct id only once."""

import numpy as np
import polars as pl

from app.core.compiled import kernel
from app.core.ids import END_OF_ID, NodeIds
from app.core.types import Array, Nodes
from app.ingest.source import Source
from app.ingest.table import Table, as_text

_ROUNDED_BY_SPREADSHEET = r"^[0-9][.,][0-9]+E\+[0-9]{2}$"
_EMPTY = -1


class Numbering:
    """Numbers ids in the order met; `finish` then gives their sorted places.

    This is a few times faster than Polars' categoricals or joins on millions of distinct ids.
    """

    def __init__(self) -> None:
        self.ids = pl.Series(dtype=pl.String)
        self._slots = np.full(1024, _EMPTY, np.int64)  # a hash in the high half, a number below

    def add(self, source: Source, ids: pl.Series) -> Nodes:
        numbers = self._number(ids.rechunk(), seed=0)
        source.check("max_nodes", len(self.ids), "nodes, with those of the other files")
        return numbers

    def add_column(
        self, table: Table, block: pl.DataFrame, columns: list[int], ids: pl.Series
    ) -> Nodes:
        known = len(self.ids)
        numbers = self.add(table.source, ids)
        new = self.ids.slice(known)
        for pattern, problem in (
            (r"\x00", "holds a NUL character, which no id may."),
            (
                _ROUNDED_BY_SPREADSHEET,
                "is a long number that a spreadsheet has rounded, so that accounts would merge. "
                "Export the column again as text.",
            ),
        ):
            if new.str.contains(pattern).any():
                table.refuse(block, columns[-1], ids.str.contains(pattern), problem)
        return numbers

    def finish(self) -> tuple[NodeIds, Nodes]:
        """The sorted ids, and each number's place among them."""
        ids = self.ids
        if ids.str.len_bytes().sum() != ids.str.len_chars().sum():
            # An accent may be its own character or not; both spell one id, kept as first typed.
            spellings = ids.to_frame("id").with_columns(usual=pl.col("id").str.normalize("NFC"))
            ids = spellings.select(pl.col("id").first().over("usual")).to_series()
        order = ids.arg_sort()
        ids = ids.gather(order)
        is_new = ids.ne_missing(ids.shift())
        places = np.empty(len(ids), np.int32)
        places[order.to_numpy()] = is_new.cum_sum().to_numpy() - 1
        text = (ids.filter(is_new) + END_OF_ID).str.join("").cast(pl.Binary)[0]
        return NodeIds.from_text(text), places

    def _number(self, ids: pl.Series, seed: int) -> Nodes:
        hashes = (ids.hash(seed).to_numpy() >> 33).view(np.int64)
        numbers, first_rows = np.empty(len(ids), np.int32), np.empty(len(ids), np.int32)
        known = count = len(self.ids)
        row = 0
        while row < len(ids):
            if 2 * count >= len(self._slots):
                slots = np.full(4 * len(self._slots), _EMPTY, np.int64)
                _move(self._slots, slots)
                self._slots = slots
            row, count = _look_up(hashes, row, self._slots, count, known, numbers, first_rows)
        if count > known:
            # Adding "" copies the text, so that the block's can be freed.
            self.ids = pl.concat(
                [self.ids, ids.gather(first_rows[: count - known]) + ""], rechunk=True
            )
        # An id whose hash belongs to another id tries again with the next seed.
        collided = self.ids.gather(numbers) != ids
        if collided.any():
            numbers[collided.to_numpy()] = self._number(ids.filter(collided), seed + 1)
        return numbers


def id_cells(table: Table, block: pl.DataFrame, columns: list[int]) -> pl.Series:
    """The ids in one column, or in several joined by colons."""
    parts = [as_text(block.to_series(column)) for column in columns]
    for column, part in zip(columns, parts, strict=True):
        if part.has_nulls():
            problem = "should be an id. Fill it in, or remove the row if it is a total or a note."
            table.refuse(block, column, part.is_null(), problem)
    if len(parts) == 1:
        return parts[0]
    # Escapes keep ("a:b", "c") and ("a", "b:c") apart.
    escaped = (part.str.replace_many(["\\", ":"], ["\\\\", "\\:"]) for part in parts)
    return pl.select(pl.concat_str(escaped, separator=":")).to_series()


@kernel
def _look_up(
    hashes: Array, row: int, slots: Array, count: int, known: int, numbers: Nodes, first_rows: Nodes
) -> tuple[int, int]:
    """Number the hashes from `row` on, until they end or the slots are half full."""
    mask = len(slots) - 1
    while row < len(hashes) and 2 * count < len(slots):
        slot = hashes[row] & mask
        while slots[slot] != _EMPTY and slots[slot] >> 32 != hashes[row]:
            slot = (slot + 1) & mask
        if slots[slot] == _EMPTY:
            slots[slot] = hashes[row] << 32 | count
            first_rows[count - known] = row
            count += 1
        numbers[row] = slots[slot] & 0xFFFFFFFF
        row += 1
    return row, count


@kernel
def _move(old: Array, slots: Array) -> None:
    mask = len(slots) - 1
    for entry in old:
        if entry != _EMPTY:
            slot = (entry >> 32) & mask
            while slots[slot] != _EMPTY:
                slot = (slot + 1) & mask
            slots[slot] = entry
