"""When a node moves money. Only differences of times are used, so columns hold in any period."""

from typing import NamedTuple

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.features.columns import Column, Side, blank_records, fields, record_type
from oddnodes.core.features.flow import ROUNDING
from oddnodes.core.features.ledger import Ledger, finite_end
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.sorting import NO_KEYS, sort_runs
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.types import Array, Floats, Nodes, Offsets

WAVE = 7  # the longer window, in bursts
BURST_SECONDS = (60, 600, 3600, 6 * 3600, 86400, 2 * 86400)

RHYTHM = [
    Column("{side}_span", "time from the first transfer {moved} to the last", "timing", grows=True),
    Column("{side}_gap", "mean time between transfers {moved}", "timing", shared=True),
    Column("{side}_shortest_gap", "shortest time between transfers {moved}", "timing"),
    Column("{side}_irregularity", "irregularity of the times of transfers {moved}", "timing"),
    Column(
        "{side}_burst", "most transfers {moved} within {burst}", "timing", shared=True, grows=True
    ),
    Column("fan_{side}", "most {parties} within {burst}", "timing", grows=True),
    Column("slow_fan_{side}", "most {parties} within {wave}", "timing", shared=True, grows=True),
    Column(
        "{side}_quick_repeats",
        "number of repeat transfers {to} a {party} within {burst}",
        "timing",
        grows=True,
    ),
]
_RECORD = record_type(RHYTHM)


class Timeline(NamedTuple):
    """A ledger with each node's rows in order of time."""

    start: Offsets
    time: Floats
    size: Floats  # 0 for a blank
    transfers: Floats
    row: Offsets  # the place in the ledger


def timeline(book: Ledger) -> Timeline:
    order, time = np.arange(len(book.time)), book.time.copy()
    sort_runs(book.start, time, NO_KEYS, NO_KEYS, order)
    return Timeline(book.start, time, np.fmax(book.size[order], 0), book.transfers[order], order)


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


def rhythm(book: Ledger, line: Timeline, side: Side, window: float) -> dict[str, Array]:
    """`RHYTHM` for each node of the ledger."""
    count = len(book.start) - 1
    values, (burst, wave) = blank_records(_RECORD, count), np.zeros((2, 2, count))
    _gaps(book.start, line.time, book.party, book.time, window, values)
    for length, found in ((window, burst), (WAVE * window, wave)):
        _busiest(book.start, line.time, line.row, book.party, line.transfers, length, *found)
    values["{side}_burst"], values["fan_{side}"] = burst
    _, values["slow_fan_{side}"] = wave
    return fields(values, side)


@kernel
def _gaps(
    start: Offsets, time: Floats, party: Nodes, party_time: Floats, window: float, values: Array
) -> None:
    for node in range(len(values)):
        low, out = start[node], values[node]
        high = finite_end(time, low, start[node + 1])
        repeats = 0
        for row in range(low + 1, start[node + 1]):
            if party[row] == party[row - 1] != NO_NODE:
                repeats += party_time[row] - party_time[row - 1] <= window
        out["{side}_quick_repeats"] = repeats
        if high > low:
            out["{side}_span"] = time[high - 1] - time[low]
        if high > low + 1:
            mean = out["{side}_span"] / (high - low - 1)
            shortest, squares = np.inf, 0.0
            for row in range(low + 1, high):
                gap = time[row] - time[row - 1]
                shortest = min(shortest, gap)
                squares += (gap / mean - 1) ** 2
            spread = np.sqrt(squares / (high - low - 1))
            out["{side}_gap"], out["{side}_shortest_gap"] = mean, shortest
            out["{side}_irregularity"] = 0.0 if spread < ROUNDING else spread


@kernel
def _busiest(
    start: Offsets,
    time: Floats,
    order: Offsets,
    party: Nodes,
    count: Floats,
    window: float,
    most_transfers: Floats,
    most_parties: Floats,
) -> None:
    # A counterparty is known by its first row in the ledger.
    first_row, inside = np.empty(len(time), np.int64), np.zeros(len(time), np.int64)
    for node in range(len(start) - 1):
        low = start[node]
        for row in range(low, start[node + 1]):
            same = row > low and party[row] == party[row - 1]
            first_row[row] = first_row[row - 1] if same else row
            inside[row] = party[row] == NO_NODE  # so that it never enters or leaves the count
        oldest, parties, transfers = low, 0, 0.0
        for newest in range(low, finite_end(time, low, start[node + 1])):
            parties += inside[first_row[order[newest]]] == 0
            inside[first_row[order[newest]]] += 1
            transfers += count[newest]
            while time[newest] - time[oldest] > window:
                inside[first_row[order[oldest]]] -= 1
                parties -= inside[first_row[order[oldest]]] == 0
                transfers -= count[oldest]
                oldest += 1
            most_transfers[node] = max(most_transfers[node], transfers)
            most_parties[node] = max(most_parties[node], parties)
