"""How a transfer, and the days before it, differ from an account's own past."""

import numpy as np

from oddnodes.core.graph import wording
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.reasons.transfers.ledger import Statement
from oddnodes.core.reasons.transfers.subject import (
    OWN_SIDE,
    RECENT_DAYS,
    End,
    Finding,
    Side,
    Subject,
    count_or_none,
    others,
    worth,
)

BURST_DAYS = (1, 7, RECENT_DAYS)
SIMILAR_WITHIN = 0.1
DORMANT_DAYS = 14
LARGER = 1.2  # times the largest earlier amount
FASTER = 2  # times the earlier pace


def large_amount(subject: Subject) -> Finding | None:
    found = amount(subject)
    return None if found.typical and subject.amount < LARGER * found.typical else found


def amount(subject: Subject) -> Finding:
    """Against the end for which it is the more unusual."""
    found: list[tuple[float, End]] = []
    for end, side in OWN_SIDE.items():
        earlier = subject.usual(subject.past(subject.account(end), side), subject.time)
        if subject.amount > 0 and (earlier.amount > 0).any():
            found.append((float(np.nanmax(earlier.amount)), end))
    text, value = subject.described(), None if np.isnan(subject.amount) else subject.amount
    if not found:
        return Finding(text, subject.row, value)
    largest, end = min(found)
    text += (
        f"; the most that {subject.ledger.name(subject.account(end))} had {OWN_SIDE[end]} at once "
        f"{subject.before(subject.time)} was {wording.amount(largest)}"
    )
    return Finding(text, subject.row, value, largest)


def flow(subject: Subject, end: End, side: Side) -> Finding | None:
    rows = subject.past(subject.account(end), side)
    burst, days = _burst(subject, rows)
    if not len(burst):
        return None
    earlier = subject.usual(rows, burst.time[0])
    if not _stands_out(subject, burst, days, earlier):
        return None
    text = (
        f"{subject.ledger.name(subject.account(end))} {side} "
        f"{wording.counted(burst.transfers, 'transfer')}{worth(burst)} {subject.when(burst)}, "
        f"against {count_or_none(earlier.transfers)}{worth(earlier)} "
        f"{subject.before(burst.time[0])}"
    )
    return Finding(text, burst, burst.transfers, earlier.transfers)


def new_counterparties(subject: Subject, end: End, side: Side) -> Finding | None:
    """The first transfer with each, in that direction."""
    account = subject.account(end)
    rows = subject.past(account, side)
    rows = rows[(others(rows, side) != NO_NODE) & (others(rows, side) != account)]
    firsts = rows[np.sort(np.unique(others(rows, side), return_index=True)[1])]
    burst, days = _burst(subject, firsts)
    if not len(burst) or burst.number.tolist() == [subject.number]:  # `pair` tells of that one
        return None
    earlier = subject.usual(firsts, burst.time[0])
    if not _stands_out(subject, burst, days, earlier):
        return None
    verb, noun = ("paid", "payee") if side == "sent" else ("was paid by", "payer")
    text = (
        f"{subject.ledger.name(account)} {verb} {subject.names(others(burst, side))} for the first "
        f"time {subject.when(burst)}: {wording.counted(len(burst), f'new {noun}')}"
        f"{worth(burst)}, against {count_or_none(len(earlier))}{worth(earlier)} "
        f"{subject.before(burst.time[0])}"
    )
    return Finding(text, burst, len(burst), len(earlier))


def similar_amounts(subject: Subject, end: End, side: Side) -> Finding | None:
    rows = subject.recent(subject.past(subject.account(end), side))
    rows = rows[np.abs(rows.amount - subject.amount) <= SIMILAR_WITHIN * subject.amount]
    if len(rows) < 2:
        return None
    text = (
        f"{subject.ledger.name(subject.account(end))} {side} "
        f"{wording.counted(len(rows), 'amount')} within a tenth of "
        f"{wording.amount(subject.amount)} {subject.when(rows)}"
    )
    return Finding(text, rows, len(rows))


def pair(subject: Subject) -> Finding | None:
    if NO_NODE in (subject.source, subject.target) or np.isnan(subject.time):
        return None
    sent = subject.past(subject.source, "sent")
    earlier = sent[sent.target == subject.target][:-1]
    if not len(earlier):
        return Finding(f"{subject.described()}, and had never paid it before", subject.row, 0)
    text = (
        f"{subject.described()}, after {wording.counted(earlier.transfers, 'transfer')}"
        f"{worth(earlier)} to it {subject.when(earlier)}"
    )
    return Finding(text, earlier + subject.row, earlier.transfers)


def dormancy(subject: Subject, end: End) -> Finding | None:
    """A recent first appearance, or the longest silence that ended of late."""
    rows = subject.past(subject.account(end))
    if not len(recent := subject.recent(rows)):
        return None
    name = subject.ledger.name(subject.account(end))
    if len(recent) == len(rows):
        text = f"{name} first appears in the transfers {subject.when(rows[:1])}"
        return Finding(text, rows[:1])
    rows = rows[-len(recent) - 1 :]
    last = int(np.argmax(np.diff(rows.time)))
    ends = rows[last : last + 2]
    if (silence := float(np.ptp(ends.time))) < DORMANT_DAYS * subject.day:
        return None
    text = (
        f"{name} had no transfer for {wording.duration(silence, subject.unit)}, "
        f"{subject.when(ends)}"
    )
    return Finding(text, ends, silence / subject.day)


def _burst(subject: Subject, rows: Statement) -> tuple[Statement, int]:
    """The last day, week or month: whichever is busiest for the root of its length."""
    spans = [(subject.recent(rows, days), days) for days in BURST_DAYS]
    return max(spans, key=lambda span: (len(span[0]) - 1) / span[1] ** 0.5)


def _stands_out(subject: Subject, burst: Statement, days: int, earlier: Statement) -> bool:
    """In transfers or in money for each day. A sentence about a usual month explains nothing."""
    if not len(earlier):
        return True
    expected = FASTER * min(days / max(subject.days_on_record(burst.time[0]), 1), 1)
    if burst.transfers > max(expected * earlier.transfers, 1):
        return True
    return burst.total > max(expected, FASTER / earlier.transfers) * earlier.total
