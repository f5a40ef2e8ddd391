"""Ids to node numbers, holding each distinct id only once."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from oddnodes.core.compiled import kernel
from oddnodes.core.graph.ids import END_OF_ID, NodeIds, fold
from oddnodes.core.graph.joining import find_ids, select_ids
from oddnodes.core.graph.parts import Parts
from oddnodes.core.graph.transfers import renumbered
from oddnodes.core.partitions.growing import with_room
from oddnodes.core.partitions.stretches import stretches
from oddnodes.core.types import Array, Nodes, Offsets
from oddnodes.ingest.source import Source
from oddnodes.ingest.table import Table
from oddnodes.ingest.values.ids import required_ids

_EMPTY = -1
_NUMBER_BITS = 0xFFFFFFFF
_LOOK_AHEAD = 64


@dataclass(frozen=True, eq=False)
class Numbered:
    """The accounts of an upload, in the numbers of a graph's parts."""

    base: Parts
    new: NodeIds  # those that the base lacks, which come after its own
    places: Nodes  # for each number of the Numbering, the account's number

    def __len__(self) -> int:
        return self.base.node_count + len(self.new)

    def take(self, accounts: Array) -> list[str]:
        ids, places = self.base.sorted_ids
        return [
            ids[places[account]] if account < len(ids) else self.new[account - len(ids)]
            for account in accounts.tolist()
        ]


class Numbering:
    """Numbers spellings in the order met; `finish` then gives their accounts.

    This is a few times faster than Polars' categoricals or joins on millions of distinct ids.
    """

    def __init__(self, base: Parts | None = None) -> None:
        self.count = 0
        self._base = base or Parts()
        self._listed = pl.Series(dtype=pl.String)
        self._text = np.empty(0, np.uint8)  # laid out as in NodeIds
        self._start = np.zeros(1, np.int64)
        self._slots = np.full(1, _EMPTY, np.int64)  # a hash in the high half, a number below

    def add(self, source: Source, ids: pl.Series) -> Nodes:
        return self._number(source, ids, _joined(ids))

    def add_columns(self, table: Table, block: pl.DataFrame, columns: list[int]) -> Nodes:
        return self.add(table.source, required_ids(table, block, columns))

    def count_known(self, ids: list[str]) -> int:
        """How many of these are accounts of the base, or of the files read so far."""
        met, in_base = self.spellings(), self._base.sorted_ids[0]
        asked = pl.Series([*ids, *map(fold, ids)], dtype=pl.String)
        found = set(map(fold, met.filter(met.is_in(asked.implode()))))
        return sum(fold(name) in found or in_base.find(name) >= 0 for name in ids)

    def finish(self, *ends: Nodes) -> Numbered:
        """A new account takes the spelling that comes first, row by row, in the columns `ends`."""
        ids = self.spellings()
        del self._text, self._start, self._slots, self._listed
        order = ids.arg_sort().to_numpy()
        ids = ids.gather(order)
        spelled = NodeIds.from_text(_joined(ids))
        base_ids, base_places = self._base.sorted_ids
        base_accounts = np.empty_like(base_places)
        base_accounts[base_places] = np.arange(len(base_places))
        accounts = renumbered(find_ids(base_ids, spelled), base_accounts)
        first = _first_spellings(ids, spelled, order, ends)
        is_new = (accounts < 0) & (first == np.arange(len(first)))
        places = np.empty(len(ids), np.int32)
        places[order] = np.where(accounts < 0, len(base_ids) + is_new.cumsum()[first] - 1, accounts)
        return Numbered(self._base, select_ids(spelled, is_new), places)

    def spellings(self) -> pl.Series:
        """Those so far, by number."""
        if len(self._listed) != self.count:
            text = pl.Series([self._text[: self._size].tobytes()]).cast(pl.String)
            self._listed = text.str.split(END_OF_ID).explode().head(self.count)
        return self._listed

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


def _first_spellings(
    ids: pl.Series, spelled: NodeIds, numbers: Array, ends: tuple[Nodes, ...]
) -> Array:
    """For each of the sorted spellings, the place of the first one that has its folded form."""
    first = np.arange(len(ids))
    if not len(variants := spelled.may_fold()):
        return first
    folded = ids.clone().scatter(variants, list(map(fold, ids.gather(variants))))
    shared = np.flatnonzero(folded.is_duplicated().to_numpy())
    if not len(shared):
        return first
    rows = len(ends[0]) if ends else 0
    met_at = np.arange(len(ids) + 1) + rows * len(ends)  # the last place takes blank ends
    for stretch in reversed(stretches(rows)) if ends else ():
        cells = np.column_stack([end[stretch] for end in ends]).ravel()
        met_at[cells[::-1]] = stretch.start * len(ends) + np.arange(len(cells))[::-1]
    shared = shared[np.argsort(met_at[numbers[shared]])]
    groups = pl.DataFrame({"place": shared, "folded": folded.gather(shared)})
    first[shared] = groups.select(pl.col("place").first().over("folded")).to_series()
    return first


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
