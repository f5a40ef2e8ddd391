"""The audit trail. Rows are only ever added."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from oddnodes.store.database import Database, Transaction, as_json_text
from oddnodes.store.tables import audit, now

_INSERT = sa.insert(audit).inline()
_INSERT_IN_SQLITE = (
    "INSERT INTO audit (at, key, action, resource_id, detail) VALUES (?, ?, ?, ?, ?)"
)
_COMMITS_PER_CHECKPOINT = 256
_MOST_IN_A_BATCH, _BYTES_IN_A_BATCH = 500, 2**20


@dataclass(frozen=True)
class Entry:
    key: str
    action: str
    resource_id: str
    detail: object  # a dict, a dataclass or a pydantic model
    at: str = field(default_factory=now)


@dataclass(frozen=True)
class RecordedEntry:
    id: int
    at: str
    key: str
    action: str
    resource_id: str


def append(transaction: Transaction, *entries: Entry) -> None:
    transaction.execute(_INSERT, [vars(entry) for entry in entries])


class Audit:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._commits = 0

    def record(self, entries: list[Entry]) -> None:
        with self._database.engine.begin() as transaction:
            append(transaction, *entries)

    def record_without_waiting(self, entries: list[Entry]) -> bool:
        """False where it would wait for a lock, the network or the disk. For one thread only."""
        self._commits += 1
        # Every so often `record` must move SQLite's log into the database, and then start it anew.
        if not self._database.embedded or self._commits % _COMMITS_PER_CHECKPOINT < 2:
            return False
        rows = [(e.at, e.key, e.action, e.resource_id, as_json_text(e.detail)) for e in entries]
        try:
            with self._impatient:
                self._impatient.executemany(_INSERT_IN_SQLITE, rows)
        except sqlite3.OperationalError:
            return False
        return True

    @cached_property
    def _impatient(self) -> Any:
        return self._database.sqlite_connection("busy_timeout=0", "wal_autocheckpoint=0")

    def page(
        self, offset: int, limit: int, before: int | None, **wanted: str | None
    ) -> tuple[Iterator[list[tuple[RecordedEntry, str]]], int]:
        """Batches of entries, each with its detail as JSON text, and the number that match."""
        filters = {column: value for column, value in wanted.items() if value is not None}
        query = sa.select(audit.c.id).filter_by(**filters).order_by(audit.c.id.desc())
        if before is not None:
            query = query.where(audit.c.id < before)
        rows, total = self._database.page(query, offset, limit)
        return self._batches([row.id for row in rows]), total

    def _batches(self, ids: list[int]) -> Iterator[list[tuple[RecordedEntry, str]]]:
        """An entry can be as large as a request, so a page is never read whole."""
        detail = sa.cast(audit.c.detail, sa.Text)
        head = [audit.c[part.name] for part in fields(RecordedEntry)]

        def select(among: list[int], *columns: Any) -> list[Any]:
            query = sa.select(*columns).where(audit.c.id.in_(among)).order_by(audit.c.id.desc())
            return self._database.rows(query)

        for first in range(0, len(ids), _MOST_IN_A_BATCH):
            batches: defaultdict[int, list[int]] = defaultdict(list)
            size = 0
            for id, length in select(
                ids[first:][:_MOST_IN_A_BATCH], audit.c.id, sa.func.length(detail)
            ):
                size += length
                batches[size // _BYTES_IN_A_BATCH].append(id)
            for batch in batches.values():
                yield [(RecordedEntry(*row[:-1]), row[-1]) for row in select(batch, *head, detail)]
