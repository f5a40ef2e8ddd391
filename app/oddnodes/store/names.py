"""Names that stand for models."""

from collections.abc import Callable
from dataclasses import dataclass

import sqlalchemy as sa

from oddnodes.errors import NotFoundError
from oddnodes.store import audit
from oddnodes.store.database import Database, Page
from oddnodes.store.erasure_tables import ERASURES_DONE
from oddnodes.store.tables import names, resources

_REFERENCE = sa.bindparam("key", type_=sa.String)
_RESOLVE = sa.union_all(
    sa.select(names.c.model_id, ERASURES_DONE).where(names.c.name == _REFERENCE),
    sa.select(resources.c.id, ERASURES_DONE).where(
        resources.c.id == _REFERENCE, resources.c.kind == "models"
    ),
)


@dataclass(frozen=True)
class ModelName:
    name: str
    model_id: str


class Names:
    def __init__(self, database: Database, notice_erasures: Callable[[int], None]) -> None:
        self._database, self._notice_erasures = database, notice_erasures
        self._resolve = database.look_up(_RESOLVE)

    def resolve(self, reference: str) -> str | None:
        """The id of the model that has this name or id."""
        if row := self._resolve(reference):
            self._notice_erasures(row[1])
        return row and row[0]

    def of(self, model_id: str) -> list[str]:
        query = sa.select(names.c.name).filter_by(model_id=model_id).order_by(names.c.name)
        return [row.name for row in self._database.rows(query)]

    def page(self, offset: int, limit: int) -> Page:
        rows, total = self._database.page(sa.select(names).order_by(names.c.name), offset, limit)
        return Page([ModelName(*row) for row in rows], total)

    def move(self, name: str, model_id: str, entry: audit.Entry) -> None:
        insert = self._database.insert(names).values(name=name, model_id=model_id)
        try:
            with self._database.engine.begin() as transaction:
                transaction.execute(
                    insert.on_conflict_do_update(
                        index_elements=["name"], set_={"model_id": model_id}
                    )
                )
                audit.append(transaction, entry)
        except sa.exc.IntegrityError as error:
            raise NotFoundError(f"Model {model_id} has just been deleted.") from error

    def remove(self, name: str, entry_for: Callable[[str], audit.Entry]) -> None:
        with self._database.engine.begin() as transaction:
            removal = sa.delete(names).filter_by(name=name).returning(names.c.model_id)
            model_id = transaction.scalar(removal)
            if model_id is None:
                raise NotFoundError(f"No model is named {name!r}.")
            audit.append(transaction, entry_for(model_id))
