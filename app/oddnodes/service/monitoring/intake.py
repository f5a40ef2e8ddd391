"""Scoring and keeping transfers. One commit holds them, their cases and the audit entry."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from oddnodes.core.graph.wording import DAY
from oddnodes.core.monitoring.casebook import Changes
from oddnodes.core.monitoring.entries import Batch, Setup, TransfersEntry
from oddnodes.core.monitoring.history import case_transfer
from oddnodes.errors import InvalidInputError
from oddnodes.service.monitoring import stored
from oddnodes.service.monitoring.case_ids import CaseKey
from oddnodes.service.monitoring.replica import Replica
from oddnodes.store import audit
from oddnodes.store.monitors import LockedLog

# Time zones, and a weekend's value dates. Steps have no real clock to be held against.
_DAYS_AHEAD, _DAYS_AHEAD_IN_STEPS = 4, 366


@dataclass(frozen=True)
class Incoming:
    """Transfers whose ends are still names. Columns after `time` may be empty."""

    id: list[str]
    source: list[str | None]
    target: list[str | None]
    weight: list[float | None]
    time: list[float | None]
    count: list[float] = field(default_factory=list)
    flag: list[int | None] = field(default_factory=list)
    attributes: dict[str, list[str | None]] = field(default_factory=dict)


@dataclass(frozen=True)
class Receipt:
    """In the order sent."""

    model_id: str
    scores: list[float]
    cases: dict[int, int]  # the row of each alert -> its case
    new_rows: list[int]


@dataclass(frozen=True)
class Sorted:
    """A call's transfers, less those that are known or that it repeats."""

    new_accounts: list[str]
    batch: Batch
    new_rows: list[int]
    known: dict[int, stored.StoredTransfer]
    repeats: dict[int, int]  # a row -> the earlier row with its id


def take(
    replica: Replica,
    incoming: Incoming,
    entry_of: Callable[[object], audit.Entry],
    *,
    explain: bool = False,
) -> Receipt:
    stored.prepare(replica, incoming.id)
    with replica.writing() as log:
        call = sort_out(replica, incoming)
        scores: list[float] = []
        cases: dict[int, int] = {}
        detail = {"transfers": len(incoming.id), "new": len(call.batch)}
        if call.new_rows:
            replica.changing()
            entry, changes = replica.running.take(call.new_accounts, call.batch, explain=explain)
            replica.append(log, entry)
            if changes.members:
                _record_cases(replica, log, entry, changes)
            scores, cases = entry.answers.score, entry.answers.case
            detail |= {"alerts": len(cases), "sequence": replica.position.sequence}
        audit.append(log.transaction, entry_of(detail))
        model_id = replica.setup.champion.model_id
    if len(scores) < len(incoming.id):
        answers = {row: (scores[n], cases.get(n)) for n, row in enumerate(call.new_rows)}
        answers |= {row: (known.score, known.case) for row, known in call.known.items()}
        answers |= {row: answers[earlier] for row, earlier in call.repeats.items()}
        scores = [answers[row][0] for row in range(len(answers))]
        cases = {row: case for row, (_, case) in answers.items() if case is not None}
    return Receipt(model_id, scores, cases, call.new_rows)


def sort_out(replica: Replica, incoming: Incoming) -> Sorted:
    """Raises if anything in the call cannot be kept. It changes nothing."""
    ends: list[str | None] = [None] * (2 * len(incoming.id))
    ends[::2], ends[1::2] = incoming.source, incoming.target
    numbers, new_accounts = replica.running.accounts.numbers(ends)
    batch = Batch(
        incoming.id,
        numbers[::2],
        numbers[1::2],
        incoming.weight,
        incoming.time,
        incoming.count,
        incoming.flag,
        incoming.attributes,
    )
    known, repeats = stored.by_id(replica, batch.id), {}
    for row, first in known.items():
        if not first.content.has_expired:
            _check_same(batch, row, first.content, "was sent before")
    if len(set(batch.id)) < len(batch):
        first_row: dict[str, int] = {}
        for row, transfer_id in enumerate(batch.id):
            if (earlier := first_row.setdefault(transfer_id, row)) < row:
                _check_same(batch, row, batch.content(earlier), "is in this call twice")
                repeats[row] = earlier
    new_rows = list(range(len(batch)))
    if known or repeats:
        new_rows = [row for row in new_rows if row not in known and row not in repeats]
        batch = batch.select(new_rows)
    latest = latest_allowed(replica.setup, replica.running.clock)
    if max(filter(None, batch.time), default=latest) > latest:
        row = next(row for row, at in enumerate(batch.time) if at and at > latest)
        raise InvalidInputError(
            f"Transfer {batch.id[row]!r} has a `time` far in the future. Correct it; nothing in"
            " this call was kept."
        )
    return Sorted(new_accounts, batch, new_rows, known, repeats)


def latest_allowed(setup: Setup, clock: float) -> float:
    if setup.conventions.unit == "steps":
        return clock + _DAYS_AHEAD_IN_STEPS * setup.conventions.day
    if setup.history_end > latest_real_time():  # a simulation, to which that is no guide
        return clock + _DAYS_AHEAD_IN_STEPS * DAY
    return latest_real_time()


def latest_real_time() -> float:
    return time.time() + _DAYS_AHEAD * DAY


def _check_same(batch: Batch, row: int, first: stored.Content, how: str) -> None:
    if name := stored.difference(first, batch.content(row)):
        raise InvalidInputError(
            f"Transfer {batch.id[row]!r} {how}, with another `{name}`. Give a new transfer a new"
            " id; nothing in this call was kept."
        )


def _record_cases(
    replica: Replica, log: LockedLog, entry: TransfersEntry, changes: Changes
) -> None:
    store, running = replica.service.store, replica.running
    stop = running.next_transfer
    first = stop - len(entry.batch)
    numbers = {member.watched.number for member in changes.members}
    found = {n: stored.from_entry(entry, stop, n) for n in numbers if n >= first}
    found |= {one.number: one for one in stored.by_number(replica, numbers - found.keys())}
    names = running.accounts.names, running.accounts.customers
    transfers = [
        (changes.survivor(member.case), case_transfer(member, one.id, one.content, *names))
        for member in changes.members
        for one in [found[member.watched.number]]
    ]
    merged = {absorbed: changes.survivor(absorbed) for absorbed in changes.merged}
    store.cases.record(log, [case.header for case in changes.cases.values()], transfers, merged)

    def event(case: int) -> str:
        absorbed = [str(CaseKey(replica.id, one)) for one, into in merged.items() if into == case]
        data = {"monitor_id": replica.id, "case_id": str(CaseKey(replica.id, case))}
        return json.dumps(
            {
                "type": "case.opened" if case >= first else "case.grown",
                "timestamp": datetime.now(UTC).isoformat(),
                "data": data | {"merged_case_ids": absorbed},
            }
        )

    store.outbox.add(log, map(event, sorted(changes.cases.keys() - merged.keys())))
