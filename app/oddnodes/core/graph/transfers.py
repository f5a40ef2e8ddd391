"""Transfers as they were uploaded. A graph's sorted arrays are an index derived from them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter

import numpy as np

from oddnodes.core.partitions.stretches import add_up, stretches
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Array, Floats, Nodes, Offsets

NO_NODE = -1  # the blank end of a cash deposit, a fee and the like
NO_VALUE = -1
MADE_ID_PREFIX = "row-"

_MADE_ID = re.compile(f"{MADE_ID_PREFIX}([1-9][0-9]{{0,17}})")
_NUMBER_BITS = np.uint64(2**31 - 1)


@dataclass(frozen=True, eq=False)
class Category:
    """A text column of transfers or of accounts."""

    name: str
    values: list[str]
    codes: Nodes  # each row's place in `values`, or NO_VALUE

    def __getitem__(self, row: int) -> str | None:
        return None if self.codes[row] == NO_VALUE else self.values[self.codes[row]]

    def as_feature(self) -> Floats:
        return np.where(self.codes == NO_VALUE, np.nan, self.codes)

    @classmethod
    def of(cls, name: str, cells: Sequence[str | None]) -> "Category":
        values = sorted({cell for cell in cells if cell is not None})
        place: dict[str | None, int] = {value: code for code, value in enumerate(values)}
        return cls(name, values, np.array([place.get(cell, NO_VALUE) for cell in cells], np.int32))

    @classmethod
    def laid_over(cls, size: int, pieces: Sequence[tuple[Nodes | slice, "Category"]]) -> "Category":
        """Each piece written to its rows in turn. The values are those left in use, sorted."""
        every = cls.of("", [value for _, piece in pieces for value in piece.values])
        codes, first = np.full(size, NO_VALUE, np.int32), 0
        for rows, piece in pieces:
            codes[rows] = renumbered(piece.codes, every.codes[first : first + len(piece.values)])
            first += len(piece.values)
        used = np.zeros(len(every.values) + 1, bool)
        used[codes] = True
        values = [value for value, is_used in zip(every.values, used, strict=False) if is_used]
        return cls(pieces[0][1].name, values, renumbered(codes, np.cumsum(used[:-1]) - 1))


def renumbered(numbers: Nodes, places: Array, workspace: Workspace = HERE) -> Nodes:
    """`places[numbers]`, where -1 stays -1."""
    table = np.append(places, -1).astype(np.int32)
    return workspace.computed(len(numbers), lambda rows: table[numbers[rows]])


@dataclass(frozen=True, eq=False)
class TransferIds:
    """The file's own ids, or else `row-1`, `row-2` and so on, which a `base` hands down."""

    text: Array = field(default_factory=lambda: np.empty(0, np.uint8))  # UTF-8, end to end
    # Empty where no file gave ids. An id of no length is a made one.
    start: Offsets = field(default_factory=lambda: np.empty(0, np.int64))
    # The number in each made id, rising. Empty where it is the transfer's number plus one.
    serial: Offsets = field(default_factory=lambda: np.empty(0, np.int64))

    def __getitem__(self, transfer: int) -> str:
        if len(self.start) and self.start[transfer] < self.start[transfer + 1]:
            return self.text[self.start[transfer] : self.start[transfer + 1]].tobytes().decode()
        return f"{MADE_ID_PREFIX}{self.serial[transfer] if len(self.serial) else transfer + 1}"

    def take(self, transfers: Array) -> list[str]:
        return [self[transfer] for transfer in transfers.tolist()]

    def within(self, rows: slice) -> "TransferIds":
        start = self.start[rows.start : rows.stop + 1]
        if not len(start):
            return TransferIds(serial=self.serial[rows])
        return TransferIds(self.text[start[0] : start[-1]], start - start[0], self.serial[rows])

    def own(self, wanted: Array, workspace: Workspace) -> "TransferIds":
        """The file's own ids of the transfers where the mask is true."""
        if not len(self.start):
            return TransferIds()

        def lengths(rows: slice) -> Array:
            return np.diff(self.start[rows.start : rows.stop + 1])

        def texts(rows: slice) -> Array:
            return self.within(rows).text[np.repeat(wanted[rows], lengths(rows))]

        def chosen_lengths(rows: slice) -> Array:
            return np.append(np.zeros(int(rows.start == 0), np.int64), lengths(rows)[wanted[rows]])

        start = workspace.computed(len(wanted), chosen_lengths)
        return TransferIds(workspace.computed(len(wanted), texts), add_up(start))

    def candidates(self, wanted: Sequence[str]) -> list[list[int]]:
        """For each id, the few transfers that may have it: first by own id, then by made one."""
        found: list[list[int]] = [[] for _ in wanted]
        if len(self.text):
            import polars as pl

            usable = [name.encode(errors="replace").decode() for name in wanted]
            keys = pl.Series(usable, dtype=pl.String).hash().to_numpy() & ~_NUMBER_BITS
            low = np.searchsorted(self._by_hash, keys)
            high = np.searchsorted(self._by_hash, keys | _NUMBER_BITS, "right")
            for row in np.flatnonzero(low < high):
                found[row] += (self._by_hash[low[row] : high[row]] & _NUMBER_BITS).tolist()
        for numbers, name in zip(found, wanted, strict=True):
            if made := _MADE_ID.fullmatch(name):
                serial = int(made[1])
                place = self.serial.searchsorted(serial) if len(self.serial) else serial - 1
                numbers.append(int(place))
        return found

    @cached_property
    def _by_hash(self) -> Array:
        """Sorted words: the top of an id's hash, and its transfer's number."""
        from oddnodes.core.graph.tables import own_ids

        packed = own_ids(self).hash().to_numpy() & ~_NUMBER_BITS
        packed |= np.arange(len(packed), dtype=np.uint64)
        packed.sort()
        return packed


@dataclass(frozen=True, eq=False)
class Transfers:
    """Columns in order of arrival: part, then row. A transfer's number is its place here.

    A column that the files lack is empty.
    """

    source: Nodes  # or NO_NODE
    target: Nodes  # or NO_NODE
    amount: Floats  # signed; NaN for a blank
    time: Floats  # NaN for a blank
    count: Floats  # the transfers that a row stands for
    flag: Array = field(default_factory=lambda: np.empty(0, np.int8))  # 1, 0 or UNLABELLED
    attributes: tuple[Category, ...] = ()
    ids: TransferIds = field(default_factory=TransferIds)
    # When a flag that came later, such as a decision's, became known. NaN for any other.
    flag_time: Floats = field(default_factory=lambda: np.empty(0))

    def __len__(self) -> int:
        return len(self.source)

    def time_order(self) -> Nodes:
        """Transfer numbers by time, then by arrival. Those without a time come last."""
        if not len(self.time):
            return np.arange(len(self), dtype=np.int32)
        return np.argsort(self.time, kind="stable").astype(np.int32)

    def find(self, ids: Sequence[str]) -> Nodes:
        """The number of the transfer with each id, or -1."""
        found = (
            next((n for n in numbers if n < len(self) and self.ids[n] == name), -1)
            for name, numbers in zip(ids, self.ids.candidates(ids), strict=True)
        )
        return np.fromiter(found, np.int32, len(ids))

    def counts(self) -> Floats:
        return self.count if len(self.count) else np.ones(len(self))

    def amounts(self) -> Floats:
        """Without amounts, each transfer weighs 1."""
        return self.amount if len(self.amount) else self.counts()

    def has_weights(self) -> bool:
        """Whether any amount says more than its row's count."""
        return not all(np.array_equal(each.amounts(), each.counts()) for each in self.pieces())

    def flags_known_at(self, delay: float, numbers: Array | slice = slice(None)) -> Floats:
        """A flag without a date of its own is known `delay` after its transfer."""
        known_at = self.time[numbers] + delay
        if not len(self.flag_time):
            return known_at
        return np.where(np.isnan(dated := self.flag_time[numbers]), known_at, dated)

    def pieces(self) -> Iterator["Transfers"]:
        """Views of one stretch after the other. Joined, they have the ids that they have here."""
        for rows in stretches(len(self)):
            yield self._changed(itemgetter(rows), self.ids.within(rows))

    def select(self, wanted: Array, workspace: Workspace = HERE) -> "Transfers":
        """The transfers where the mask is true, under the ids that they have here."""
        serial = self.ids.serial
        serial = serial if len(serial) else workspace.numbers(1, len(self) + 1, np.int64)
        ids = replace(self.ids.own(wanted, workspace), serial=workspace.chosen(serial, wanted))
        return self._changed(
            lambda column: workspace.chosen(column, wanted) if len(column) else column, ids
        )

    def renumbered(self, places: Nodes, workspace: Workspace = HERE) -> "Transfers":
        """With each end's number replaced by its entry in `places`."""
        source, target = (renumbered(end, places, workspace) for end in (self.source, self.target))
        return replace(self, source=source, target=target)

    def _changed(self, change: Callable[[Array], Array], ids: TransferIds) -> "Transfers":
        source, target, flag = change(self.source), change(self.target), change(self.flag)
        amount, time, count = map(change, (self.amount, self.time, self.count))
        attributes = tuple(replace(each, codes=change(each.codes)) for each in self.attributes)
        return Transfers(
            source, target, amount, time, count, flag, attributes, ids, change(self.flag_time)
        )
