"""Legal holds: named lists of accounts that are neither erased nor left to expire."""

from dataclasses import asdict, dataclass, field

import sqlalchemy as sa

from oddnodes.errors import NotFoundError
from oddnodes.store import audit
from oddnodes.store.database import Database, Page
from oddnodes.store.erasure_tables import LOCK_OUT_ERASURES, legal_holds, log_expiry
from oddnodes.store.tables import now


@dataclass(frozen=True)
class Hold:
    name: str
    nodes: list[str]
    placed_by: str
    placed_at: str = field(default_factory=now)


class Holds:
    def __init__(self, database: Database) -> None:
        self._database = database

    def nodes(self) -> set[str]:
        rows = self._database.rows(sa.select(legal_holds.c.nodes))
        return {node for row in rows for node in row.nodes}

    def page(self, offset: int, limit: int) -> Page:
        query = sa.select(legal_holds).order_by(legal_holds.c.name)
        rows, total = self._database.page(query, offset, limit)
        return Page([Hold(*row) for row in rows], total)

    def replace(self, name: str, hold: Hold | None, entry: audit.Entry) -> None:
        with self._database.durable.begin() as transaction:
            transaction.execute(LOCK_OUT_ERASURES).all()
            if transaction.execute(sa.delete(legal_holds).filter_by(name=name)).rowcount:
                transaction.execute(sa.delete(log_expiry))  # what it kept may now expire
            elif hold is None:
                raise NotFoundError(f"There is no hold {name!r}. See /v1/holds.")
            if hold:
                transaction.execute(sa.insert(legal_holds), asdict(hold))
            audit.append(transaction, entry)
