"""Monitors' cases. They change only in the transaction of a log entry."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa

from oddnodes.core.monitoring.case import CaseHeader, CaseTransfer, Verdict
from oddnodes.store.database import Database, Page
from oddnodes.store.monitor_tables import case_transfers, cases
from oddnodes.store.monitors import LockedLog
from oddnodes.store.packed import pack, unpack

CaseStatus = Literal["open", "closed"]


@dataclass(frozen=True)
class StoredDecision:
    outcome: Verdict
    accounts: list[int]  # places among the case's accounts
    note: str
    decided_by: str
    decided_at: str
    known_at: float  # by the transfers' clock


@dataclass(frozen=True)
class StoredCase:
    header: CaseHeader
    transfers: list[CaseTransfer]
    merged: list[int]  # the cases that it absorbed
    decision: StoredDecision | None = None


class Cases:
    def __init__(self, database: Database) -> None:
        self._database = database
        insert = database.insert(cases)
        changing = {name: insert.excluded[name] for name in ("score", "updated_at", "previous")}
        self._upsert = insert.on_conflict_do_update(
            index_elements=["monitor_id", "number"], set_=changing
        )
        self._add_transfer = database.insert(case_transfers).on_conflict_do_nothing()

    def record(
        self,
        log: LockedLog,
        headers: Sequence[CaseHeader],
        transfers: Sequence[tuple[int, CaseTransfer]],
        merged: Mapping[int, int],
    ) -> None:
        """`transfers` and `merged` name the case that survives."""
        execute, owner = log.transaction.execute, {"monitor_id": log.monitor_id}
        execute(self._upsert, [owner | vars(header) | {"status": "open"} for header in headers])
        rows = [
            owner | {"number": one.number, "case_number": case, "transfer": pack(one)}
            for case, one in transfers
        ]
        execute(self._add_transfer, rows)
        for absorbed, survivor in merged.items():
            moved = sa.update(case_transfers).filter_by(**owner, case_number=absorbed)
            execute(moved.values(case_number=survivor))
            for column in ("number", "merged_into"):
                leading_on = sa.update(cases).filter_by(**owner, **{column: absorbed})
                execute(leading_on.values(status="merged", merged_into=survivor))

    def close(self, log: LockedLog, number: int, decision: StoredDecision) -> None:
        row = sa.update(cases).filter_by(monitor_id=log.monitor_id, number=number)
        log.transaction.execute(row.values(status="closed", decision=pack(decision)))

    def find(self, monitor_id: str, number: int) -> StoredCase | None:
        """The case, or the one that absorbed it."""
        for _ in range(3):  # its own row, the survivor's, and once more for a merger meanwhile
            query = sa.select(cases).filter_by(monitor_id=monitor_id, number=number)
            if (row := self._database.row(query)) is None:
                break
            if whole := self._whole(monitor_id, [row]):
                return whole[0]
            number = number if row.merged_into is None else row.merged_into
        return None

    def page(
        self,
        monitor_id: str,
        status: CaseStatus | None,
        since: float | None,
        until: float | None,
        offset: int,
        limit: int,
    ) -> Page:
        """Best first. `since` and `until` bound the time of a case's last growth."""
        query = sa.select(cases).filter_by(monitor_id=monitor_id)
        query = query.where(cases.c.status.in_([status] if status else ["open", "closed"]))
        query = query if since is None else query.where(cases.c.updated_at >= since)
        query = query if until is None else query.where(cases.c.updated_at < until)
        query = query.order_by(cases.c.score.desc(), cases.c.number)
        rows, total = self._database.page(query, offset, limit)
        return Page(self._whole(monitor_id, rows), total)

    def counts(self, monitor_id: str) -> dict[str, int]:
        query = sa.select(cases.c.status, sa.func.count()).filter_by(monitor_id=monitor_id)
        return dict(self._database.rows(query.group_by(cases.c.status)))

    def holding(self, monitor_id: str, first: int, stop: int) -> dict[int, int]:
        """The present case of each transfer in a range of numbers that has one."""
        number = case_transfers.c.number
        query = sa.select(number, case_transfers.c.case_number).filter_by(monitor_id=monitor_id)
        return dict(self._database.rows(query.where(number >= first, number < stop)))

    def _whole(self, monitor_id: str, rows: Sequence[Any]) -> list[StoredCase]:
        """Less any that has been absorbed since its row was read."""
        numbers = [row.number for row in rows]
        members = self._by_case(monitor_id, case_transfers.c.case_number, "transfer", numbers)
        merged = self._by_case(monitor_id, cases.c.merged_into, "number", numbers)
        return [
            StoredCase(
                CaseHeader(row.number, row.score, row.opened_at, row.updated_at, row.previous),
                [unpack(CaseTransfer, packed) for packed in members[row.number]],
                sorted(merged[row.number]),
                row.decision and unpack(StoredDecision, row.decision),
            )
            for row in rows
            if members[row.number]
        ]

    def _by_case(
        self, monitor_id: str, case: sa.ColumnClause[int], wanted: str, numbers: Collection[int]
    ) -> dict[int, list[Any]]:
        found: dict[int, list[Any]] = {number: [] for number in numbers}
        query = sa.select(case, case.table.c[wanted]).filter_by(monitor_id=monitor_id)  # type: ignore[union-attr]
        for number, value in self._database.rows(query.where(case.in_(numbers))):
            found[number].append(value)
        return found
