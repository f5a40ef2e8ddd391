"""Columns of transfers that are put together piece by piece, in memory or on disk."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from oddnodes.core.graph.transfers import NO_VALUE, Category, TransferIds, Transfers, renumbered
from oddnodes.core.partitions.growing import Growing
from oddnodes.core.partitions.stretches import add_up, count_each, stretches
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Array


def join_transfers(parts: Sequence[Transfers], workspace: Workspace = HERE) -> Transfers:
    """One part after the other. Where a part lacks a column, it has blanks."""
    parts = [part for part in parts if len(part)] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    pieces = (piece for part in parts for piece in part.pieces())
    return collect_transfers(pieces, sum(map(len, parts)), workspace)


def collect_transfers(
    pieces: Iterable[Transfers], expected_rows: int, workspace: Workspace
) -> Transfers:
    """`join_transfers`, holding one piece at a time."""

    def column(dtype: type) -> _Column:
        return _Column(workspace.growing(expected_rows, dtype))

    source, target, flag, serial = map(column, (np.int32, np.int32, np.int8, np.int64))
    amount, time, count, flag_time = (column(np.float64) for _ in range(4))
    ids, size = GrowingIds(expected_rows, workspace), 0
    attributes: dict[str, GrowingCategory] = {}
    for piece in filter(len, pieces):
        source.put(size, piece.source)
        target.put(size, piece.target)
        amount.put(size, piece.amount)
        time.put(size, piece.time)
        count.put(size, piece.count)
        flag.put(size, piece.flag)
        flag_time.put(size, piece.flag_time)
        serial.put(size, piece.ids.serial)
        ids.put(size, piece.ids)
        for each in piece.attributes:
            if each.name not in attributes:
                attributes[each.name] = GrowingCategory(each.name, expected_rows, workspace)
            attributes[each.name].put(size, each)
        size += len(piece)
    counts, own_ids = count.take(size, lambda _: 1), ids.take(size)
    serials = serial.take(size, lambda rows: np.arange(rows.start, rows.stop) + 1)
    return Transfers(
        source.take(size),
        target.take(size),
        amount.take(size, lambda rows: counts[rows] if len(counts) else 1),
        time.take(size, lambda _: np.nan),
        counts,
        flag.take(size, lambda _: NO_VALUE),
        tuple(each.take(size) for each in attributes.values()),
        TransferIds(own_ids.text, own_ids.start, serials),
        flag_time.take(size, lambda _: np.nan),
    )


class GrowingCategory:
    """Rows that nothing is put in are blank. The values are those in use, sorted."""

    def __init__(self, name: str, expected_rows: int = 0, workspace: Workspace = HERE) -> None:
        self._name, self._codes = name, _Column(workspace.growing(expected_rows, np.int32))
        self._code_of: dict[str, int] = {}  # in the order met

    def put(self, first: int, piece: Category) -> None:
        places = np.full(len(piece.values), NO_VALUE)
        for code in np.flatnonzero(count_each(piece.codes, len(places))[:-1]).tolist():
            places[code] = self._code_of.setdefault(piece.values[code], len(self._code_of))
        self._codes.put(first, renumbered(piece.codes, places))

    def take(self, size: int) -> Category:
        values = sorted(self._code_of)
        places = np.argsort([self._code_of[value] for value in values])
        codes = self._codes.take(size, lambda _: NO_VALUE)
        for rows in stretches(size):
            codes[rows] = renumbered(codes[rows], places)
        return Category(self._name, values, codes)


class GrowingIds:
    """Rows that nothing is put in get made ids."""

    def __init__(self, expected_rows: int, workspace: Workspace) -> None:
        self._text = workspace.growing(expected_rows, np.uint8)
        self._lengths = _Column(workspace.growing(expected_rows, np.int64))

    def put(self, first: int, piece: TransferIds) -> None:
        self._text.extend(piece.text)
        self._lengths.put(first + 1, np.diff(piece.start))

    def take(self, size: int) -> TransferIds:
        start = self._lengths.take(size + 1)
        return TransferIds(self._text.take(), add_up(start))


class _Column:
    """One that some pieces may lack."""

    def __init__(self, values: Growing) -> None:
        self._values, self._size = values, 0
        self._gaps: list[slice] = []

    def put(self, first: int, values: Array) -> None:
        if len(values):
            self._skip_to(first)
            self._values.extend(values)
            self._size += len(values)

    def take(self, size: int, blank: Callable[[slice], Array | float] = lambda _: 0) -> Array:
        """Empty if every piece lacked it."""
        if self._size:
            self._skip_to(size)
        column = self._values.take()
        for gap in self._gaps:
            column[gap] = blank(gap)
        return column

    def _skip_to(self, row: int) -> None:
        first = self._size
        for rows in stretches(row - first) if first < row else ():
            self._values.extend(np.zeros(rows.stop - rows.start, np.int8))
            self._gaps.append(slice(first + rows.start, first + rows.stop))
            self._size = first + rows.stop
