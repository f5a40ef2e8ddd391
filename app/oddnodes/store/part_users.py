"""Which resources use each shared part. A part goes with its last user."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from oddnodes.store.database import Database
from oddnodes.store.tables import part_users


class PartUsers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, resource_id: str, names: set[str]) -> None:
        if names:
            with self._database.engine.begin() as transaction:
                transaction.execute(
                    self._database.insert(part_users).on_conflict_do_nothing(),
                    [{"resource_id": resource_id, "name": name} for name in sorted(names)],
                )

    def of(self, resource_id: str) -> list[str]:
        query = sa.select(part_users.c.name).filter_by(resource_id=resource_id)
        return [row.name for row in self._database.rows(query)]

    @contextmanager
    def releasing(self, resource_id: str, names: set[str]) -> Iterator[set[str]]:
        """Gives the parts left with no user. Nobody can claim one until the block has ended."""
        chosen = part_users.c.name.in_(names)
        with self._database.engine.begin() as transaction:
            if not self._database.embedded:  # SQLite has one writer anyway
                transaction.exec_driver_sql("LOCK TABLE part_users IN EXCLUSIVE MODE")
            transaction.execute(
                sa.delete(part_users).where(chosen, part_users.c.resource_id == resource_id)
            )
            used = transaction.scalars(sa.select(part_users.c.name).where(chosen).distinct())
            yield names.difference(used)
