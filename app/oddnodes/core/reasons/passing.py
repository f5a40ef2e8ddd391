"""How what an account sent follows from what it received."""

from bisect import bisect_left, insort
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from oddnodes.core.features.timing import WAVE
from oddnodes.core.features.turnaround import RELAY_TOLERANCE
from oddnodes.core.graph.wording import amount, percent
from oddnodes.core.reasons.flow import MOST_CITED, Flow, joined, most_telling, when
from oddnodes.core.reasons.measure import (
    DULL,
    VIVID,
    Finding,
    Measure,
    Statement,
    absent,
    at_least,
    average,
    cite,
    leaving_out,
)
from oddnodes.core.reasons.scene import Account


def match_relays(came: Flow, went: Flow, window: float) -> tuple[Flow, Flow]:
    """Receipts, and the payment that passes on each. Both flows are in order of time.

    Each payment takes the unused receipt of the window before it that is nearest in amount, or the
    latest of equal ones, if the two differ by less than `RELAY_TOLERANCE` of the receipt.
    """
    times, sizes = came.time.tolist(), came.amount.tolist()
    waiting: list[tuple[float, int]] = []  # by amount; expired ones go when they are met
    receipts, payments, arrived = [], [], 0
    for row, (now, paid) in enumerate(zip(went.time.tolist(), went.amount.tolist(), strict=True)):
        while arrived < len(times) and times[arrived] <= now:
            if sizes[arrived] > 0 and now - times[arrived] <= window:
                insort(waiting, (sizes[arrived], arrived))
            arrived += 1
        while waiting and paid > 0:
            above = bisect_left(waiting, (paid, len(times)))
            places = [above - 1] if above else []
            if above < len(waiting):
                places.append(bisect_left(waiting, (waiting[above][0], len(times))) - 1)
            places = [
                at for at in places if abs(waiting[at][0] - paid) < RELAY_TOLERANCE * waiting[at][0]
            ]
            if not places:
                break
            _, receipt = waiting.pop(min(places, key=lambda at: abs(waiting[at][0] - paid)))
            if now - times[receipt] <= window:
                receipts.append(receipt)
                payments.append(row)
                break
    return came[receipts], went[payments]


def in_and_out(account: Account, receipt: Flow, payment: Flow) -> str:
    """Such as "received 900 from A on 3 March 2025 and sent 890 to B 43 hours later"."""
    lag = float(payment.time[0] - receipt.time[0])
    after = f"{account.duration(abs(lag))} {'later' if lag > 0 else 'earlier'}"
    sent = f"sent {payment.size()} {payment.who()}"
    return f"{receipt.told()} and {sent} {after if lag else 'at the same recorded time'}"


def largest_relay(account: Account, receipts: Flow, payments: Flow) -> str:
    largest = [int(payments.amount.argmax())]
    return in_and_out(account, receipts[largest], payments[largest])


def relays(came: Flow, went: Flow, account: Account) -> Finding:
    receipts, payments = account.once(_relays)

    def lead() -> str:
        same = "nearly the amount received" if account.graph.weighted else "a receipt"
        return f"passed on {same}" + (f" {len(payments):,} times" if len(payments) > 1 else " once")

    return Finding(len(payments), lambda: _tell_relays(account, receipts, payments, lead))


def relayed_share(came: Flow, went: Flow, account: Account) -> Finding | None:
    if (sent := account.flow("out").total) <= 0:
        return None
    receipts, payments = account.once(_relays)
    value = payments.total / sent

    def lead() -> str:
        return f"sent {payments.size()} straight on, {percent(value)} of all that it sent"

    return Finding(value, lambda: _tell_relays(account, receipts, payments, lead))


def sent_share(came: Flow, went: Flow, account: Account) -> Finding | None:
    if (turnover := came.total + went.total) <= 0:
        return None
    value = went.total / turnover
    return Finding(value, lambda: _both(came, went, f"{percent(value)} of its turnover went out"))


def passed_on(came: Flow, went: Flow, account: Account) -> Finding | None:
    """A payment passes on no more than had come in and was still there."""
    if min(came.total, went.total) <= 0:
        return None
    passed = min(came.total, went.total)
    if account.graph.timed:
        receipts, payments = (flow.dated().priced() for flow in (came, went))
        if not len(receipts) or not len(payments):
            return None
        so_far = np.append(0, receipts.amount.cumsum())
        held = so_far[receipts.time.searchsorted(payments.time, "right")]
        # The most that can pass is the least of: all receipts so far, and all payments to come.
        to_come = np.append(payments.amount[::-1].cumsum()[::-1], 0)
        passed = max(float((np.append(0, held) + to_come).min()), 0)
    value = passed / max(came.total, went.total)
    undated = account.graph.timed and np.isnan(joined(came, went).time).any()
    share = at_least(bool(undated)) + percent(value)
    if not account.graph.timed:
        ending = f"the smaller is {share} of the larger"
    elif came.total >= went.total:
        ending = f"{share} of what came in went out afterwards"
    else:
        ending = f"{share} of what went out had come in before"
    return Finding(value, lambda: _both(came, went, ending))


def size_ratio(came: Flow, went: Flow, account: Account) -> Finding | None:
    came, went = came.priced(), went.priced()
    if min(came.total, came.transfers, went.transfers) <= 0 or not account.graph.weighted:
        return None
    receipt, payment = came.total / came.transfers, went.total / went.transfers

    def tell() -> Statement:
        received, sent = amount(average(receipt)), amount(average(payment))
        text = f"received {received} and sent {sent} in an average transfer{when(came, went)}"
        return cite(text, came, went)

    return Finding(payment / receipt, tell)


def delay(shortest: bool, came: Flow, went: Flow, account: Account) -> Finding:
    following = went.time.searchsorted(came.time)
    receipts = came[following < len(went)]
    if not len(receipts):
        return absent("made no payment after any receipt")
    payments = went[following[following < len(went)]]
    waits = payments.time - receipts.time
    value = float(waits.min() if shortest else waits.mean())

    def tell() -> Statement:
        quickest = np.flatnonzero(waits == waits.min())[-1:]
        example = in_and_out(account, receipts[quickest], payments[quickest])
        if shortest or len(receipts) == 1:
            return cite(
                f"{example}, its quickest turnaround", receipts[quickest], payments[quickest]
            )
        wait = f"{account.duration(value)} after a receipt on average"
        return _cite_pairs(
            f"made its next payment {wait}; at the quickest it {example}", receipts, payments
        )

    return Finding(value, tell)


def sent_quickly(came: Flow, went: Flow, account: Account) -> Finding | None:
    if not went.transfers:
        return None
    before = came.time.searchsorted(went.time, "right") - 1
    quick = (before >= 0) & (went.time - came.time[before] <= account.setting.window)
    value = went[quick].transfers / went.transfers

    def tell() -> Statement:
        within = f"within {account.duration(account.setting.window)} of a receipt"
        if not quick.any():
            return cite(f"made no payment {within}")
        text = f"{went[quick].told()} {within}: {percent(value)} of its payments"
        return _cite_pairs(text, came[before[quick]], went[quick])

    return Finding(value, tell)


def lag(which: str, came: Flow, went: Flow, account: Account) -> Finding:
    receipt, payment = (flow[[0 if which == "first" else -1]] for flow in (came, went))
    ending = f"its {which} receipt and its {which} payment"
    return Finding(
        float(payment.time[0] - receipt.time[0]),
        lambda: cite(f"{in_and_out(account, receipt, payment)}, {ending}", receipt, payment),
    )


def _relays(account: Account) -> tuple[Flow, Flow]:
    came, went = account.flow("in").dated(), account.flow("out").dated()
    return match_relays(came, went, WAVE * account.setting.window)


def _tell_relays(
    account: Account, receipts: Flow, payments: Flow, lead: Callable[[], str]
) -> Statement:
    within = f"within {account.duration(WAVE * account.setting.window)}"
    if not len(payments):
        return cite(f"made no payment that nearly matches a receipt {within} before it")
    which = ":" if len(payments) == 1 else f", each {within}; the largest time it"
    text = f"{lead()}{which} {largest_relay(account, receipts, payments)}"
    return _cite_pairs(text, receipts, payments)


def _cite_pairs(text: str, receipts: Flow, payments: Flow) -> Statement:
    """A cited payment keeps its receipt."""
    chosen = most_telling(payments, MOST_CITED // 2)
    cited = cite(text, receipts[chosen], payments[chosen]).transfers
    return cite(text, receipts, payments)._replace(transfers=cited)


def _both(came: Flow, went: Flow, ending: str) -> Statement:
    received, sent = (f"{flow.words.verb} {flow.size()} {flow.who()}" for flow in (came, went))
    return cite(f"{received} and {sent}{when(came, went)}: {ending}", came, went)


def _measure(
    code: str,
    find: Callable[[Flow, Flow, Account], Finding | None],
    unit: str,
    timed: bool = True,
    one_sided: tuple[float, float] = (np.nan, np.nan),
    **traits: Any,
) -> Measure:
    """`one_sided` is the figure of an account that only received, and of one that only sent."""

    def on_both_sides(account: Account) -> Finding | None:
        came, went = account.flow("in"), account.flow("out")
        if not len(came) and not len(went):
            return absent("neither received nor sent anything", 0 if find is relays else np.nan)
        if not len(came) or not len(went):
            flow, empty = (came, went) if len(came) else (went, came)
            value = one_sided[flow is went]
            return Finding(value, lambda: cite(f"{flow.told()}, and {empty.told()}", flow))
        if not timed:
            return find(came, went, account)
        receipts, payments = came.dated(), went.dated()
        finding = find(receipts, payments, account) if len(receipts) and len(payments) else None
        return finding and leaving_out(finding, joined(came, went), "time")

    return Measure(code, on_both_sides, unit, "passing", local=True, **traits)


_share = partial(_measure, unit="share", risk=1)
_wait = partial(_measure, unit="duration", risk=-1)
_lag = partial(_measure, unit="duration", than=("later", "sooner"), clarity=DULL)
_SIZES = "larger payments for its receipts", "smaller payments for its receipts"

MEASURES = [
    _measure("sent_share", sent_share, "share", timed=False, one_sided=(0, 1)),
    _measure("size_ratio", size_ratio, "ratio", timed=False, than=_SIZES, clarity=DULL),
    _measure("matched_relays", relays, "time", one_sided=(0, 0), risk=1, clarity=VIVID),
    _share("matched_share", relayed_share, clarity=VIVID),
    _share("passed_through", passed_on, timed=False, one_sided=(0, 0)),
    _share("sent_quickly", sent_quickly),
    _wait("receipt_to_payment", partial(delay, False)),
    _wait("shortest_delay", partial(delay, True)),
    _lag("first_lag", partial(lag, "first")),
    _lag("last_lag", partial(lag, "last")),
]
