"""Whether money could have moved along some pairs, judged by their transfers in order of time."""

from typing import Any, NamedTuple

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.types import Floats, Offsets

ALIKE = 0.8  # the smallest amount of a round trip against its largest
MOST_ROWS = 256  # a pair's latest rows, which are read beside its first
LOOKAHEAD = 32  # the rows of the next pair among which a like amount is sought


class PairRows(NamedTuple):
    start: Offsets
    time: Floats
    amount: Floats
    transfers: Floats
    pair_weight: Floats
    pair_count: Floats


@kernel
def follows(earlier: int, later: int, start: Offsets, time: Floats) -> bool:
    """Whether some transfer of the later pair is no earlier than the other's first."""
    if not len(time):
        return True
    row = _first_from(time[start[earlier]], later, start, time)
    return row < start[later + 1] and time[row] >= time[start[earlier]]


@kernel
def note_cycle(cycle: Offsets, rows: PairRows, out: Any) -> None:
    """Add a cycle of pairs to a record of motifs, if money could have gone round it.

    Two accounts that pay each other count only where the amounts are alike.
    """
    timed, is_ring = len(rows.time) > 0, len(cycle) > 2
    from_first_rows = np.inf
    for step in range(len(cycle) if timed else 0):
        from_first_rows = min(
            from_first_rows, _trip(cycle, step, rows.start[cycle[step]], 0.0, rows)
        )
    if timed and from_first_rows == np.inf:
        return

    quickest, matched = from_first_rows if is_ring else np.inf, False
    smallest_mean, largest_mean = np.inf, 0.0
    for step, pair in enumerate(cycle):
        mean = rows.pair_weight[pair] / max(rows.pair_count[pair], 1.0)
        smallest_mean, largest_mean = min(smallest_mean, mean), max(largest_mean, mean)
        stop = rows.start[pair + 1]
        for row in range(max(rows.start[pair], stop - MOST_ROWS), stop):
            if timed and is_ring and row > rows.start[pair]:
                quickest = min(quickest, _trip(cycle, step, row, 0.0, rows))
            if rows.amount[row] > 0 and not (matched and is_ring):
                took = _trip(cycle, step, row, ALIKE, rows)
                quickest, matched = min(quickest, took), matched or took < np.inf

    like_means = smallest_mean >= ALIKE * largest_mean
    out["cycles"] += is_ring
    out["matched_round_trips"] += matched
    out["round_trips"] += like_means
    if timed and quickest < np.inf:
        out["quickest_cycle"] = np.fmin(out["quickest_cycle"], quickest)
    if timed and (is_ring or like_means):
        out["cycle_time"] = np.fmin(out["cycle_time"], from_first_rows)


@kernel
def _trip(cycle: Offsets, first: int, row: int, alike: float, rows: PairRows) -> float:
    """The time around the cycle from `row` of its `first` pair, or infinity where it cannot close.

    Each step takes the next transfer that keeps the smallest amount at `alike` of the largest.
    Without times a pair's rows rise by amount, so `row` is tried as the smallest, in no time.
    """
    timed = len(rows.time) > 0
    rising = rows.time if timed else rows.amount
    began = now = rising[row]
    smallest = largest = _size(row, rows.amount, rows.transfers)
    for step in range(1, len(cycle)):
        pair = cycle[(first + step) % len(cycle)]
        row = _first_from(now, pair, rows.start, rising)
        stop = min(rows.start[pair + 1], row + LOOKAHEAD)
        while row < stop:
            size = _size(row, rows.amount, rows.transfers)
            if min(smallest, size) >= alike * max(largest, size):
                smallest, largest = min(smallest, size), max(largest, size)
                break
            row += 1
        if row == stop or not rising[row] >= now:  # a blank time is never in order
            return np.inf
        now = rising[row] if timed else now
    return now - began


@kernel
def _first_from(now: float, pair: int, start: Offsets, rising: Floats) -> int:
    low, high = max(start[pair], start[pair + 1] - MOST_ROWS), start[pair + 1]
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rising[middle] < now else (low, middle)
    return low


@kernel
def _size(row: int, amount: Floats, count: Floats) -> float:
    return amount[row] / max(count[row], 1.0) if len(count) else amount[row]
