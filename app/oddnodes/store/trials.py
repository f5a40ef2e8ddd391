"""The results of experiments' trials. Each is kept as it ends, so that none is run twice."""

from collections.abc import Iterator

import sqlalchemy as sa

from oddnodes.store.database import Database
from oddnodes.store.plain import Plain
from oddnodes.store.tables import trials


class Trials:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, experiment_id: str, number: int, result: Plain) -> None:
        insert = self._database.insert(trials).on_conflict_do_nothing()
        self._database.change(
            insert.values(experiment_id=experiment_id, number=number, result=result)
        )

    def numbers(self, experiment_id: str) -> set[int]:
        query = sa.select(trials.c.number).filter_by(experiment_id=experiment_id)
        return {row.number for row in self._database.rows(query)}

    def count(self, experiment_id: str) -> int:
        query = sa.select(sa.func.count()).where(trials.c.experiment_id == experiment_id)
        return self._database.row(query)[0]

    def results(self, experiment_id: str) -> Iterator[Plain]:
        query = sa.select(trials.c.result).filter_by(experiment_id=experiment_id)
        with self._database.engine.connect() as connection:
            yield from connection.scalars(
                query.order_by(trials.c.number).execution_options(yield_per=100)
            )
