"""Transfers as they were uploaded. A graph's sorted arrays are an index derived from them."""

from dataclasses import dataclass, field

import numpy as np

from oddnodes.core.types import Array, Floats, Nodes, Offsets

NO_NODE = -1  # the blank end of a cash deposit, a fee and the like
NO_VALUE = -1
MADE_ID_PREFIX = "row-"


@dataclass(frozen=True, eq=False)
class Category:
    """A text column of transfers or of accounts."""

    name: str
    values: list[str]
    codes: Nodes  # each row's place in `values`, or NO_VALUE


@dataclass(frozen=True, eq=False)
class TransferIds:
    """The file's own ids, or else `row-1`, `row-2` and so on, which a `base` hands down."""

    text: Array = field(default_factory=lambda: np.empty(0, np.uint8))  # UTF-8, end to end
    # Empty where no file gave ids. An id of no length is a made one.
    start: Offsets = field(default_factory=lambda: np.empty(0, np.int64))
    # The number in each made id. Empty where it is the transfer's number plus one.
    serial: Offsets = field(default_factory=lambda: np.empty(0, np.int64))

    def __getitem__(self, transfer: int) -> str:
        if len(self.start) and self.start[transfer] < self.start[transfer + 1]:
            return self.text[self.start[transfer] : self.start[transfer + 1]].tobytes().decode()
        return f"{MADE_ID_PREFIX}{self.serial[transfer] if len(self.serial) else transfer + 1}"

    def take(self, transfers: Array) -> list[str]:
        return [self[transfer] for transfer in transfers.tolist()]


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

    def __len__(self) -> int:
        return len(self.source)

    def time_order(self) -> Nodes:
        """Transfer numbers by time, then by arrival. Those without a time come last."""
        if not len(self.time):
            return np.arange(len(self), dtype=np.int32)
        return np.argsort(self.time, kind="stable").astype(np.int32)
