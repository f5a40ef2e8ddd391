"""Each account's past, and the few recent transfers that a case could come to hold."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.features.typologies import JUST_UNDER
from oddnodes.core.monitoring.case import Conventions
from oddnodes.core.types import Array, Floats, Nodes

LOOK_BACK_DAYS = 90
NO_ROW = -1

# Counterparties are counted in a bitmap, over this season and the one before.
_SEASON_DAYS = 183
_WORDS = 8
_BITS = 64 * _WORDS

_ACCOUNT = np.dtype(
    [
        *((name, np.int64) for name in ("count", "rows_before", "season")),
        *((name, np.float64) for name in ("largest", "first", "last")),
        ("met", np.uint64, 2 * _WORDS),
    ]
)


class Side(NamedTuple):
    """One end of a watched transfer, and that account's past before it."""

    account: int  # or NO_NODE
    party: int  # one number for all of a customer's accounts
    external: int
    counterparties: int
    earlier_row: int  # the account's last watched transfer, or NO_ROW
    later_row: int  # and its next one, once there is one
    transfers: int
    largest: float
    first: float
    last: float


class Watched(NamedTuple):
    row: int
    number: int
    weight: float  # 0 for a blank
    clock: float
    time: float
    score: float
    source: Side
    target: Side


_HEAD, _SIDE = len(Watched._fields) - 3, len(Side._fields)
_CLOCK, _SCORE = (Watched._fields.index(name) - 1 for name in ("clock", "score"))
_PARTY, _LATER = map(Side._fields.index, ("party", "later_row"))


class ScoredBatch(NamedTuple):
    first_number: int
    source: Nodes
    target: Nodes
    weight: Floats
    time: Floats
    score: Floats
    party: Array  # for each account
    external: Array  # for each account


@dataclass(eq=False)
class Watchlist:
    """A transfer is watched if it scores `floor`, is just under a limit, or is twice the largest
    that one of its accounts has seen. Rows are numbered for good, and old ones are dropped.
    """

    day: float  # in the unit of the transfers' times
    limits: Floats
    floor: float
    clock: float = -np.inf
    accounts: Array = field(default_factory=lambda: np.zeros(0, _ACCOUNT))
    rows: Floats = field(default_factory=lambda: np.empty((0, _HEAD + 2 * _SIDE)))
    dropped: int = 0
    stop: int = 0  # the number of the next row

    @classmethod
    def empty(cls, conventions: Conventions, floor: float) -> "Watchlist":
        return cls(conventions.day, np.array(conventions.limits, float), floor)

    def add(self, batch: ScoredBatch) -> range:
        """Note the transfers, and give the rows of those that are now watched."""
        if len(batch.party) > len(self.accounts):
            more = np.zeros(len(batch.party) * 5 // 4 - len(self.accounts), _ACCOUNT)
            self.accounts = np.concatenate([self.accounts, more])
        first, done, oldest = self.stop, 0, self.clock - LOOK_BACK_DAYS * self.day
        while done < len(batch.score):
            if self.stop - self.dropped == len(self.rows):
                self._make_room(oldest)
            done, self.stop, self.clock = _note(
                *batch, done, self.accounts, self.rows, self.dropped, self.stop,
                self.clock, self.floor, self.limits, _SEASON_DAYS * self.day,
            )  # fmt: skip
        return range(first, self.stop)

    def forget_rows(self) -> None:
        self.rows, self.dropped = self.rows[:0].copy(), self.stop

    def forget_customers(self, accounts: Array) -> None:
        """Each of these accounts becomes a party of its own."""
        for side in (_HEAD, _HEAD + _SIDE):
            rows = np.isin(self.rows[:, side], accounts)
            self.rows[rows, side + _PARTY] = self.rows[rows, side]

    def __getitem__(self, row: int) -> Watched:
        values = self.rows[row - self.dropped].tolist()
        source, target = values[_HEAD : _HEAD + _SIDE], values[_HEAD + _SIDE :]
        return Watched._make((row, int(values[0]), *values[1:_HEAD], _side(source), _side(target)))

    def glance(self, rows: range) -> Iterator[tuple[int, float, float, float]]:
        """Each row with its score and parties, which is enough to pass over most."""
        block = self.rows[rows.start - self.dropped : rows.stop - self.dropped]
        columns = block[:, [_SCORE, _HEAD + _PARTY, _HEAD + _SIDE + _PARTY]].T.tolist()
        return zip(rows, *columns, strict=True)

    def before(self, side: Side, since: float) -> Iterator[Watched]:
        """The account's earlier watched transfers, latest first."""
        while side.earlier_row >= self.dropped and (found := self[side.earlier_row]).clock >= since:
            yield found
            side = found.source if found.source.account == side.account else found.target

    def after(self, side: Side, stop: int) -> Iterator[Watched]:
        """The account's later watched transfers, up to the row `stop`."""
        while NO_ROW < side.later_row < stop:
            yield (found := self[side.later_row])
            side = found.source if found.source.account == side.account else found.target

    def counterparties(self) -> Array:
        """Of each account that has had a transfer."""
        return _all_counterparties(self.accounts[self.accounts["count"] > 0])

    def _make_room(self, oldest: float) -> None:
        stale = int(np.searchsorted(self.rows[:, _CLOCK], oldest))
        kept = self.rows[stale:]
        self.rows = np.concatenate([kept, np.zeros((len(kept) // 2 + 1024, kept.shape[1]))])
        self.dropped += stale


def _side(values: list[float]) -> Side:
    return Side._make([*map(int, values[:7]), *values[7:]])


@kernel
def _counterparties(met: Array) -> float:
    """Linear counting (Whang, Vander-Zanden and Taylor 1990): m ln(m / empty bits)."""
    empty = _BITS
    for word in range(_WORDS):
        bits = met[word] | met[_WORDS + word]
        while bits:
            bits &= bits - np.uint64(1)
            empty -= 1
    return np.rint(_BITS * np.log(_BITS / max(empty, 1)))


@kernel
def _all_counterparties(accounts: Array) -> Array:
    return np.array([_counterparties(account["met"]) for account in accounts])


@kernel
def _note(
    first_number: int,
    source: Nodes,
    target: Nodes,
    weight: Floats,
    time: Floats,
    score: Floats,
    party: Array,
    external: Array,
    done: int,
    accounts: Array,
    rows: Floats,
    dropped: int,
    stop: int,
    clock: float,
    floor: float,
    limits: Floats,
    season_length: float,
) -> tuple[int, int, float]:
    """Go on from transfer `done` until the batch ends or the rows are full."""
    while done < len(score) and stop - dropped < len(rows):
        clock = time[done] if time[done] > clock else clock
        when = clock if np.isnan(time[done]) else time[done]
        size = 0.0 if np.isnan(weight[done]) else abs(weight[done])
        season = int(np.floor(clock / season_length)) if np.isfinite(clock) else 0
        ends = (source[done], target[done])
        watched = score[done] >= floor
        for limit in limits:
            watched |= JUST_UNDER * limit <= size < limit
        for end in ends:
            watched |= end >= 0 and 0 < 2 * accounts[end]["largest"] < size
        if watched:
            row = rows[stop - dropped]
            row[:] = -1
            row[0], row[1], row[2] = first_number + done, size, clock
            row[3], row[4] = time[done], score[done]
            for place, end in enumerate(ends):
                if end >= 0:
                    side, past = row[_HEAD + place * _SIDE :], accounts[end]
                    side[0], side[1], side[2] = end, party[end], external[end]
                    side[3], side[4] = _counterparties(past["met"]), past["rows_before"] - 1
                    side[6], side[7] = past["count"], past["largest"]
                    side[8], side[9] = past["first"], past["last"]
                    if side[4] >= dropped:
                        earlier = rows[int(side[4]) - dropped]
                        for start in (_HEAD, _HEAD + _SIDE):
                            if earlier[start] == end:
                                earlier[start + _LATER] = stop
            stop += 1
        for place, end in enumerate(ends):
            other = ends[1 - place]
            if end < 0 or (place and end == other):
                continue
            past = accounts[end]
            met = past["met"]
            if past["season"] != season:
                for word in range(_WORDS):
                    met[_WORDS + word] = met[word] if past["season"] == season - 1 else np.uint64(0)
                    met[word] = 0
                past["season"] = season
            if other >= 0:
                mixed = np.uint64(other + 1) * np.uint64(0x9E3779B97F4A7C15)
                mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
                bit = (mixed >> np.uint64(32)) % np.uint64(_BITS)
                met[bit >> np.uint64(6)] |= np.uint64(1) << (bit & np.uint64(63))
            past["first"] = min(past["first"], when) if past["count"] else when
            past["last"] = max(past["last"], when) if past["count"] else when
            past["largest"] = max(past["largest"], size)
            past["count"] += 1
            if watched:
                past["rows_before"] = stop
        done += 1
    return done, stop, clock
