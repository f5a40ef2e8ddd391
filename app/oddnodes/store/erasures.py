"""What an erasure reads and writes in the database, and the list of ids that it works from."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from oddnodes.core.monitoring.case import CaseTransfer
from oddnodes.store.cases import StoredDecision
from oddnodes.store.database import Database, Transaction
from oddnodes.store.erasure_tables import erasure_count
from oddnodes.store.incoming import write_durably
from oddnodes.store.monitor_tables import case_transfers, cases, monitor_log, monitors
from oddnodes.store.packed import pack, unpack
from oddnodes.store.resources import UNFINISHED, Resource
from oddnodes.store.tables import audit, dependencies, resources

_ROWS_AT_ONCE = 500
_STAND_INS = "stand-ins"


class Swap:
    """One transaction, during which no job ends, no monitor's log grows and no hold is placed."""

    def __init__(self, transaction: Transaction) -> None:
        self.transaction = transaction
        transaction.execute(sa.update(erasure_count).values(done=erasure_count.c.done + 1))
        # Every replica loads its checkpoint again, and one that is being saved is not taken.
        transaction.execute(sa.update(monitors).values(generation=monitors.c.generation + 1))

    def ready(self) -> set[str]:
        return set(self.transaction.scalars(sa.select(resources.c.id).filter_by(status="ready")))

    def resource(self, resource_id: str, **values: object) -> None:
        self.transaction.execute(sa.update(resources).filter_by(id=resource_id).values(**values))

    def monitor(
        self,
        monitor_id: str,
        entries: Mapping[int, object],
        transfers: Mapping[int, CaseTransfer],
        decisions: Mapping[int, StoredDecision],
    ) -> None:
        """Each by its sequence or number."""
        rewrite_log(self.transaction, monitor_id, entries)
        _rewrite(self.transaction, monitor_id, "number", case_transfers.c.transfer, transfers)
        _rewrite(self.transaction, monitor_id, "number", cases.c.decision, decisions)


def rewrite_log(transaction: Transaction, monitor_id: str, entries: Mapping[int, object]) -> None:
    _rewrite(transaction, monitor_id, "sequence", monitor_log.c.entry, entries)


def _rewrite(
    transaction: Transaction, monitor_id: str, key: str, column: Any, changes: Mapping[int, object]
) -> None:
    for number, value in changes.items():
        row = sa.update(column.table).filter_by(monitor_id=monitor_id, **{key: number})
        transaction.execute(row.values({column: pack(value)}))


class Erasures:
    def __init__(self, database: Database) -> None:
        self._database = database

    def done(self) -> int:
        return self._database.row(sa.select(erasure_count.c.done))[0]

    @contextmanager
    def swapping(self) -> Iterator[Swap]:
        """On the disk when the block ends, since the old files go next."""
        with self._database.durable.begin() as transaction:
            yield Swap(transaction)

    def resources(self, *, unfinished: bool = False) -> Iterator[Resource]:
        """Oldest first, so that each comes after those that it needs."""
        query = sa.select(resources.c.id).order_by(resources.c.created_at)
        query = query.where(resources.c.status.in_(UNFINISHED)) if unfinished else query
        ids = [row.id for row in self._database.rows(query)]
        for first in range(0, len(ids), _ROWS_AT_ONCE):
            chosen = sa.select(resources).where(resources.c.id.in_(ids[first:][:_ROWS_AT_ONCE]))
            for row in self._database.rows(chosen.order_by(resources.c.created_at)):
                yield Resource(**row._asdict())

    def inputs_of(self, job_id: str) -> list[Resource]:
        query = sa.select(resources).join(dependencies, dependencies.c.needs_id == resources.c.id)
        query = query.where(dependencies.c.resource_id == job_id).order_by(resources.c.id)
        return [Resource(**row._asdict()) for row in self._database.rows(query)]

    def rewrite_resource(self, resource_id: str, **values: object) -> None:
        self._database.change(sa.update(resources).filter_by(id=resource_id).values(**values))

    def audit_details(self, before: str | None = None) -> Iterator[dict[int, str]]:
        """Batches of JSON text by id, oldest first, up to the end or to the time `before`."""
        query = sa.select(audit.c.id, sa.cast(audit.c.detail, sa.Text), audit.c.at)
        query, last = query.order_by(audit.c.id).limit(_ROWS_AT_ONCE // 5), -1
        while rows := self._database.rows(query.where(audit.c.id > last)):
            batch = {id: detail for id, detail, at in rows if before is None or at < before}
            if not batch:
                return
            yield batch
            last = rows[-1].id

    def rewrite_audit(self, details: Mapping[int, object]) -> None:
        with self._database.engine.begin() as transaction:
            for id, detail in details.items():
                transaction.execute(sa.update(audit).filter_by(id=id).values(detail=detail))

    def open_case_transfers(self) -> Iterator[tuple[str, int, CaseTransfer]]:
        """Each after its monitor's id and its case's number."""
        of_case = (cases.c.monitor_id == case_transfers.c.monitor_id) & (
            cases.c.number == case_transfers.c.case_number
        )
        query = sa.select(cases.c.monitor_id, cases.c.number, case_transfers.c.transfer)
        query = query.join_from(case_transfers, cases, of_case)
        for row in self._database.rows(query.where(cases.c.status == "open")):
            yield row.monitor_id, row.number, unpack(CaseTransfer, row.transfer)

    def case_transfers(self, monitor_id: str, seen: set[int]) -> Iterator[CaseTransfer]:
        """Those whose numbers are not yet in `seen`, to which they are added."""
        for _, packed in self._unseen(case_transfers.c.transfer, monitor_id, seen):
            yield unpack(CaseTransfer, packed)

    def decisions(self, monitor_id: str, seen: set[int]) -> Iterator[tuple[int, StoredDecision]]:
        """Likewise, each with its case's number."""
        for number, packed in self._unseen(cases.c.decision, monitor_id, seen):
            yield number, unpack(StoredDecision, packed)

    def _unseen(self, column: Any, monitor_id: str, seen: set[int]) -> Iterator[Any]:
        number = column.table.c.number
        query = sa.select(number).filter_by(monitor_id=monitor_id).where(column.is_not(None))
        new = sorted({row.number for row in self._database.rows(query)} - seen)
        seen.update(new)
        for first in range(0, len(new), _ROWS_AT_ONCE):
            chosen = number.in_(new[first : first + _ROWS_AT_ONCE])
            yield from self._database.rows(query.add_columns(column).where(chosen))


def write_stand_ins(folder: Path, by_folded_id: dict[str, str]) -> None:
    """The ids wait beside uploads, and not in the database, whose log would keep them."""
    write_durably(folder / _STAND_INS, json.dumps(by_folded_id).encode())


def read_stand_ins(folder: Path) -> dict[str, str] | None:
    path = folder / _STAND_INS
    return json.loads(path.read_text()) if path.exists() else None
