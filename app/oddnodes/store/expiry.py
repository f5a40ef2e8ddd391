"""Finding and removing what has been kept for long enough."""

from collections.abc import Collection, Mapping

import sqlalchemy as sa

from oddnodes.core.monitoring.entries import Entry
from oddnodes.store import audit
from oddnodes.store.database import Database
from oddnodes.store.erasure_tables import log_expiry
from oddnodes.store.erasures import rewrite_log
from oddnodes.store.monitor_tables import monitor_log
from oddnodes.store.resources import Resource
from oddnodes.store.tables import audit as trail
from oddnodes.store.tables import dependencies, discards, names, resources

_IS_IDLE = ~(
    sa.exists().where(names.c.model_id == resources.c.id)
    | sa.exists().where(dependencies.c.needs_id == resources.c.id)
    | ((resources.c.kind == "monitors") & (resources.c.status == "ready"))
)


class Expiry:
    def __init__(self, database: Database) -> None:
        self._database = database

    def finished_before(self, moment: str) -> list[str]:
        """Newest first, so that each comes before those that it needs."""
        query = sa.select(resources.c.id).where(resources.c.finished_at < moment)
        return [
            row.id for row in self._database.rows(query.order_by(resources.c.created_at.desc()))
        ]

    def is_idle(self, resource_id: str) -> bool:
        """It has no name, nothing needs it, and it is no running monitor."""
        query = sa.select(resources.c.id).filter_by(id=resource_id).where(_IS_IDLE)
        return self._database.row(query) is not None

    def delete_if_idle(self, resource: Resource, entry: audit.Entry) -> bool:
        with self._database.engine.begin() as transaction:
            # Locked first, so that the next statement sees a name that is being given to it.
            row = sa.select(resources.c.id).filter_by(id=resource.id)
            transaction.execute(row.with_for_update()).all()
            removal = sa.delete(resources).filter_by(id=resource.id).where(_IS_IDLE)
            if not transaction.execute(removal).rowcount:
                return False
            transaction.execute(sa.insert(discards).values(id=resource.id, kind=resource.kind))
            audit.append(transaction, entry)
        return True

    def delete_audit_entries(self, ids: Collection[int]) -> None:
        """The newest stays, or SQLite would give its id out again."""
        newest = sa.select(sa.func.max(trail.c.id)).scalar_subquery()
        self._database.change(sa.delete(trail).where(trail.c.id.in_(ids), trail.c.id < newest))

    def log_due(self, monitor_id: str, clock: float) -> range:
        """The sequences from before `clock` that have not been searched."""
        searched = self._database.row(
            sa.select(log_expiry.c.sequence).filter_by(monitor_id=monitor_id)
        )
        first = searched[0] + 1 if searched else 1
        young = sa.select(monitor_log.c.sequence).filter_by(monitor_id=monitor_id)
        young = young.where(monitor_log.c.sequence >= first, monitor_log.c.clock >= clock)
        stop = self._database.row(young.order_by(monitor_log.c.sequence).limit(1))
        return range(first, stop[0] if stop else first)

    def rewrite_log(self, monitor_id: str, entries: Mapping[int, Entry], searched: range) -> None:
        insert = self._database.insert(log_expiry).values(
            monitor_id=monitor_id, sequence=searched[-1]
        )
        further = sa.update(log_expiry).filter_by(monitor_id=monitor_id, sequence=searched[0] - 1)
        with self._database.engine.begin() as transaction:
            rewrite_log(transaction, monitor_id, entries)
            # A hold that was lifted meanwhile has set the search back, and that must stand.
            first = searched[0] == 1
            transaction.execute(
                insert.on_conflict_do_nothing() if first else further.values(sequence=searched[-1])
            )
