"""One side of an account, what it sends or what it receives: sums, habits and recent amounts."""

import math

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.detectors.timeline.columns import SPANS
from oddnodes.core.detectors.timeline.state import (
    COUNT,
    NEAR_LIMIT,
    NEW_COUNT,
    NEW_VOLUME,
    ONE_OFFS,
    RECENT,
    SUM_KINDS,
    VOLUME,
    Record,
)

DAY, WEEK, MONTH, SEASON = range(len(SPANS))
RATES = 1 / np.array(SPANS, np.float32)
NEVER = np.float32(10_000)  # the days since something that has not happened
TINY = np.float32(1e-9)
ZERO = np.float32(0)
HABIT = np.float32(64)  # transfers that an account's habit rests on
LEAST_VARIANCE = 0.05
MATCHED_WITHIN_DAYS = np.float32(30)
# The gap between two amounts is their difference over their sum.
LEAST_GAP, SIMILAR_GAP = np.float32(0.01), np.float32(0.05)
NO_MATCH = 2**31
# A recent amount outlasts one that is e times smaller by this many days.
OUTLASTS_DAYS = 3
NEW_PRIORITY = 2


@kernel
def fade(account: Record, now: float) -> None:
    """Bring the account's sums forward to `now`."""
    if now == account.last:
        return
    for span in range(len(RATES)):
        kept = math.exp((account.last - now) * RATES[span])
        for kind in range(SUM_KINDS):
            # Without the cut, old sums would become subnormal numbers, which are slow.
            sent = account.sent.sums[kind, span] * kept
            received = account.received.sums[kind, span] * kept
            account.sent.sums[kind, span] = sent if sent > TINY else ZERO
            account.received.sums[kind, span] = received if received > TINY else ZERO
        if span == WEEK:
            account.path_length *= kept
        elif span == SEASON:
            account.sent.largest *= kept
            account.received.largest *= kept


@kernel
def deviation(moments: Record, value: float) -> float:
    if moments.count == 0:
        return np.nan
    spread = moments.variance + np.float32(LEAST_VARIANCE) + np.float32(1) / moments.count
    return (value - moments.mean) / math.sqrt(spread)


@kernel
def observe(moments: Record, value: float, window: float) -> None:
    """The mean and variance of all values, until there are `window`; then of about that many."""
    moments.count += 1
    share = 1 / min(moments.count, window)
    step = value - moments.mean
    moments.mean += share * step
    moments.variance = (1 - share) * (moments.variance + share * step * step)


@kernel
def describe_side(out: Record, side: Record, amount: float, log_amount: float, now: float) -> None:
    sums, transfers = side.sums, side.log_amount.count
    for span in range(len(RATES)):
        out.count[span] = sums[COUNT, span]
        out.volume[span] = sums[VOLUME, span]
        out.new_count[span] = sums[NEW_COUNT, span]
        out.new_volume[span] = sums[NEW_VOLUME, span]
        out.one_offs[span] = sums[ONE_OFFS, span]
    out.new_surge = sums[NEW_COUNT, WEEK] / (sums[NEW_COUNT, SEASON] - sums[NEW_COUNT, WEEK] + 2)
    out.new_idle = now - side.last_new if side.counterparties else NEVER
    out.new_share = side.counterparties / transfers
    out.one_off_share = side.one_offs / side.counterparties
    out.usual_amount = side.log_amount.mean
    out.amount_deviation = deviation(side.log_amount, log_amount)
    out.amount_to_largest = amount / (side.largest + TINY)
    out.idle = now - side.last if transfers else NEVER


@kernel
def describe_match(out: Record, side: Record, amount: float, now: float) -> int:
    """Returns the place of the recent amount that this one matches best, or -1."""
    # Positive floats order as their bits do, so one minimum finds the cost and its place together.
    least, similar = NO_MATCH, 0
    for place in range(RECENT):
        other, age = side.recent_amount[place], now - side.recent_time[place]
        gap = abs(other - amount) / (other + amount)
        is_recent = (other > 0) & (age <= MATCHED_WITHIN_DAYS)
        similar += is_recent & (gap <= SIMILAR_GAP)
        cost = np.float32((gap + LEAST_GAP) * (gap + LEAST_GAP) * (age + np.float32(1)))
        least = min(least, int(cost.view(np.int32)) & -RECENT | place if is_recent else NO_MATCH)
    best = least % RECENT if least < NO_MATCH else -1
    out.similar = similar
    out.match_ratio = amount / side.recent_amount[best] if best >= 0 else np.nan
    out.match_age = now - side.recent_time[best] if best >= 0 else NEVER
    return best


@kernel
def structuring(side: Record, amount: float) -> float:
    """How many of the last month's amounts were just under a limit, this one included.

    Less the number that earlier months would lead one to expect. It shrinks where they are under
    two thirds of the money or a quarter of the transfers, as at a busy till.
    """
    month, season = side.sums[NEAR_LIMIT, MONTH], side.sums[NEAR_LIMIT, SEASON]
    expected = (season - month) * SPANS[MONTH] / (SPANS[SEASON] - SPANS[MONTH])
    of_money = (month + 1) * amount / (side.sums[VOLUME, MONTH] + amount)
    of_transfers = (month + 1) / (side.sums[COUNT, MONTH] + 1)
    return max(month + 1 - expected, 0.0) * min(1.5 * of_money, 4 * of_transfers, 1.0) ** 2


@kernel
def add_transfer(
    side: Record,
    pair: Record,
    amount: float,
    log_amount: float,
    now: float,
    near_limit: bool,
    chain: float,
) -> int:
    """Returns the place that it takes among the recent amounts. `pair` does not yet count it."""
    sums, is_new = side.sums, pair.count == 0
    for span in range(len(RATES)):
        sums[COUNT, span] += 1
        sums[VOLUME, span] += amount
        sums[NEW_COUNT, span] += is_new
        sums[NEW_VOLUME, span] += amount if is_new else 0
        sums[ONE_OFFS, span] += is_new
        sums[NEAR_LIMIT, span] += near_limit
    if is_new:
        side.counterparties += 1
        side.one_offs += 1
        side.last_new = now
    elif pair.count == 1:
        side.one_offs -= 1
        for span in range(len(RATES)):
            rest = sums[ONE_OFFS, span] - math.exp((pair.last - now) * RATES[span])
            sums[ONE_OFFS, span] = rest if rest > 1e-4 else 0
    observe(side.log_amount, log_amount, HABIT)
    side.largest = max(side.largest, amount)
    side.last = now

    place, least = 0, side.recent_priority[0]
    for other in range(1, RECENT):
        place = other if side.recent_priority[other] < least else place
        least = min(least, side.recent_priority[other])
    side.recent_priority[place] = 100 + log_amount + now / OUTLASTS_DAYS + NEW_PRIORITY * is_new
    side.recent_amount[place] = amount
    side.recent_time[place] = now
    side.recent_chain[place] = chain
    return place
