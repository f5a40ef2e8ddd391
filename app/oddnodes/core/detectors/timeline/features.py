"""The one pass: describe each transfer from the state, and then add it to the state."""

import math

import numpy as np

from oddnodes.core.compiled import kernel, prefetch
from oddnodes.core.detectors.timeline import flows, news, trails
from oddnodes.core.detectors.timeline.columns import SPANS
from oddnodes.core.detectors.timeline.encoding import DAY_SECONDS, Encoding
from oddnodes.core.detectors.timeline.feed import Batch
from oddnodes.core.detectors.timeline.flows import MONTH, NEVER, SEASON, TINY, WEEK
from oddnodes.core.detectors.timeline.pairs import (
    FULL,
    find_slot,
    home_slot,
    pair_key,
    rebuild_pairs,
)
from oddnodes.core.detectors.timeline.state import (
    ACCOUNT,
    COUNT,
    NEAR_LIMIT,
    NEW_COUNT,
    NEW_VOLUME,
    VOLUME,
    Record,
    State,
)
from oddnodes.core.features.typologies import JUST_UNDER, RELAYED_FROM, RELAYED_UP_TO
from oddnodes.core.types import Array, Floats, Nodes

MONTHLY_FROM_DAYS = 20  # a salary or a rent that lies just under a limit is no structuring
LARGEST_AMOUNT = 1e24  # sums of these still fit in single precision
OLDEST_AGE, LONGEST_HISTORY = 180, 90  # beyond these, an age would only tell the date
SEGMENT_WINDOW = np.float32(10_000)
FAMILIAR_FROM = 3  # transfers, after which paths no longer follow a pair
HUB_FROM = 30  # first-time payers in a week; paths do not lead through such an account
CHAIN_KEEPS = 0.8  # of its surprise so far, at each relay
AHEAD = 4  # transfers whose records are fetched in advance
CACHE_LINE, ACCOUNT_BYTES = 64, ACCOUNT.itemsize

# For `earlier_scores`: a transfer's time in the state, and two places among the recent receipts.
TRACE = np.dtype([("now", "f4"), ("relayed", "i2"), ("kept", "i2")])


def describe(encoding: Encoding, state: State, batch: Batch, rows: Array, is_wanted: bool) -> Array:
    """Fill each transfer's zeroed ROW, but for earlier scores, and advance the state.

    Unless the rows are wanted, they get only what the state needs, and may all be the same one.
    Returns each transfer's TRACE.
    """
    trace = np.empty(len(batch), TRACE)
    state.make_room(max(batch.source.max(initial=0), batch.target.max(initial=0)))
    done = 0
    while done < len(batch):
        if state.totals["pairs"][0] >= FULL * len(state.pairs):
            rebuild_pairs(state)
        done, heard = _describe(
            done,
            batch.source,
            batch.target,
            batch.amount,
            batch.time,
            batch.attributes,
            encoding.unit_seconds / DAY_SECONDS,
            encoding.limits,
            state.accounts,
            state.accounts.view(np.uint8),
            state.pairs,
            state.segments,
            state.totals,
            state.pending,
            rows,
            is_wanted,
            trace,
        )
        state.pending = state.pending[heard:]
    return trace


@kernel
def _describe(
    first: int,
    sources: Nodes,
    targets: Nodes,
    amounts: Floats,
    times: Floats,
    attributes: Array,
    unit_days: float,
    limits: Floats,
    accounts: Array,
    account_bytes: Array,
    pairs: Array,
    segments: Array,
    all_totals: Array,
    pending: Array,
    rows: Array,
    is_wanted: bool,
    trace: Array,
) -> tuple[int, int]:
    """Stops early if the table of pairs fills. Returns where it stopped, and the news it read."""
    totals, heard = all_totals[0], 0
    for at in range(first, len(sources)):
        if totals.pairs >= FULL * len(pairs):
            return at, heard
        if at + AHEAD < len(sources):
            one, other = sources[at + AHEAD] + 1, targets[at + AHEAD] + 1
            prefetch(pairs, home_slot(pair_key(one, other), len(pairs)))
            for byte in range(0, ACCOUNT_BYTES + CACHE_LINE, CACHE_LINE):
                prefetch(account_bytes, one * ACCOUNT_BYTES + byte)
                prefetch(account_bytes, other * ACCOUNT_BYTES + byte)

        # A late or undated transfer happens now, as far as the state goes.
        time = totals.clock if math.isnan(times[at]) else times[at]
        if totals.transfers == 0:
            totals.origin = totals.clock = time
        totals.transfers += 1
        totals.clock = max(totals.clock, time)
        now = np.float32((totals.clock - totals.origin) * unit_days)
        while heard < len(pending) and pending[heard].known_at < totals.clock:
            item = pending[heard]
            heard += 1
            if item.is_label:
                accounts[item.source + 1].illicit = item.illicit
            else:
                made = np.float32((item.time - totals.origin) * unit_days)
                news.note_flag(accounts[item.source + 1].flags, made, item.illicit)
                news.note_flag(accounts[item.target + 1].flags, made, item.illicit)

        source, target, row = sources[at] + 1, targets[at] + 1, rows[at]
        payer, payee = accounts[source], accounts[target]
        key = pair_key(source, target)
        slot = pairs[find_slot(pairs, key)]
        totals.pairs += slot.key == 0
        slot.key = key
        pair = slot.up if source <= target else slot.down
        reverse = slot.down if source <= target else slot.up

        size = 0.0 if math.isnan(amounts[at]) else min(abs(amounts[at]), LARGEST_AMOUNT)
        amount = np.float32(max(size, TINY))
        log_amount = math.log(amount)
        near_limit = False
        if pair.count == 0 or now - pair.last < MONTHLY_FROM_DAYS:
            for limit in range(len(limits)):
                near_limit |= JUST_UNDER * limits[limit] <= size < limits[limit]
        bits = 0
        for column in range(attributes.shape[1]):
            if attributes[at, column] >= 0:
                bits |= 1 << (int(attributes[at, column]) + 13 * column) % 63

        row.one_ended = source == 0 or target == 0
        row.internal = source == target or payer.customer == payee.customer > 0
        row.pair_count = pair.count
        row.relay_surprise = row.chain_surprise = 0
        totals.accounts += _wake(row.source, payer, amount, now, bits, is_wanted)
        totals.accounts += (
            _wake(row.target, payee, amount, now, bits, is_wanted) and source != target
        )
        match = flows.describe_match(row.source.received, payer.received, amount, now)
        if is_wanted:
            row.amount, row.negative = amount, amounts[at] < 0
            row.history = min(now, LONGEST_HISTORY)
            _describe_own(row, size, time * unit_days)
            _describe_pair(row, pair, reverse, amount, now)
            _describe_flows(row, payer, payee, amount, log_amount, now, near_limit)
        peers = segments[payer.segment]
        _against_peers(row.source, payer.sent, peers.sent, peers.sent_volume, amount, log_amount)
        peers = segments[payee.segment]
        _against_peers(
            row.target, payee.received, peers.received, peers.received_volume, amount, log_amount
        )
        _describe_relay(row, payer, match)

        if pair.count < FAMILIAR_FROM and source != target and not row.one_ended:
            is_hub = payer.received.sums[NEW_COUNT, WEEK] >= HUB_FROM
            trails.follow(
                row, payer.trail, payee.trail, source, target, log_amount, now, not is_hub
            )
            if pair.count == 0:
                payee.path_length = max(payee.path_length, 1 + (0 if is_hub else payer.path_length))
        chain = row.chain_surprise
        flows.add_transfer(payer.sent, pair, amount, log_amount, now, near_limit, chain)
        kept = flows.add_transfer(payee.received, pair, amount, log_amount, now, near_limit, chain)
        if pair.count == 0:
            pair.first = now
        pair.count += 1
        pair.last = now
        pair.amount += (amount - pair.amount) / min(pair.count, 8)
        trace[at].now, trace[at].kept = now, kept
        trace[at].relayed = match if row.relay_surprise > 0 else -1
    return len(sources), heard


@kernel
def _describe_own(row: Record, size: float, days: float) -> None:
    row.hour = 24 * (days - math.floor(days))
    row.weekday = (math.floor(days) + 3) % 7  # 1970 began on a Thursday
    cents = np.int64(min(size, 1e15) * 100 + 0.5)
    row.roundness = 2 * (cents % 100 == 0) + (cents % 1000 == 0) + (cents % 10_000 == 0)


@kernel
def _describe_pair(row: Record, pair: Record, reverse: Record, amount: float, now: float) -> None:
    row.reverse_count = reverse.count
    row.pair_age = min(now - pair.first, OLDEST_AGE) if pair.count else 0
    row.pair_idle = now - pair.last if pair.count else NEVER
    row.pair_ratio = amount / pair.amount if pair.count else np.nan
    row.reverse_idle = now - reverse.last if reverse.count else NEVER
    row.reverse_ratio = amount / reverse.amount if reverse.count else np.nan


@kernel
def _describe_flows(
    row: Record,
    payer: Record,
    payee: Record,
    amount: float,
    log_amount: float,
    now: float,
    near_limit: bool,
) -> None:
    flows.describe_side(row.source.sent, payer.sent, amount, log_amount, now)
    flows.describe_side(row.source.received, payer.received, amount, log_amount, now)
    flows.describe_side(row.target.sent, payee.sent, amount, log_amount, now)
    flows.describe_side(row.target.received, payee.received, amount, log_amount, now)
    flows.describe_match(row.source.sent, payer.sent, amount, now)
    flows.describe_match(row.target.sent, payee.sent, amount, now)
    flows.describe_match(row.target.received, payee.received, amount, now)
    came, went = payer.received.sums, payer.sent.sums
    for span in range(len(SPANS)):
        row.passed_on[span] = min((went[VOLUME, span] + amount) / came[VOLUME, span], 100)
        row.new_passed_on[span] = min(amount / came[NEW_VOLUME, span], 100)
    if near_limit:
        row.source.near_limit = payer.sent.sums[NEAR_LIMIT, MONTH] + 1
        row.target.near_limit = payee.received.sums[NEAR_LIMIT, MONTH] + 1
        row.structuring = max(
            flows.structuring(payer.sent, amount), flows.structuring(payee.received, amount)
        )


@kernel
def _wake(
    out: Record, account: Record, amount: float, now: float, bits: int, is_wanted: bool
) -> bool:
    """Bring the account up to `now`, and describe it. Returns whether it is new."""
    is_new = account.sent.log_amount.count + account.received.log_amount.count == 0
    if is_new:
        account.first = account.last = now
    out.age = min(now - account.first, OLDEST_AGE)
    out.idle = np.nan if is_new else now - account.last
    flows.fade(account, now)
    account.last = now
    if is_wanted:
        turnover = account.sent.sums[VOLUME, SEASON] + account.received.sums[VOLUME, SEASON]
        out.amount_to_turnover = amount / (turnover + amount)
        out.path_length = account.path_length
        out.new_attributes = bits & ~account.attribute_bits != 0
        out.illicit = account.illicit
        news.describe_flags(out, account.flags, now)
    account.attribute_bits |= bits
    return is_new


@kernel
def _describe_relay(row: Record, payer: Record, match: int) -> None:
    receipt = row.source.received
    if RELAYED_FROM <= receipt.match_ratio <= RELAYED_UP_TO:
        # About how many receipts would match as closely and as lately by chance. Few are large.
        chance = (abs(1 - receipt.match_ratio) + 0.02) * (receipt.match_age + 0.5)
        chance *= (payer.received.sums[COUNT, MONTH] + 3) / SPANS[MONTH]
        chance /= 1 + max(row.source.segment_amount, 0) ** 3
        row.relay_surprise = -math.log(min(chance, 1))
        if row.pair_count < FAMILIAR_FROM and not row.internal:
            row.relayed_surprise = payer.received.recent_chain[match]
            row.chain_surprise = row.relay_surprise + CHAIN_KEEPS * row.relayed_surprise


@kernel
def _against_peers(
    out: Record, side: Record, amounts: Record, volumes: Record, amount: float, log_amount: float
) -> None:
    log_volume = math.log(side.sums[VOLUME, MONTH] + amount)
    out.segment_amount = flows.deviation(amounts, log_amount)
    out.segment_volume = flows.deviation(volumes, log_volume)
    flows.observe(amounts, log_amount, SEGMENT_WINDOW)
    flows.observe(volumes, log_volume, SEGMENT_WINDOW)
