"""Monitors' webhooks, and the events that are still to be delivered to them."""

import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass

import sqlalchemy as sa

from oddnodes.store import audit
from oddnodes.store.database import Database
from oddnodes.store.monitor_tables import outbox, webhooks
from oddnodes.store.monitors import LockedLog


@dataclass(frozen=True)
class Webhook:
    url: str
    secret: str


@dataclass(frozen=True)
class Event:
    id: str
    payload: str
    attempts: int  # this one included
    webhook: Webhook


@dataclass(frozen=True)
class Backlog:
    events: int
    last_error: str | None


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def set_webhook(self, monitor_id: str, webhook: Webhook | None, entry: audit.Entry) -> None:
        """Waiting events go to the new address at once, or are dropped if there is none."""
        with self._database.engine.begin() as transaction:
            transaction.execute(sa.delete(webhooks).filter_by(monitor_id=monitor_id))
            if webhook:
                transaction.execute(sa.insert(webhooks), vars(webhook) | {"monitor_id": monitor_id})
                again = sa.update(outbox).filter_by(monitor_id=monitor_id)
                transaction.execute(again.values(due_at=0, attempts=0))
            else:
                transaction.execute(sa.delete(outbox).filter_by(monitor_id=monitor_id))
            audit.append(transaction, entry)

    def webhook(self, monitor_id: str) -> Webhook | None:
        row = self._database.row(_webhook_of(monitor_id))
        return row and Webhook(*row)

    def has_webhooks(self) -> bool:
        return self._database.row(sa.select(webhooks.c.monitor_id).limit(1)) is not None

    def add(self, log: LockedLog, payloads: Iterable[str]) -> None:
        if log.transaction.execute(_webhook_of(log.monitor_id)).first():
            shared = {"monitor_id": log.monitor_id, "attempts": 0}
            rows = [
                shared
                | {"id": f"msg_{secrets.token_hex(12)}", "payload": one, "due_at": time.time()}
                for one in payloads
            ]
            log.transaction.execute(sa.insert(outbox), rows)

    def claim(self, most: int, seconds: float) -> list[Event]:
        """Due events, which no other server will take for so many seconds."""
        now = time.time()
        due = sa.select(
            outbox.c.id, outbox.c.payload, outbox.c.attempts, *webhooks.c["url", "secret"]
        )
        due = due.join(webhooks, webhooks.c.monitor_id == outbox.c.monitor_id)
        due = due.where(outbox.c.due_at <= now).order_by(outbox.c.due_at).limit(most)
        found = {row.id: row for row in self._database.rows(due)}
        if not found:
            return []
        taking = sa.update(outbox).where(outbox.c.id.in_(found), outbox.c.due_at <= now)
        taking = taking.values(due_at=now + seconds, attempts=outbox.c.attempts + 1)
        with self._database.engine.begin() as transaction:
            taken = set(transaction.execute(taking.returning(outbox.c.id)).scalars())
        return [
            Event(row.id, row.payload, row.attempts + 1, Webhook(row.url, row.secret))
            for row in found.values()
            if row.id in taken
        ]

    def remove(self, event: Event) -> None:
        self._database.change(sa.delete(outbox).filter_by(id=event.id))

    def put_off(self, event: Event, seconds: float, error: str) -> None:
        row = sa.update(outbox).filter_by(id=event.id)
        self._database.change(row.values(due_at=time.time() + seconds, last_error=error))

    def backlog(self, monitor_id: str) -> Backlog:
        query = sa.select(sa.func.count(), sa.func.max(outbox.c.last_error))
        return Backlog(*self._database.row(query.where(outbox.c.monitor_id == monitor_id)))


def _webhook_of(monitor_id: str) -> sa.Select[str, str]:
    return sa.select(webhooks.c.url, webhooks.c.secret).filter_by(monitor_id=monitor_id)
