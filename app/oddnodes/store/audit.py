"""The audit trail. Rows are only ever added."""

from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from oddnodes.store.database import Database, Page, Transaction
from oddnodes.store.tables import audit, now

_INSERT = sa.insert(audit).inline()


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
    detail: dict[str, Any]


def append(transaction: Transaction, *entries: Entry) -> None:
    transaction.execute(_INSERT, [vars(entry) for entry in entries])


class Audit:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, entries: list[Entry]) -> None:
        with self._database.engine.begin() as transaction:
            append(transaction, *entries)

    def page(self, offset: int, limit: int, **wanted: str | None) -> Page:
        filters = {column: value for column, value in wanted.items() if value is not None}
        query = sa.select(audit).filter_by(**filters).order_by(audit.c.id.desc())
        rows, total = self._database.page(query, offset, limit)
        return Page([RecordedEntry(**row._asdict()) for row in rows], total)
