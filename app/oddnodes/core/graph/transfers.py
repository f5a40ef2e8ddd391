"""Transfers as they were uploaded. A graph's sorted arrays are an index derived from them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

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


def renumbered(numbers: Nodes, places: Array) -> Nodes:
    """`places[numbers]`, where -1 stays -1."""
    return np.append(places, -1).astype(np.int32)[numbers]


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

    def flags_known_at(self, delay: float, numbers: Array | slice = slice(None)) -> Floats:
        """A flag without a date of its own is known `delay` after its transfer."""
        known_at = self.time[numbers] + delay
        if not len(self.flag_time):
            return known_at
        return np.where(np.isnan(dated := self.flag_time[numbers]), known_at, dated)

    def select(self, wanted: Array) -> "Transfers":
        """The transfers where the mask is true, under the ids that they have here."""

        def chosen(column: Array) -> Array:
            return column[wanted] if len(column) else column

        text, start, serial = self.ids.text, self.ids.start, self.ids.serial
        if len(start):
            lengths = np.diff(start)
            text, start = text[np.repeat(wanted, lengths)], np.append(0, np.cumsum(lengths[wanted]))
        columns: list[Array] = [self.amount, self.time, self.count, self.flag]
        amount, time, count, flag = map(chosen, columns)
        source, target = self.source[wanted], self.target[wanted]
        attributes = tuple(replace(each, codes=each.codes[wanted]) for each in self.attributes)
        ids = TransferIds(text, start, serial[wanted] if len(serial) else wanted.nonzero()[0] + 1)
        flag_time = chosen(self.flag_time)
        return Transfers(source, target, amount, time, count, flag, attributes, ids, flag_time)

    def renumbered(self, places: Nodes) -> "Transfers":
        """With each end's number replaced by its entry in `places`."""
        source, target = renumbered(self.source, places), renumbered(self.target, places)
        return replace(self, source=source, target=target)


def join_transfers(parts: Sequence[Transfers]) -> Transfers:
    """One part after the other. Where a part lacks a column, it has blanks."""
    parts = [part for part in parts if len(part)] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    first = np.cumsum([0, *map(len, parts)])
    rows = [slice(*ends) for ends in pairwise(first)]

    def joined(columns: list[Array], blank: Callable[[int], Array | float]) -> Array:
        if not any(map(len, columns)):
            return columns[0]
        whole = np.empty(first[-1], columns[0].dtype)
        for place, column in enumerate(columns):
            whole[rows[place]] = column if len(column) else blank(place)
        return whole

    pieces: dict[str, list[tuple[Nodes | slice, Category]]] = {}
    for part, span in zip(parts, rows, strict=True):
        for attribute in part.attributes:
            pieces.setdefault(attribute.name, []).append((span, attribute))
    lengths = joined([np.diff(part.ids.start) for part in parts], lambda _: 0)
    return Transfers(
        np.concatenate([part.source for part in parts]),
        np.concatenate([part.target for part in parts]),
        joined([part.amount for part in parts], lambda place: parts[place].counts()),
        joined([part.time for part in parts], lambda _: np.nan),
        joined([part.count for part in parts], lambda _: 1),
        joined([part.flag for part in parts], lambda _: NO_VALUE),
        tuple(Category.laid_over(first[-1], each) for each in pieces.values()),
        TransferIds(
            np.concatenate([part.ids.text for part in parts]),
            np.append(0, np.cumsum(lengths)) if len(lengths) else lengths,
            joined(
                [part.ids.serial for part in parts],
                lambda place: np.arange(first[place], first[place + 1]) + 1,
            ),
        ),
        joined([part.flag_time for part in parts], lambda _: np.nan),
    )
