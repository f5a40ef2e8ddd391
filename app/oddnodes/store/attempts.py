"""How often each task has been started. The count outlives a worker that its task kills."""

import sqlalchemy as sa

from oddnodes.store.database import Database
from oddnodes.store.tables import attempts, resources


class Attempts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, resource_id: str, task: int) -> int:
        """This attempt's number. Those before the last one that got further are not counted."""
        first = sa.select(resources.c.id, sa.literal(task), sa.literal(1), resources.c.progress)
        insert = self._database.insert(attempts).from_select(
            list(attempts.c), first.where(resources.c.id == resource_id)
        )
        progress = insert.excluded.progress
        number = sa.case((progress > attempts.c.progress, 2), else_=attempts.c.number + 1)
        upsert = insert.on_conflict_do_update(
            index_elements=["resource_id", "task"], set_={"number": number, "progress": progress}
        )
        try:
            with self._database.engine.begin() as transaction:
                return transaction.scalar(upsert.returning(attempts.c.number)) or 0
        except sa.exc.IntegrityError:  # the resource has just been deleted
            return 0

    def forget(self, resource_id: str, task: int) -> None:
        self._database.change(sa.delete(attempts).filter_by(resource_id=resource_id, task=task))
