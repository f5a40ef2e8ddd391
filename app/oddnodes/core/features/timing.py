"""When a node moves money. Only differences of times are used, so columns hold in any period."""

from typing import NamedTuple

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.features.columns import Column
from oddnodes.core.features.ledger import Ledger, in_time_order
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Floats, Nodes, Offsets

WAVE = 7  # the longer window, in bursts
BURST_SECONDS = (60, 600, 3600, 6 * 3600, 86400, 2 * 86400)
RELAY_TOLERANCE = 0.1  # what a mule may keep
RELAY_LOOKBACK = 16  # receipts compared with each payment

RHYTHM = [
    Column(
        "{side}_span", "time from the first transfer {moved} to the last", "duration", grows=True
    ),
    Column("{side}_gap", "mean time between transfers {moved}", "duration", shared=True),
    Column("{side}_shortest_gap", "shortest time between transfers {moved}", "duration", "burst"),
    Column("{side}_irregularity", "irregularity of the times of transfers {moved}", behind="burst"),
    Column(
        "{side}_burst",
        "most transfers {moved} within {burst}",
        "count",
        "burst",
        "{moved} {value} transfers within {burst}",
        shared=True,
        grows=True,
    ),
    Column(
        "fan_{side}",
        "most {parties} within {burst}",
        "count",
        "burst",
        "{moved} {to} {value} accounts within {burst}",
        grows=True,
    ),
    Column(
        "slow_fan_{side}",
        "most {parties} within {wave}",
        "count",
        "wave",
        "{moved} {to} {value} accounts within {wave}",
        shared=True,
        grows=True,
    ),
    Column(
        "{side}_quick_repeats",
        "number of repeat transfers {to} a {party} within {burst}",
        "count",
        "transfers",
        grows=True,
    ),
]
TURNAROUND = [
    Column("delay", "mean time from a receipt to the next payment", "duration"),
    Column("shortest_delay", "shortest time from a receipt to a payment", "duration"),
    Column("sent_quickly", "share of payments made within {burst} of a receipt", "share"),
    Column(
        "relays",
        "number of amounts passed on within {wave}",
        "count",
        "relay",
        "passed on nearly the amount received {value} times, each within {wave}",
        shared=True,
        grows=True,
    ),
    Column("relayed_share", "share of the total sent that matches a receipt", "share", "relay"),
    Column("first_lag", "time from the first receipt to the first payment", "duration"),
    Column("last_lag", "time from the last receipt to the last payment", "duration"),
]


class Timeline(NamedTuple):
    """A ledger with each node's rows in order of time."""

    start: Offsets
    time: Floats
    size: Floats
    row: Offsets  # the place in the ledger


def timeline(book: Ledger) -> Timeline:
    order, time = in_time_order(book)
    return Timeline(book.start, time, book.size[order], order)


def burst_window(graph: Graph) -> float:
    """A round length of time near a hundredth of the graph's, and at most two days."""
    times = graph.time[:: len(graph.time) // 200_000 + 1]
    times = times[np.isfinite(times)]
    span = float(np.ptp(np.percentile(times, [1, 99]))) if len(times) else 0.0
    if graph.time_unit == "seconds":
        return float(next((w for w in BURST_SECONDS if w >= span / 100), BURST_SECONDS[-1]))
    if not 0 < span < np.inf or (span < 100 and (times == np.rint(times)).all()):
        return 1.0
    decade = 10.0 ** np.floor(np.log10(span / 100))
    return float(next(step * decade for step in (1, 2, 5, 20) if step * decade >= span / 100))


def rhythm(book: Ledger, line: Timeline, window: float) -> Floats:
    """`RHYTHM` for each node of the ledger."""
    values = np.full((len(book.start) - 1, len(RHYTHM)), np.nan)
    _gaps(book.start, line.time, book.party, book.time, window, values)
    values[:, 4:6] = busiest(book, line, window)[:, :2]
    values[:, 6] = busiest(book, line, WAVE * window)[:, 1]
    return values


def busiest(book: Ledger, line: Timeline, window: float) -> Floats:
    """The most transfers and the most counterparties in any window, and when the latter ended."""
    values = np.zeros((len(book.start) - 1, 3))
    _busiest(book.start, line.time, line.row, book.party, book.transfers, window, values)
    return values


def turnaround(received: Timeline, sent: Timeline, window: float) -> tuple[Floats, Offsets]:
    """`TURNAROUND`, and for each payment the receipt that it passes on, or -1."""
    values = np.full((len(sent.start) - 1, len(TURNAROUND)), np.nan)
    receipt = np.full(len(sent.time), -1)
    _turnaround(*received[:3], *sent[:3], window, values, receipt)
    return values, receipt


@kernel
def _dated_end(time: Floats, low: int, high: int) -> int:
    while high > low and time[high - 1] == np.inf:
        high -= 1
    return high


@kernel
def _gaps(
    start: Offsets, time: Floats, party: Nodes, party_time: Floats, window: float, values: Floats
) -> None:
    for node in range(len(start) - 1):
        low, out = start[node], values[node]
        high = _dated_end(time, low, start[node + 1])
        out[7] = 0.0
        for row in range(low + 1, start[node + 1]):
            out[7] += (
                party[row] == party[row - 1] and party_time[row] - party_time[row - 1] <= window
            )
        if high > low:
            out[0] = time[high - 1] - time[low]
        if high > low + 1:
            mean = out[0] / (high - low - 1)
            shortest, squares = np.inf, 0.0
            for row in range(low + 1, high):
                gap = time[row] - time[row - 1]
                shortest = min(shortest, gap)
                squares += (gap / mean - 1) ** 2
            out[1], out[2], out[3] = mean, shortest, np.sqrt(squares / (high - low - 1))


@kernel
def _busiest(
    start: Offsets,
    time: Floats,
    order: Offsets,
    party: Nodes,
    count: Floats,
    window: float,
    values: Floats,
) -> None:
    # A counterparty is known by its first row in the ledger.
    first_row, inside = np.empty(len(time), np.int64), np.zeros(len(time), np.int64)
    for node in range(len(start) - 1):
        low, out = start[node], values[node]
        for row in range(low, start[node + 1]):
            same = row > low and party[row] == party[row - 1]
            first_row[row] = first_row[row - 1] if same else row
        oldest, parties, transfers = low, 0, 0.0
        for newest in range(low, _dated_end(time, low, start[node + 1])):
            parties += inside[first_row[order[newest]]] == 0
            inside[first_row[order[newest]]] += 1
            transfers += count[order[newest]]
            while time[newest] - time[oldest] > window:
                inside[first_row[order[oldest]]] -= 1
                parties -= inside[first_row[order[oldest]]] == 0
                transfers -= count[order[oldest]]
                oldest += 1
            out[0] = max(out[0], transfers)
            if parties > out[1]:
                out[1], out[2] = parties, time[newest]


@kernel
def _turnaround(
    in_start: Offsets,
    in_time: Floats,
    in_size: Floats,
    out_start: Offsets,
    out_time: Floats,
    out_size: Floats,
    window: float,
    values: Floats,
    receipt: Offsets,
) -> None:
    for node in range(len(in_start) - 1):
        in_low, out_low, out = in_start[node], out_start[node], values[node]
        in_high = _dated_end(in_time, in_low, in_start[node + 1])
        out_high = _dated_end(out_time, out_low, out_start[node + 1])
        out[3] = 0.0
        if in_low == in_high or out_low == out_high:
            continue
        latest, shortest = in_low - 1, np.inf
        delays = delayed = quick = relayed = total = 0.0
        for row in range(out_low, out_high):
            total += out_size[row]
            while latest + 1 < in_high and in_time[latest + 1] <= out_time[row]:
                latest += 1
            if latest < in_low:
                continue
            delay = out_time[row] - in_time[latest]
            delays, delayed, shortest = delays + delay, delayed + 1, min(shortest, delay)
            quick += delay <= window
            for earlier in range(latest, max(in_low - 1, latest - RELAY_LOOKBACK), -1):
                if out_time[row] - in_time[earlier] > WAVE * window:
                    break
                if abs(in_size[earlier] - out_size[row]) < RELAY_TOLERANCE * in_size[earlier]:
                    receipt[row] = earlier
                    out[3] += 1
                    relayed += out_size[row]
                    break
        if delayed:
            out[0], out[1] = delays / delayed, shortest
        out[2], out[4] = quick / (out_high - out_low), relayed / total
        out[5] = out_time[out_low] - in_time[in_low]
        out[6] = out_time[out_high - 1] - in_time[in_high - 1]
