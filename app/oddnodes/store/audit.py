"""The audit trail. Rows are only ever added."""

import sqlalchemy as sa

from oddnodes.core.types import Plain
from oddnodes.store.database import Database, Page, Transaction
from oddnodes.store.tables import audit, now

_INSERT = sa.insert(audit).inline()


def entry(key: str, action: str, resource_id: str, detail: Plain) -> Plain:
    return {"at": now(), "key": key, "action": action, "resource_id": resource_id, "detail": detail}


def append(transaction: Transaction, *entries: Plain) -> None:
    transaction.execute(_INSERT, entries)


class Audit:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, entries: list[Plain]) -> None:
        with self._database.engine.begin() as transaction:
            append(transaction, *entries)

    def page(self, offset: int, limit: int, **wanted: str | None) -> Page:
        filters = {column: value for column, value in wanted.items() if value is not None}
        query = sa.select(audit).filter_by(**filters).order_by(audit.c.id.desc())
        rows, total = self._database.page(query, offset, limit)
        return Page([row._asdict() for row in rows], total)
