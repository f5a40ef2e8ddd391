"""Ids to node numbers, holding each distinct id only once."""

import numpy as np
import polars as pl

from oddnodes.core.compiled import kernel
from oddnodes.core.graph.ids import END_OF_ID, NodeIds
from oddnodes.core.types import Array, Nodes, Offsets
from oddnodes.ingest.growing import with_room
from oddnodes.ingest.source import Source
from oddnodes.ingest.table import Table
from oddnodes.ingest.values.ids import required_ids

_EMPTY = -1
_NUMBER_BITS = 0xFFFFFFFF
_LOOK_AHEAD = 64


class Numbering:
    """Numbers ids in the order met; `finish` then gives their sorted places.

    This is a few times faster than Polars' categoricals or joins on millions of distinct ids.
    """

    def __init__(self) -> None:
        self.count = 0
        self._text = np.empty(0, np.uint8)  # laid out as in NodeIds
        self._start = np.zeros(1, np.int64)
        self._slots = np.full(1, _EMPTY, np.int64)  # a hash in the high half, a number below

    def add(self, source: Source, ids: pl.Series) -> Nodes:
        return self._number(source, ids, _joined(ids))

    def add_columns(self, table: Table, block: pl.DataFrame, columns: list[int]) -> Nodes:
        return self.add(table.source, required_ids(table, block, columns))

    def ids(self) -> pl.Series:
        """The ids so far, by number."""
        text = pl.Series([self._text[: self._size].tobytes()]).cast(pl.String)
        return text.str.split(END_OF_ID).explode().head(self.count)

    def finish(self) -> tuple[NodeIds, Nodes]:
        """The sorted ids, and each number's place among them."""
        ids = self.ids()
        if self._text[: self._size].max(initial=0) > 127:
            # An accent may be its own character or not; both spell one id.
            usual = pl.col("id").str.normalize("NFC")
            spellings = ids.to_frame("id").select(pl.col("id").max().over(usual))
            ids = spellings.to_series()
        del self._text, self._start, self._slots
        order = ids.arg_sort()
        ids = ids.gather(order)
        is_new = ids.ne_missing(ids.shift())
        places = np.empty(len(ids), np.int32)
        places[order.to_numpy()] = is_new.cum_sum().to_numpy() - 1
        return NodeIds.from_text(_joined(ids.filter(is_new))), places

    def _number(self, source: Source, ids: pl.Series, joined: bytes) -> Nodes:
        text = np.frombuffer(joined, np.uint8)
        ends = np.flatnonzero(text == 0)
        if len(ends) != len(ids):
            raise source.error("an id holds a NUL character.")
        most = self.count + len(ids)
        self._text = with_room(self._text, self._size, self._size + len(text))
        self._start = with_room(self._start, self.count + 1, most + 1)
        if 2 * most > len(self._slots):
            old, self._slots = self._slots, np.full(2 << most.bit_length(), _EMPTY, np.int64)
            _move(old, self._slots)
        hashes = (ids.hash().to_numpy() >> 33).view(np.int64)
        numbers = np.empty(len(ids), np.int32)
        self.count = _look_up(
            text, ends, hashes, self._slots, self._text, self._start, self.count, numbers
        )
        source.check("max_nodes", self.count, "nodes, with those of the other files")
        return numbers

    @property
    def _size(self) -> int:
        return int(self._start[self.count])


def _joined(ids: pl.Series) -> bytes:
    return ids.str.join(END_OF_ID).cast(pl.Binary)[0] + END_OF_ID.encode() if len(ids) else b""


@kernel
def _look_up(
    text: Array,
    ends: Offsets,
    hashes: Array,
    slots: Array,
    known: Array,
    start: Offsets,
    count: int,
    numbers: Nodes,
) -> int:
    """Number each id in the text, adding new ones to `known`. Returns the new count."""
    mask = len(slots) - 1
    first = 0
    for row in range(len(ends)):
        if row % _LOOK_AHEAD == 0:
            # Reading ahead in short loops lets cache misses overlap. The values are overwritten.
            rows = range(row, min(row + _LOOK_AHEAD, len(ends)))
            for ahead in rows:
                numbers[ahead] = max(slots[hashes[ahead] & mask], 0) & _NUMBER_BITS
            for ahead in rows:
                numbers[ahead] = known[start[numbers[ahead]]]
        size = ends[row] + 1 - first
        slot = hashes[row] & mask
        while slots[slot] != _EMPTY:
            if slots[slot] >> 32 == hashes[row]:
                number = slots[slot] & _NUMBER_BITS
                if start[number + 1] - start[number] == size:
                    difference = 0
                    for place in range(size):
                        # Unsigned places spare the test for a negative index.
                        theirs = known[np.uint64(start[number] + place)]
                        difference |= theirs ^ text[np.uint64(first + place)]
                    if not difference:
                        break
            slot = (slot + 1) & mask
        if slots[slot] == _EMPTY:
            slots[slot] = hashes[row] << 32 | count
            for place in range(size):
                known[start[count] + place] = text[first + place]
            start[count + 1] = start[count] + size
            count += 1
        numbers[row] = slots[slot] & _NUMBER_BITS
        first += size
    return count


@kernel
def _move(old: Array, slots: Array) -> None:
    mask = len(slots) - 1
    for entry in old:
        if entry != _EMPTY:
            slot = (entry >> 32) & mask
            while slots[slot] != _EMPTY:
                slot = (slot + 1) & mask
            slots[slot] = entry
