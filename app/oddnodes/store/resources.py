"""The rows of resources, and the changes of state that their jobs go through."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import sqlalchemy as sa

from oddnodes.errors import ConflictError
from oddnodes.store import audit
from oddnodes.store.database import Database, Page, Transaction
from oddnodes.store.erasure_tables import ERASURES_DONE, LOCK_OUT_ERASURES
from oddnodes.store.plain import Plain
from oddnodes.store.tables import dependencies, discards, names, now, resources, trials

Kind = Literal[
    "graphs",
    "models",
    "scorings",
    "comparisons",
    "experiments",
    "monitors",
    "feeds",
    "changeovers",
    "erasures",
]
Status = Literal["queued", "running", "ready", "failed", "cancelled"]
UNFINISHED: tuple[Status, ...] = ("queued", "running")
# A ready graph is whole in itself, so old versions of it can be deleted. The others are receipts.
_NEED_NOTHING_ONCE_READY = ("graphs", "feeds", "changeovers")


@dataclass(frozen=True)
class Resource:
    id: str
    kind: Kind
    created_by: str
    request: Plain
    status: Status = "queued"
    progress: float = 0.0
    stage: str = "queued"
    error: Plain | None = None  # the name of the error's class, and its message
    created_at: str = field(default_factory=now)
    finished_at: str | None = None
    summary: Plain = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # part -> SHA-256
    idempotency_key: str | None = None
    fingerprint: str | None = None

    @property
    def finished(self) -> bool:
        return self.status not in UNFINISHED


def _unfinished(resource_id: str) -> sa.Update:
    return sa.update(resources).where(
        resources.c.id == resource_id, resources.c.status.in_(UNFINISHED)
    )


class Resources:
    def __init__(self, database: Database, notice_erasures: Callable[[int], None]) -> None:
        self._database, self._notice_erasures = database, notice_erasures

    def add(
        self,
        resource: Resource,
        needs: set[str],
        entry: audit.Entry,
        enqueue: Callable[[Transaction], None],
    ) -> bool:
        """Write the row, its name and its job together, or nothing if another row is in the way."""
        try:
            with self._database.engine.begin() as transaction:
                transaction.execute(sa.insert(resources), asdict(resource))
                for needed in needs:
                    transaction.execute(
                        sa.insert(dependencies).values(resource_id=resource.id, needs_id=needed)
                    )
                if resource.kind == "models" and (name := resource.request.get("name")):
                    transaction.execute(sa.insert(names).values(name=name, model_id=resource.id))
                audit.append(transaction, entry)
                enqueue(transaction)
        except sa.exc.IntegrityError:
            return False
        return True

    def find(self, **wanted: str) -> Resource | None:
        query = sa.select(resources).filter_by(**wanted).add_columns(ERASURES_DONE.label("done"))
        if (row := self._database.row(query)) is None:
            return None
        values = row._asdict()
        self._notice_erasures(values.pop("done"))
        return Resource(**values)

    def is_unfinished(self, resource_id: str) -> bool:
        row = self._database.row(sa.select(resources.c.status).filter_by(id=resource_id))
        return row is not None and row.status in UNFINISHED

    def unfinished(self) -> set[str]:
        query = sa.select(resources.c.id).where(resources.c.status.in_(UNFINISHED))
        return {row.id for row in self._database.rows(query)}

    def page(self, offset: int, limit: int, **wanted: str | None) -> Page:
        filters = {column: value for column, value in wanted.items() if value is not None}
        query = sa.select(resources).filter_by(**filters).order_by(resources.c.created_at.desc())
        rows, total = self._database.page(query, offset, limit)
        return Page([Resource(**row._asdict()) for row in rows], total)

    def count(self, status: Status) -> int:
        query = sa.select(sa.func.count()).where(resources.c.status == status)
        return self._database.row(query)[0]

    def advance(self, resource_id: str, progress: float, stage: str) -> bool:
        """False if the job has meanwhile ended. Progress never falls, even in a resumed job."""
        furthest = sa.case((resources.c.progress > progress, resources.c.progress), else_=progress)
        return self._database.change(
            _unfinished(resource_id).values(status="running", progress=furthest, stage=stage)
        )

    def finish(
        self,
        resource: Resource,
        status: Status,
        entry: audit.Entry,
        erasures: int | None = None,
        **values: Any,
    ) -> bool:
        """End the job. Only the first of several attempts, or a cancellation, takes effect.

        With `erasures`, it ends only if no more than so many have been done.
        """
        with self._database.engine.begin() as transaction:
            if erasures is not None and transaction.scalar(LOCK_OUT_ERASURES) != erasures:
                return False
            ending = _unfinished(resource.id).values(
                status=status, stage=status, finished_at=now(), **values
            )
            if not transaction.execute(ending).rowcount:
                return False
            release = sa.delete(dependencies).filter_by(resource_id=resource.id)
            if status != "ready" or resource.kind in _NEED_NOTHING_ONCE_READY:
                transaction.execute(release)
            elif resource.kind == "scorings":  # its `previous` is read only once
                kept = resource.request["model_id"], resource.request["graph_id"]
                transaction.execute(release.where(dependencies.c.needs_id.not_in(kept)))
            if status != "ready":
                transaction.execute(sa.delete(names).filter_by(model_id=resource.id))
                transaction.execute(sa.delete(trials).filter_by(experiment_id=resource.id))
            audit.append(transaction, entry)
        return True

    def free_idempotency_key(self, resource_id: str) -> None:
        self._database.change(
            sa.update(resources).filter_by(id=resource_id).values(idempotency_key=None)
        )

    def delete(self, resource: Resource, entry: audit.Entry) -> None:
        """Drop the row, and note that its files are to go, in case we die before they do."""
        try:
            with self._database.unhurried.begin() as transaction:
                if transaction.execute(sa.delete(resources).filter_by(id=resource.id)).rowcount:
                    transaction.execute(
                        sa.insert(discards).values(id=resource.id, kind=resource.kind)
                    )
                    audit.append(transaction, entry)
        except sa.exc.IntegrityError as error:
            query = sa.select(dependencies.c.resource_id).filter_by(needs_id=resource.id).limit(10)
            dependents = ", ".join(row.resource_id for row in self._database.rows(query))
            raise ConflictError(
                f"{resource.id} is in use by {dependents}. Delete those first."
            ) from error

    def discarded(self) -> list[tuple[str, Kind]]:
        return self._database.rows(sa.select(discards.c.id, discards.c.kind))

    def forget(self, resource_id: str) -> None:
        self._database.change(sa.delete(discards).filter_by(id=resource_id))
