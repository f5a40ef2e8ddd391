"""What is known of a transfer besides the money: its hour, attributes, ends and earlier alerts."""

from datetime import timedelta

from oddnodes.core.graph import wording
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.reasons.transfers.subject import End, Finding, Subject, worth

REMEMBERED_DAYS = 90


def time_of_day(subject: Subject) -> Finding | None:
    if subject.unit != "seconds" or not abs(subject.time) <= wording.CALENDAR_SECONDS:
        return None
    moment = wording.EPOCH + timedelta(seconds=subject.time)
    hour = f" at {moment:%H:%M} UTC" if subject.time % wording.DAY else ""
    return Finding(f"the transfer was made on a {moment:%A}{hour}", subject.row)


def attributes(subject: Subject) -> Finding | None:
    given = subject.ledger.attributes(subject.number)
    said = [f"{name} is {value}" for name, value in given.items()]
    text = f"the transfer's {wording.listing(said, most=len(said))}"
    return Finding(text, subject.row) if said else None


def feature(subject: Subject, end: End, name: str) -> Finding | None:
    account, graph = subject.account(end), subject.ledger.graph
    if account == NO_NODE or (value := subject.ledger.feature(account, name)) is None:
        return None
    owner = f"{name} of {subject.ledger.name(account)}"
    if isinstance(value, str):
        return Finding(f"{owner} is {value}", subject.row[:0])
    shown = wording.date(value) if name in graph.date_features else f"{value:,.15g}"
    return Finding(f"{owner} is {shown}", subject.row[:0], value)


def earlier_alerts(subject: Subject, end: End) -> Finding | None:
    rows = subject.recent(subject.past(subject.account(end))[:-1], REMEMBERED_DAYS)
    if not len(rows := rows[rows.score >= subject.ledger.conventions.threshold]):
        return None
    text = (
        f"{subject.ledger.name(subject.account(end))} had "
        f"{wording.counted(len(rows), 'earlier transfer')}{worth(rows)} that reached the alert "
        f"threshold {subject.when(rows)}"
    )
    return Finding(text, rows, len(rows))


def known_illicit(subject: Subject, end: End) -> Finding | None:
    """By the flags that were known at the time, or else by a dated label."""
    account, graph = subject.account(end), subject.ledger.graph
    if account == NO_NODE:
        return None
    name, flag = subject.ledger.name(account), graph.transfers.flag
    if graph.label_delay is not None and len(flag):
        rows = subject.past(account)
        rows = rows[rows.number < len(flag)]
        known_at = graph.transfers.flags_known_at(graph.label_delay * subject.day, rows.number)
        if len(rows := rows[(flag[rows.number] == 1) & (known_at < subject.time)]):
            text = (
                f"{name} had {wording.counted(len(rows), 'transfer')}{worth(rows)} already known "
                f"to be flagged, made {subject.when(rows)}"
            )
            return Finding(text, rows, len(rows))
    if (since := subject.ledger.illicit_since(account)) < subject.time:
        text = f"{name} has been known to be illicit since {wording.date(since, subject.unit)}"
        return Finding(text, subject.row)
    return None
