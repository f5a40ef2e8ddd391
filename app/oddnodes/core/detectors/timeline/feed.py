"""Transfers in the order in which they are scored."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from oddnodes.core.detectors.timeline.encoding import Encoding
from oddnodes.core.detectors.timeline.state import State
from oddnodes.core.graph.index import UNLABELLED
from oddnodes.core.partitions.stretches import count_each, stretches
from oddnodes.core.types import Array, Floats, Nodes

CHUNK = 16_384  # transfers whose columns exist at one time


@dataclass(frozen=True, eq=False)
class Batch:
    """Contiguous, writable arrays of the stated types, so that the kernels are compiled once."""

    source: Nodes  # account numbers, or NO_NODE; a new account takes any unused number
    target: Nodes
    amount: Floats  # signed; NaN for a blank; 1 where the graph has no amounts
    time: Floats  # in the graph's unit; NaN for a blank
    attributes: Array  # float32, from `Encoding.encode_attributes`

    def __len__(self) -> int:
        return len(self.source)

    @property
    def ends(self) -> tuple[Nodes, Nodes]:
        return self.source, self.target

    def __getitem__(self, rows: slice | Array) -> "Batch":
        return Batch(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Accounts:
    """What is known of each account besides its transfers, by account number."""

    features: Array
    segment: Nodes  # from 1, or 0 for none
    customer: Nodes  # likewise
    label: Array  # int8; never one that only repeats the flags
    label_time: Floats  # NaN for an undated label

    def __len__(self) -> int:
        return len(self.label)

    def __getitem__(self, rows: Array) -> "Accounts":
        return Accounts(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Flags:
    """Of some transfers, with the time at which each becomes known."""

    source: Nodes
    target: Nodes
    time: Floats
    value: Array
    known_at: Floats

    def tell(self, state: State) -> None:
        state.add_flags(self.source, self.target, self.time, self.value, self.known_at)


@dataclass(frozen=True, eq=False)
class Chunk:
    """All that a state needs in order to take in some rows of a feed."""

    rows: slice
    transfers: Batch
    flags: Flags | None  # to be told first; they may be those of much earlier transfers
    fold: Array | None = None
    notes: Array | None = None  # of each row, for whoever visits the chunk


@dataclass(frozen=True, eq=False)
class Feed:
    encoding: Encoding
    transfers: Batch
    flag: Array  # int8: 1, 0 or UNLABELLED
    flag_time: Floats  # when each became known
    reads_flags: bool  # as features, which takes a `label_delay`
    accounts: Accounts

    def __len__(self) -> int:
        return len(self.transfers)

    def __getitem__(self, rows: slice | Array) -> "Feed":
        flag, flag_time = self.flag[rows], self.flag_time[rows]
        return replace(self, transfers=self.transfers[rows], flag=flag, flag_time=flag_time)

    def new_state(self) -> State:
        state, accounts = self.encoding.new_state(), self.accounts
        state.make_room(len(accounts) - 1)
        state.features[1:] = accounts.features
        state.accounts["segment"][1:] = accounts.segment
        state.accounts["customer"][1:] = accounts.customer
        labelled = np.flatnonzero(accounts.label != UNLABELLED)
        state.add_labels(labelled, accounts.label[labelled], accounts.label_time[labelled])
        return state

    @cached_property
    def payments(self) -> tuple[Array, Array]:
        """The transfers that each account sent, and received. The last entries are for NO_NODE."""
        sent, received = (count_each(end, len(self.accounts)) for end in self.transfers.ends)
        return sent, received

    @cached_property
    def dated(self) -> int:
        """The number of transfers with a time. The others come last."""
        return int(self.transfers.time.searchsorted(np.nan))

    def chunks(self, folds: Array | None = None) -> Iterator[Chunk]:
        """Flags come only shortly before they are known, which keeps the state's news short."""
        told = 0
        for rows in stretches(len(self), CHUNK):
            first, told = told, self._flags_needed_by(rows)
            fold = None if folds is None else folds[rows]
            yield Chunk(rows, self.transfers[rows], self._flags(slice(first, told)), fold)

    def batches(self, state: State) -> Iterator[tuple[slice, Batch]]:
        """Each chunk in turn, after telling `state` of its flags."""
        for chunk in self.chunks():
            if chunk.flags:
                chunk.flags.tell(state)
            yield chunk.rows, chunk.transfers

    def tell_later_flags(self, state: State) -> None:
        """Those that no chunk brings, for a state that goes on after the feed."""
        if flags := self._flags(
            slice(self._flags_needed_by(stretches(len(self), CHUNK)[-1]), None)
        ):
            flags.tell(state)

    def _flags(self, rows: slice) -> Flags | None:
        if not self.reads_flags:
            return None
        batch, is_flag = self.transfers[rows], self.flag[rows] != UNLABELLED
        columns = (*batch.ends, batch.time, self.flag[rows], self.flag_time[rows])
        return Flags(*(column[is_flag] for column in columns))

    def _flags_needed_by(self, rows: slice) -> int:
        """No flag from this row on is known before the end of `rows`."""
        if not self.reads_flags:
            return 0
        clock = self.transfers.time[min(rows.stop, self.dated) - 1]
        return CHUNK * int(self._first_known.searchsorted(clock))

    @cached_property
    def _first_known(self) -> Floats:
        """For each chunk, the earliest time at which a flag of it or of a later one is known."""
        earliest = [
            np.fmin.reduce(self.flag_time[rows][self.flag[rows] != UNLABELLED], initial=np.inf)
            for rows in stretches(len(self), CHUNK)
        ]
        return np.minimum.accumulate(earliest[::-1])[::-1].copy()
