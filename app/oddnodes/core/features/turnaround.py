"""How a node's payments follow its receipts. At equal times, the receipt counts as earlier."""

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.features.columns import Column, blank_records, fields, record_type
from oddnodes.core.features.ledger import finite_end
from oddnodes.core.features.timing import WAVE, Timeline
from oddnodes.core.types import Array, Floats, Offsets

RELAY_TOLERANCE = 0.1  # what a mule may keep
RELAY_LOOKBACK = 16  # receipts compared with each payment

TURNAROUND = [
    Column(
        "passed_through",
        "share of the money that was received and then sent",
        "timing",
        shared=True,
    ),
    Column("receipt_to_payment", "mean time from a receipt to the next payment", "timing"),
    Column("shortest_delay", "shortest time from a receipt to a payment", "timing"),
    Column("sent_quickly", "share of payments made within {burst} of a receipt", "timing"),
    Column(
        "matched_relays",
        "number of receipts passed on within {wave}",
        "timing",
        shared=True,
        grows=True,
    ),
    Column("matched_share", "share of the total sent that passes on a receipt", "timing"),
    Column("first_lag", "time from the first receipt to the first payment", "timing"),
    Column("last_lag", "time from the last receipt to the last payment", "timing"),
]
RETIRED = [
    Column("delay", "mean time from the latest receipt to a payment", "timing"),
    Column(
        "relays",
        "number of payments like a receipt of the last {wave}",
        "timing",
        shared=True,
        grows=True,
    ),
    Column("relayed_share", "share of the total sent that is like a recent receipt", "timing"),
]
_RECORD = record_type(TURNAROUND + RETIRED)


def turnaround(received: Timeline, sent: Timeline, window: float) -> dict[str, Array]:
    """`TURNAROUND` and `RETIRED` for each node of the two timelines."""
    values = blank_records(_RECORD, len(sent.start) - 1)
    came, went = ((line.start, line.time) for line in (received, sent))
    _delays(*came, *went, window, values)
    matched = np.zeros(len(received.time), bool)
    _relays(*came, received.size, *went, sent.size, WAVE * window, matched, values)
    _passed_through(
        *came, received.size * received.transfers, *went, sent.size * sent.transfers, values
    )
    return fields(values)


@kernel
def _delays(
    in_start: Offsets,
    in_time: Floats,
    out_start: Offsets,
    out_time: Floats,
    window: float,
    values: Array,
) -> None:
    for node in range(len(values)):
        in_low, out_low, out = in_start[node], out_start[node], values[node]
        in_high = finite_end(in_time, in_low, in_start[node + 1])
        out_high = finite_end(out_time, out_low, out_start[node + 1])
        if in_low == in_high or out_low == out_high:
            continue
        arrived, shortest = in_low, np.inf
        waits = delays = delayed = quick = 0.0
        for row in range(out_low, out_high):
            while arrived < in_high and in_time[arrived] <= out_time[row]:
                waits += out_time[row] - in_time[arrived]
                arrived += 1
            if arrived > in_low:
                delay = out_time[row] - in_time[arrived - 1]
                delays, delayed, shortest = delays + delay, delayed + 1, min(shortest, delay)
                quick += delay <= window
        if delayed:
            out["receipt_to_payment"] = waits / (arrived - in_low)
            out["delay"], out["shortest_delay"] = delays / delayed, shortest
        out["sent_quickly"] = quick / (out_high - out_low)
        out["first_lag"] = out_time[out_low] - in_time[in_low]
        out["last_lag"] = out_time[out_high - 1] - in_time[in_high - 1]


@kernel
def _relays(
    in_start: Offsets,
    in_time: Floats,
    in_size: Floats,
    out_start: Offsets,
    out_time: Floats,
    out_size: Floats,
    window: float,
    matched: Array,
    values: Array,
) -> None:
    """Each payment takes the latest like receipt that no earlier payment has taken."""
    for node in range(len(values)):
        in_low, out_low, out = in_start[node], out_start[node], values[node]
        in_high = finite_end(in_time, in_low, in_start[node + 1])
        arrived = in_low
        total = relays = relayed = like_ones = like_total = 0.0
        for row in range(out_low, finite_end(out_time, out_low, out_start[node + 1])):
            total += out_size[row]
            while arrived < in_high and in_time[arrived] <= out_time[row]:
                arrived += 1
            has_like = False
            for receipt in range(arrived - 1, max(in_low, arrived - RELAY_LOOKBACK) - 1, -1):
                if out_time[row] - in_time[receipt] > window:
                    break
                if abs(in_size[receipt] - out_size[row]) < RELAY_TOLERANCE * in_size[receipt]:
                    has_like = True
                    if not matched[receipt]:
                        matched[receipt] = True
                        relays, relayed = relays + 1, relayed + out_size[row]
                        break
            if has_like:
                like_ones, like_total = like_ones + 1, like_total + out_size[row]
        out["matched_relays"], out["relays"] = relays, like_ones
        if in_low < in_high:
            out["matched_share"], out["relayed_share"] = relayed / total, like_total / total


@kernel
def _passed_through(
    in_start: Offsets,
    in_time: Floats,
    in_amount: Floats,
    out_start: Offsets,
    out_time: Floats,
    out_amount: Floats,
    values: Array,
) -> None:
    """What payments take from earlier receipts, over the larger of the two totals."""
    for node in range(len(values)):
        arrived, in_high = in_start[node], in_start[node + 1]
        came = went = passed = 0.0
        for row in range(out_start[node], out_start[node + 1]):
            while arrived < in_high and in_time[arrived] <= out_time[row]:
                came += in_amount[arrived]
                arrived += 1
            went += out_amount[row]
            passed = min(passed + out_amount[row], came)
        for receipt in range(arrived, in_high):
            came += in_amount[receipt]
        values[node]["passed_through"] = passed / max(came, went)
